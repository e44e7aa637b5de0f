-- The classes that halua provides, for mlua. Its fastest way is to leave this to Lua: an entity is a
-- table of the script's own fields, with its Rust data, a userdata, at index 1.
local names, getters, setters, methods, new_body, drop_body = ...
local rawset, setmetatable, pcall = rawset, setmetatable, pcall
local metatables, members = {}, {}

for _, name in ipairs(names) do
  local class = {}
  for key, method in pairs(methods) do
    class[key] = function(self, ...) return method(self[1], ...) end
  end
  metatables[class] = {
    __index = function(self, key)
      local get = getters[key]
      if get then return get(self[1]) end
      return class[key]
    end,
    __newindex = function(self, key, value)
      local set = setters[key]
      if set then set(self[1], value) else rawset(self, key, value) end
    end,
  }
  members[class], _G[name] = {}, class
end

function spawn(class, fields, ...)
  local entity = { new_body(fields.position, fields.velocity, fields.health) }
  local list = members[class]
  list[#list + 1] = setmetatable(entity, metatables[class])
  class.init(entity, ...)
  return entity
end

function despawn(entity)
  drop_body(entity[1])
  entity[1] = false
end

function is_alive(entity)
  return entity ~= nil and entity[1] ~= false
end

-- As with `call_all`, one entity's error does not stop the others. No entity spawns its own kind.
local function tick_all(class, dt)
  local list, tick, kept, failure = members[class], class.tick, 0, nil
  for i = 1, #list do
    local entity = list[i]
    if entity[1] then
      local ok, why = pcall(tick, entity, dt)
      if not ok then failure = why end
      kept = kept + 1
      list[kept] = entity
    end
  end
  for i = #list, kept + 1, -1 do list[i] = nil end
  if failure then error(failure, 0) end
end

function play_frame(dt)
  for _, name in ipairs(names) do tick_all(_G[name], dt) end
end
