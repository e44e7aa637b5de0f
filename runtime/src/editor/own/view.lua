do
--- A live view of a struct in Rust.
---@class halua.View<T>
local View = {}

--- A copy, as a plain table.
---@return T
function View:to_table() end

--- A copy, as a plain table.
---@return T
function View:clone() end
end
