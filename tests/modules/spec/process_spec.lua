-- What needs an interpreter of its own: the first `require`, and the state's closing.

--- All that a script in programs/ prints, followed by its exit status.
local function run(name)
  local pipe = assert(io.popen(("%s programs/%s.lua 2>&1; echo status $?"):format(arg[-1], name)))
  local output = pipe:read "*a"
  pipe:close()
  return output
end

describe("a new interpreter #standalone", function()
  it("gets no globals from a module", function()
    assert.equal("new globals: 0\nstatus 0\n", run "globals")
  end)

  it("may first load a module in a coroutine that is then collected", function()
    assert.equal("collected\n4\t6\t8\n4\t6\t8\nstatus 0\n", run "first_in_coroutine")
  end)

  it("drops the values that remain when it closes", function()
    assert.equal("end of script\ndropped\nstatus 0\n", run "leftovers")
  end)

  it("lets finalizers call a module while it closes", function()
    assert.equal([[
late function: 3
late callback: 4
late mlua: 6
late old object: 0
late new object: true
late require: A
early function: 3
early callback: the Lua runtime has been dropped
early mlua: the Lua runtime has been dropped
early old object: calling 'total' on bad self (the Index was collected)
early new object: bad result of 'new' (the Lua runtime has been dropped)
early require: A
status 0
]], run "closing")
  end)

  it("reports a panic that nothing catches as a Lua error", function()
    local output = run "uncaught"
    assert.matches("uncaught.lua:1: Rust panicked: boom", output, 1, true)
    assert.matches("status 1\n$", output)
  end)
end)
