--- Runs `on_despawn`, and drops the entity's data.
---@param entity halua.Entity
function despawn(entity) end
