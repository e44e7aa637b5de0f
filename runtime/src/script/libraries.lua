-- Gives each script libraries of its own. It returns a function that furnishes a script's environment,
-- and one that passes on a change that the host has made to a library.
-- Its own globals are a copy of those that the runtime started with.
local globals, libraries = ...
local environments = setmetatable({}, { __mode = "k" })

-- LuaJIT gives a chunk the shared globals if its environment is not a table.
local needs_table = select(2, pcall(function() return load("return type", "", "t", false)() end)) == type

-- A copy goes on to the original for what is added there later.
local function copy(library)
  local own = {}
  for key, value in next, library do own[key] = value end
  return setmetatable(own, { __index = library, __metatable = "library" })
end

local function copy_package(own)
  local loaded = setmetatable({}, {
    __index = function(_, name) return own[name] or package.loaded[name] end,
    __newindex = function(loaded, name, value) rawset(own[name] and loaded or package.loaded, name, value) end,
    __metatable = "loaded",
  })
  local fields = { config = package.config, loaded = loaded, preload = package.preload }
  return setmetatable(fields, { __metatable = "library" })
end

local function furnish(environment)
  local own, load = { _G = environment }, rawget(environment, "load")
  for name, library in next, libraries do
    own[name] = library == package and copy_package(own) or copy(library)
    if rawget(globals, name) == library then environment[name] = own[name] end
  end
  function environment.require(name, ...)
    if own[name] then return own[name] end
    return globals.require(name, ...)
  end
  if load and needs_table then
    function environment.load(chunk, name, mode, own_globals)
      return load(chunk, name, mode, type(own_globals) == "table" and own_globals or environment)
    end
  end
  if globals.loadstring then
    function environment.loadstring(chunk, name)
      if not (load and globals.loadstring) then error("'loadstring' is not available", 2) end
      return load(chunk, name)
    end
  end
  environments[environment] = true
end

local function follow(name, key)
  for environment in next, environments do
    local own = rawget(environment, name)
    if getmetatable(own) == "library" then
      if rawget(globals, name) ~= libraries[name] then
        rawset(environment, name, nil)
      elseif key then
        rawset(own, key, rawget(libraries[name], key))
      end
    end
  end
end

return furnish, follow
