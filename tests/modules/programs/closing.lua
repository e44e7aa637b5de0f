-- Lua finalizes the newest first. So EARLY's turn comes after the module's own state has been
-- finalized and, on Lua 5.1 and LuaJIT, after its library has been closed.
local probe, index

local function double(n) return n * 2 end

local function at_close(name)
  local function report(what, body)
    local _, result = pcall(body)
    print(("%s %s: %s"):format(name, what, (tostring(result):gsub("^%S+:%d+: ", ""))))
  end
  local function finalize()
    report("function", function() return probe.add(1, 2) end)
    report("callback", function() return probe.apply(double, 2) end)
    report("mlua", function() return probe.apply_with_mlua(double, { value = 3 }).result end)
    report("old object", function() return index:total() end)
    report("new object", function() return probe.Index.new().origin.x + 1 == 1 end)
    report("require", function()
      package.loaded["probe.text.case"] = nil
      return require("probe.text.case").upper "a"
    end)
  end
  if not newproxy then return setmetatable({}, { __gc = finalize }) end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finalize
  return proxy
end

EARLY = at_close "early"
probe = require "probe"
index = probe.Index.new()
LATE = at_close "late"
