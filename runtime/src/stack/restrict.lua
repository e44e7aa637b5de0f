local function keep(library, names)
  for name in pairs(library) do
    if not names[name] then library[name] = nil end
  end
end

-- LuaJIT registers `ffi` when it first parses such a number, so that must come before the cleaning.
if jit then load("return 1LL") end

dofile, loadfile, string.dump = nil, nil, nil
debug, getfenv, jit, module, newproxy, setfenv = nil, nil, nil, nil, nil, nil
keep(os, { clock = true, date = true, difftime = true, time = true })

if package then
  local searchers = package.searchers and "searchers" or "loaders"
  package[searchers] = { package[searchers][1] }
  keep(package, { config = true, loaded = true, preload = true, [searchers] = true })
  keep(package.loaded, _G)
  keep(package.preload, {})
end

-- In Lua 5.5 a coroutine that closes itself jumps past every protected call, and so past Rust.
if _VERSION == "Lua 5.5" and coroutine then
  local close, isyieldable, running = coroutine.close, coroutine.isyieldable, coroutine.running
  local error, select = error, select
  function coroutine.close(...)
    local current, is_main = running()
    if not (is_main or isyieldable()) and (select("#", ...) == 0 or (...) == current) then
      error("cannot close a running coroutine across a C-call boundary", 2)
    end
    return close(...)
  end
end

local any_load = load
function load(chunk, name, _, ...)
  return any_load(chunk, name, "t", ...)
end
loadstring = loadstring and load

getmetatable("").__metatable = "string"
