local refusal = require("spec.support").refusal
local probe = require "probe"

local function double(n) return n * 2 end

local function in_coroutine(body)
  return coroutine.wrap(body)()
end

for place, run in pairs { ["on the main thread"] = function(body) return body() end, ["in a coroutine"] = in_coroutine } do
  describe("a call " .. place, function()
    it("refuses wrong arguments", function()
      local messages = run(function()
        return {
          refusal(probe.add, 1, "2"),
          refusal(probe.add, 1),
          refusal(probe.add, 1, 2, 3),
          refusal(probe.add, 1.5, 2),
          refusal(probe.add, 2147483648, 2),
          refusal(probe.show_style, true),
        }
      end)
      assert.same({
        "bad argument #2 to 'add' (b: integer expected, got string)",
        "bad argument #2 to 'add' (b: integer expected, got no value)",
        "too many arguments to 'add' (2 expected, got 3)",
        "bad argument #1 to 'add' (a: integer expected, got 1.5)",
        "bad argument #1 to 'add' (a: integer from -2147483648 to 2147483647 expected, got 2147483648)",
        "bad argument #1 to 'show_style' (style: Style expected, got boolean)",
      }, messages)
    end)

    it("works after a panic", function()
      assert.same({ "Rust panicked: boom", "Rust panicked: again", 3 }, run(function()
        return { refusal(probe.explode, "boom"), refusal(probe.explode, "again"), probe.add(1, 2) }
      end))
    end)

    it("can use an object that a panic had borrowed", function()
      local index = probe.Index.new()
      assert.matches("Rust panicked: while borrowed", run(function() return refusal(index.explode, index) end))
      index:shift(2)
      assert.equal(2, index.origin.x)
    end)

    it("runs callbacks, nested too", function()
      assert.equal(9, run(function()
        return probe.apply(function(n) return probe.apply(double, n) + 1 end, 4)
      end))
    end)

    it("passes on a callback's error", function()
      local function fail() error("from Lua", 0) end
      assert.matches("from Lua", run(function() return refusal(probe.apply, fail, 1) end))
      assert.matches("from Lua", run(function() return refusal(probe.apply_with_mlua, fail, { value = 1 }) end))
    end)

    it("takes and returns mlua's handles", function()
      local given = { value = 4 }
      assert.equal(given, run(function() return probe.apply_with_mlua(double, given) end))
      assert.equal(8, given.result)
    end)

    it("survives the JIT compiler and the collector", function()
      assert.equal(4000, run(function()
        local sum = 0
        for _ = 1, 2000 do
          sum = sum + probe.apply_with_mlua(double, { value = 1 }).result
          refusal(probe.add, {})
        end
        return sum
      end))
    end)
  end)
end

describe("a coroutine", function()
  it("is where its callbacks run", function()
    local seen = {}
    local function note(n)
      seen[n] = coroutine.running()
      return n
    end
    local thread = coroutine.create(function()
      probe.apply(note, 1)
      coroutine.yield()
      probe.apply_with_mlua(note, { value = 2 })
      seen[3] = probe.running()
    end)
    assert(coroutine.resume(thread))
    assert(coroutine.resume(thread))
    assert.same({ thread, thread, thread }, seen)
  end)

  it("cannot yield through Rust", function()
    assert.matches("yield across", in_coroutine(function()
      return refusal(probe.apply, function(n) return coroutine.yield(n) end, 1)
    end))
    assert.equal(2, probe.apply(double, 1))
  end)

  it("may die in a call", function()
    local ok, message = coroutine.resume(coroutine.create(function() probe.explode "fatal" end))
    assert.is_false(ok)
    assert.matches("Rust panicked: fatal", message)
    collectgarbage()
    assert.equal(2, probe.apply_with_mlua(double, { value = 1 }).result)
  end)
end)

describe("a list", function()
  local function numbers(from, to, step, list)
    for n = from, to, step do list[n] = n end
    return list
  end

  it("is read whole, wherever Lua keeps its elements", function()
    for len = 1, 20 do
      local expected = "[Some(" .. table.concat(numbers(1, len, 1, {}), "), Some(") .. ")]"
      assert.equal(expected, probe.show_list(numbers(1, len, 1, {})))
      assert.equal(expected, probe.show_list(numbers(len, 1, -1, {})))
    end
    assert.equal("[Some(1), None, Some(3)]", probe.show_list { 1, nil, 3 })
    assert.equal("[Some(1), None, Some(3)]", probe.show_list { 1, [3] = 3 })
  end)

  it("is refused for a stray key, wherever Lua keeps that", function()
    for len = 0, 20 do
      for _, list in ipairs { numbers(1, len, 1, { stray = 0 }), numbers(len, 1, -1, { stray = 0 }) } do
        assert.matches("got a table with the key 'stray'", refusal(probe.show_list, list))
      end
    end
  end)
end)
