do
--- What every entity has.
---@class halua.Entity
local Entity = {}

--- Runs `task(self, ...)` at once, until its first `wait`.
---@param task function
---@param ... any
function Entity:start(task, ...) end

--- Cancels the entity's tasks.
function Entity:stop_tasks() end
end
