--- At the top level of a class's script: inherits the fields and methods of `parent`.
---@param parent halua.Entity
function extends(parent) end

--- At the top level of a class's script: lets only `init` and `on_reload` add fields to an entity.
function strict() end
