-- The rows that Lua drives. Each does its operation `n` times, and checks the outcome. The same text
-- runs against every binding, which supplies the globals.
local rows = {}

-- An entity in a game has had its views read, which changes how halua finds its other properties.
if e then assert(e.position and e.velocity) end

function rows.add(n)
  local add, total = add, 0
  for _ = 1, n do total = add(total, 1) end
  assert(total == n)
end

function rows.lerp(n)
  local lerp, result = lerp, 0
  for _ = 1, n do result = lerp(1.5, 2.5, 0.5) end
  assert(result == 2)
end

function rows.str_arg(n)
  local strlen, total = strlen, 0
  for _ = 1, n do total = total + strlen("hello, world") end
  assert(total == 12 * n)
end

function rows.str_ret(n)
  local greet, greeting = greet, nil
  for _ = 1, n do greeting = greet("world") end
  assert(greeting == "hello world")
end

function rows.multi(n)
  local divmod, quotient, remainder = divmod, nil, nil
  for _ = 1, n do quotient, remainder = divmod(17, 5) end
  assert(quotient == 3 and remainder == 2)
end

local function halves(count)
  local list = {}
  for i = 1, count do list[i] = i + 0.5 end
  return list
end

local hundred = halves(100)
function rows.vec_arg100(n)
  local sum, total = sum, nil
  for _ = 1, n do total = sum(hundred) end
  assert(total == 5100)
end

function rows.vec_ret100(n)
  local range, list = range, nil
  for _ = 1, n do list = range(100) end
  assert(#list == 100 and list[100] == 100)
end

function rows.get(n)
  local e, total = e, 0
  e.health = 1
  for _ = 1, n do total = total + e.health end
  assert(total == n)
end

function rows.set(n)
  local e = e
  for i = 1, n do e.health = i end
  assert(e.health == n)
end

function rows.method(n)
  local e = e
  e.health = n
  for _ = 1, n do e:damage(1) end
  assert(e.health == 0)
end

function rows.nested_get(n)
  local e, total = e, 0
  for _ = 1, n do total = total + e.velocity.x end
  assert(total == n)
end

function rows.new_obj(n)
  local vec3, made = vec3, nil
  for _ = 1, n do made = vec3(1.0, 2.0, 3.0) end
  assert(made.z == 3)
end

function rows.obj_arg(n)
  local dot, v, product = dot, vec3(1.0, 2.0, 3.0), nil
  for _ = 1, n do product = dot(v, v) end
  assert(product == 14)
end

for _, method in ipairs { "tick", "idle", "think" } do
  rows[method .. "10k"] = function(n)
    for _ = 1, n do tick_all(method, 0.016) end
  end
end

function rows.data_in(n)
  local area, result = area, nil
  local window = { title = "main", width = 640, height = 480, scale = 1.5, visible = true }
  for _ = 1, n do result = area(window) end
  assert(result == 640 * 480)
end

function rows.data_out(n)
  local window, result = window, nil
  for _ = 1, n do result = window(640) end
  assert(result.width == 640 and result.title == "main")
end

local function scores(count)
  local map = {}
  for i = 1, count do map["player" .. i] = i end
  return map
end

local ten_scores = scores(10)
function rows.map_in10(n)
  local total, result = total, nil
  for _ = 1, n do result = total(ten_scores) end
  assert(result == 55)
end

function rows.map_out10(n)
  local squares, result = squares, nil
  for _ = 1, n do result = squares(10) end
  assert(result[1010] == 100)
end

function rows.variadic5(n)
  local average, mean, total = average, nil, nil
  for _ = 1, n do mean, total = average(1, 2, 3, 4, 5) end
  assert(mean == 3 and total == 15)
end

function rows.callback(n)
  local apply, total = apply, 0
  local function increment(x) return x + 1 end
  for _ = 1, n do total = apply(increment, total) end
  assert(total == n)
end

function rows.element_get(n)
  local counts, total = bag.counts, 0
  counts[5] = 1
  for _ = 1, n do total = total + counts[5] end
  assert(total == n)
end

function rows.element_set(n)
  local counts = bag.counts
  for i = 1, n do counts[5] = i end
  assert(bag.counts[5] == n)
end

function rows.operator(n)
  local a, b, result = vec3(1.0, 2.0, 3.0), vec3(1.0, 1.0, 1.0), nil
  for _ = 1, n do result = a + b end
  assert(result.z == 4)
end

-- What the rows that Rust drives call.
function increment(x) return x + 1 end
function heal(target) target.health = target.health + 1 end

-- For the checks on scaling.
rows.halves, rows.scores = halves, scores

return rows
