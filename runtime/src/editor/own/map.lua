do
--- A live view of a map in Rust.
---@class halua.Map<K, V>
local Map = {}

--- Sets the value of a key.
---@param key K
---@param value V
function Map:insert(key, value) end

--- Takes out the value of a key.
---@param key K
---@return V?
function Map:remove(key) end

--- Each key and value, for a `for` loop.
---@return fun(): K, V
function Map:iter() end

--- A copy, as a plain table.
---@return table<K, V>
function Map:to_table() end

--- A copy, as a plain table.
---@return table<K, V>
function Map:clone() end
end
