--- Pauses the running task for a time, or until the next frame.
---@param seconds? number
function wait(seconds) end
