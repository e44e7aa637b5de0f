local function keep(library, names)
  for name in pairs(library) do
    if not names[name] then library[name] = nil end
  end
end

local has_modes = _VERSION ~= "Lua 5.1" or jit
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

-- Luau has only `loadstring`, which takes only text.
local any_load, any_loadstring = load, loadstring
if any_load and has_modes then
  function load(chunk, name, _, ...)
    return any_load(chunk, name, "t", ...)
  end
  loadstring = any_loadstring and load
elseif any_load then
  local byte, concat, pcall, type = string.byte, table.concat, pcall, type
  local function load_text(chunk, name)
    if type(chunk) == "function" then
      local pieces = {}
      repeat
        local ok, piece = pcall(chunk)
        if not ok then return nil, piece end
        pieces[#pieces + 1] = piece
      until piece == nil or piece == ""
      chunk, name = concat(pieces), name or "=(load)"
    end
    if byte(chunk) == 27 then return nil, "attempt to load a binary chunk (mode is 't')" end
    return any_loadstring(chunk, name)
  end
  load, loadstring = load_text, load_text
end
