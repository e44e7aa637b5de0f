-- Luau has no `package` library, so this gives it the part of `require` that the other Luas have.
local loaded, preload, is_trusted = ...
local by_path, error, find = require, error, string.find

function require(name)
  if is_trusted and find(name, "^[.@]") then return by_path(name) end
  if loaded[name] == nil then
    if not preload[name] then error("module '" .. name .. "' not found:", 0) end
    loaded[name] = preload[name](name)
  end
  return loaded[name]
end
