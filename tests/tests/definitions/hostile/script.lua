-- The odd names are there, with their types, and Lua's own types are unharmed.

local looping = _G["while"]["do"]
local shadow = looping["local"]({ ["then"] = "nil", ["line-width"] = 2, package = looping["true"] })
looping["local"]({ ["then"] = "say \"hi\" \\ # @ -- |\n" })

print(math.abs(shadow["end"] + shadow.private + shadow["a b"] + shadow["repeat"](shadow, 2)))
print(math.abs(_G["end"](1, 2, { 3, 4 }, 5, shadow["not"])), ("a"):upper())
