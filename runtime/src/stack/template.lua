-- Takes a template's keys and values, in turn, and returns the function that makes an instance.
local entries = ...
local k1, v1, k2, v2 = entries[1], entries[2], entries[3], entries[4]
local k3, v3, k4, v4 = entries[5], entries[6], entries[7], entries[8]
local count = #entries

return function(first)
  local copy = { first, [k1] = v1, [k2] = v2, [k3] = v3, [k4] = v4 }
  for n = 9, count, 2 do copy[entries[n]] = entries[n + 1] end
  return {}, copy
end
