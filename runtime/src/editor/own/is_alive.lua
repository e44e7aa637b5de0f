--- Whether there is an entity, and it has not been despawned.
---@param entity halua.Entity?
---@return boolean
function is_alive(entity) end
