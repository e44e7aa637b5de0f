local weak = setmetatable({}, { __mode = "v" })
local function double(n) return n * 2 end

local function load()
  local thread = coroutine.create(function()
    assert(not pcall(require, "probe.failing"))
    assert(require("probe").apply_with_mlua(double, { value = 1 }).result == 2)
  end)
  weak.thread = thread
  assert(coroutine.resume(thread))
end

coroutine.wrap(load)()
for _ = 1, 3 do collectgarbage() end
print(weak.thread and "kept" or "collected")

local probe = require "probe"
local function use()
  assert(not pcall(probe.add, "one"))
  print(probe.add(2, 2), probe.apply(double, 3), probe.apply_with_mlua(double, { value = 4 }).result)
end
use()
coroutine.wrap(use)()
