local refusal = require("spec.support").refusal
local fuzzy = require "fuzzy"
local probe = require "probe"

describe("a module", function()
  it("has its functions, constants and nested modules", function()
    assert.equal(5, probe.add(2, 3))
    assert.equal(42, probe.ANSWER)
    assert.equal(6, probe.shapes.area(2, 3))
  end)

  it("runs init on its finished table", function()
    assert.equal(84, probe.doubled)
  end)

  it("loads by a dotted name", function()
    assert.equal("ABC", require("probe.text.case").upper "abc")
  end)

  it("does not export a nested module", function()
    assert.matches("module 'probe.shapes' not found", refusal(require, "probe.shapes"), 1, true)
  end)

  it("fails to load if init fails or panics", function()
    assert.matches("no licence file", refusal(require, "probe.failing"), 1, true)
    assert.matches("Rust panicked: in init", refusal(require, "probe.panicking"), 1, true)
    assert.equal(2, probe.add(1, 1))
  end)

  it("accepts its old objects when loaded again", function()
    local index = probe.Index.new()
    package.loaded.probe = nil
    local again = require "probe"
    assert.is_false(rawequal(probe, again))
    assert.equal(0, again.Index.new().total(index))
  end)
end)

describe("two libraries", function()
  local theirs, ours = fuzzy.Index.new { "a" }, probe.Index.new()

  it("each keep their own type of one name", function()
    assert.equal("a", theirs:search("a")[1].text)
    assert.equal(0, ours:total())
    assert.is_false(theirs == ours)
  end)

  it("refuse each other's objects", function()
    assert.matches("calling 'total' on bad self (Index expected, got ", refusal(ours.total, theirs), 1, true)
    assert.matches("calling 'search' on bad self (Index expected, got ", refusal(theirs.search, ours, "a"), 1, true)
    assert.matches("bad argument #2 to 'filter' (items: ", refusal(fuzzy.filter, "a", ours), 1, true)
    assert.matches("cannot set Index.origin", refusal(function() ours.origin = theirs end), 1, true)
  end)

  it("read each other's list views as lists", function()
    local marks = probe.Index.new().marks
    assert.same({}, fuzzy.filter("a", marks))
    marks:push(1)
    assert.matches("items[1]: string expected, got number", refusal(fuzzy.filter, "a", marks), 1, true)
  end)

  it("call each other through Lua", function()
    assert.equal(3, probe.apply(function(n) return n + #theirs end, 2))
  end)
end)
