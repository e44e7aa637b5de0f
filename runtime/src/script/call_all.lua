return function(class, list, overridden, progress, name, first, last--[[args]])
  for position = first, last do
    local entity = list[position]
    if entity then
      progress[1] = entity
      local method = class[name]
      if overridden[name] then method = entity[name] end
      if method then method(entity--[[args]]) end
    end
  end
  progress[1] = false
end
