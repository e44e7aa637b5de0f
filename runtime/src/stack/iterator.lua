local step = ...

return function(holder)
  return function() return step(holder) end
end
