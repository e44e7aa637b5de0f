-- Gives Lua 5.1 and Luau the `load` of the other Luas, which takes a mode and an environment.
local byte, find = string.byte, string.find
local error, loadstring, pcall, select = error, loadstring, pcall, select
local setfenv, tostring, type = setfenv, tostring, type

function load(chunk, name, mode, ...)
  if type(chunk) == "function" then
    local ok, text = pcall(read_all, chunk)
    if not ok then return nil, text end
    chunk, name = text, name or "=(load)"
  elseif type(chunk) ~= "string" then
    error("bad argument #1 to 'load' (function expected, got " .. type(chunk) .. ")", 2)
  end
  local is_binary = byte(chunk) == 27
  if mode and not find(mode, is_binary and "b" or "t") then
    local kind = is_binary and "binary" or "text"
    return nil, "attempt to load a " .. kind .. " chunk (mode is '" .. mode .. "')"
  end
  -- On Luau, a syntax error is raised.
  local ok, loaded, why = pcall(loadstring, chunk, name or chunk)
  if not ok then return nil, tostring(loaded) end
  if not loaded then return nil, why end
  if select("#", ...) > 0 then setfenv(loaded, (...)) end
  return loaded
end
