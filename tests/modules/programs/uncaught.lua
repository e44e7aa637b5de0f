require("probe").explode "boom"
