local before, added = {}, 0
for name in pairs(_G) do before[name] = true end

-- Nor may loading read a global that is missing, which a strict script forbids.
setmetatable(_G, { __index = function(_, name) error("no global " .. name) end })

require "fuzzy"
require "probe.text.case"
require("probe").Index.new().marks:push(1)

for name in pairs(_G) do
  if not before[name] then added = added + 1 end
end
print("new globals: " .. added)
