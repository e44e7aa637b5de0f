local support = {}

--- The message with which a call fails, without its file and line.
function support.refusal(f, ...)
  local ok, message = pcall(f, ...)
  assert(not ok, "the call succeeded")
  return (tostring(message):gsub("^%S+:%d+: ", ""))
end

function support.collect()
  for _ = 1, 3 do collectgarbage() end
end

return support
