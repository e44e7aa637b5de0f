do
--- A live view of a list in Rust.
---@class halua.List<T>
local List = {}

--- Adds an element at the end.
---@param value T
function List:push(value) end

--- Adds an element at a position, or at the end.
---@param position integer
---@param value T
---@overload fun(self: halua.List<T>, value: T)
function List:insert(position, value) end

--- Takes out the element at a position, or the last.
---@param position? integer
---@return T
function List:remove(position) end

--- Each position and element, for a `for` loop.
---@return fun(): integer, T
function List:iter() end

--- A copy, as a plain table.
---@return T[]
function List:to_table() end

--- A copy, as a plain table.
---@return T[]
function List:clone() end
end
