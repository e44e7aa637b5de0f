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

local any_load = load
function load(chunk, name, _, ...)
  return any_load(chunk, name, "t", ...)
end
loadstring = loadstring and load

getmetatable("").__metatable = "string"
