local next = ...

return function(list)
  local count = 0
  for _ in next, list do count = count + 1 end
  return count
end
