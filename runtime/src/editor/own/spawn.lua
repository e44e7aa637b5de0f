--- Makes an entity of a class.
---@generic T: halua.Entity
---@param class T
---@param value? any # An object, or a table of its fields.
---@param ... any # The arguments of `init`.
---@return T
function spawn(class, value, ...) end
