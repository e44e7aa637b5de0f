local support = require "spec.support"
local probe = require "probe"

describe("a view", function()
  it("shows Rust's writes, and passes on Lua's", function()
    local index = probe.Index.new()
    local origin, marks = index.origin, index.marks
    origin.x = 1
    index:shift(2)
    marks:push(4)
    marks[2] = 5
    assert.same({ 3, 2, 9 }, { origin.x, #marks, index:total() })
  end)

  it("keeps its owner alive", function()
    local origin = probe.Index.new().origin
    origin.y = 7
    support.collect()
    assert.equal(7, origin.y)
  end)

  it("refuses writes once it is replaced", function()
    local index = probe.Index.new()
    local old = index.origin
    index.origin = { x = 5, y = 6 }
    assert.matches("is an old value, since replaced", support.refusal(function() old.x = 1 end))
    assert.same({ 0, 5 }, { old.x, index.origin.x })
  end)
end)

describe("the collector", function()
  it("drops each value once, when Lua no longer has it", function()
    support.collect()
    local before, kept = probe.tokens(), {}
    for i = 1, 100 do kept[i] = probe.Token.new() end
    support.collect()
    assert.equal(before + 100, probe.tokens())
    for i = 1, 100 do kept[i] = nil end
    support.collect()
    assert.equal(before, probe.tokens())
  end)

  it("keeps a callback for as long as Rust does", function()
    local weak, holder = setmetatable({}, { __mode = "v" }), { probe.Index.new() }
    coroutine.wrap(function()
      local step = 2
      local function listener(n) return n + step end
      weak.listener = listener
      holder[1]:listen(listener)
    end)()
    support.collect()
    assert.equal(3, holder[1]:notify(1))
    holder[1] = nil
    support.collect()
    assert.is_nil(weak.listener)
  end)
end)
