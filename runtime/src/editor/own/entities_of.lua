--- A new list of a class's live entities, in spawn order.
---@generic T: halua.Entity
---@param class T
---@return T[]
function entities_of(class) end
