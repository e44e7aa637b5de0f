-- Gives each script libraries of its own. It returns a function that furnishes a script's environment,
-- and one that passes on a change that the host has made to a library.
-- Its own globals are a copy of those that the runtime started with.
local globals, libraries, needs_table = ...
local scripts = setmetatable({}, { __mode = "k" })

-- A copy goes on to the original for what is added there later.
local function copy(library)
  local own = {}
  for key, value in next, library do own[key] = value end
  return setmetatable(own, { __index = library, __metatable = "library" })
end

-- What a script puts into `package` is its own, but a helper may register itself, and
-- any script may have a module loaded again.
local function copy_package(copies, own_loaded, own_preload, helper)
  local loaded = setmetatable({}, {
    __index = function(_, name)
      local shared = package.loaded[name]
      if name == "_G" or rawequal(shared, libraries[name]) then shared = copies[name] end
      return own_loaded[name] or shared
    end,
    __newindex = function(_, name, value)
      own_loaded[name] = value
      if (value == nil or name == helper) and not copies[name] then package.loaded[name] = value end
    end,
    __metatable = "loaded",
  })
  setmetatable(own_preload, { __index = package.preload, __metatable = "preload" })
  return { config = package.config, loaded = loaded, preload = own_preload }
end

-- Shows a script its own copy for as long as the host has the library among the globals.
local function show(script, name)
  local environment, own = script.copies._G, script.copies[name]
  local shown = rawequal(rawget(globals, name), libraries[name]) and own or nil
  local current = rawget(environment, name)
  if rawequal(current, own) or current == nil then rawset(environment, name, shown) end
  rawset(script.fallback, name, shown)
end

-- The fallback stands between the script and the shared globals, and has all that the environment
-- starts with. So assigning nil to one of those uncovers nothing.
local function furnish(environment, helper)
  local load, copies, loaded, preload = rawget(environment, "load"), { _G = environment }, {}, {}
  local script = { copies = copies, fallback = {} }
  for name, library in next, libraries do
    copies[name] = library == package and copy_package(copies, loaded, preload, helper) or copy(library)
    show(script, name)
  end
  function environment.require(name, ...)
    if not loaded[name] and rawget(preload, name) then
      loaded[name] = preload[name](name) or loaded[name] or true
    end
    local is_offered = name == "_G" or not package or rawequal(package.loaded[name], libraries[name])
    local own = loaded[name] or is_offered and copies[name]
    if own then return own end
    return globals.require(name, ...)
  end
  if load and needs_table then
    function environment.load(...)
      local chunk, name, mode, own_globals = ...
      if select("#", ...) < 4 or type(own_globals) == "table" then return load(...) end
      return load(chunk, name, mode, environment)
    end
  end
  if globals.loadstring then
    function environment.loadstring(chunk, name)
      if not (load and globals.loadstring) then error("'loadstring' is not available", 2) end
      return load(chunk, name)
    end
  end
  for name, value in next, environment do script.fallback[name] = value end
  scripts[script] = true
  return setmetatable(script.fallback, { __index = globals, script = script })
end

local function follow(name, key)
  for script in next, scripts do
    show(script, name)
    if key and libraries[name] ~= package then
      rawset(script.copies[name], key, rawget(libraries[name], key))
    end
  end
end

return furnish, follow
