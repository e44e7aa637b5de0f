TOKEN = require("probe").Token.new "dropped"
print "end of script"
io.stdout:flush()
