-- Each row does its operation `n` times, and checks the outcome.
local rows = {}

local function measuring(text)
  return function(n)
    local strlen, text, total = strlen, text, 0
    for _ = 1, n do total = total + strlen(text) end
    assert(total == #text * n)
  end
end

rows.long_str_arg = measuring(("a line of text. "):rep(256))
rows.utf8_arg = measuring("Grüße, 世界 🌍")
rows.long_utf8_arg = measuring(("Grüße, мир, 世界 🌍 ok."):rep(128))

function rows.long_str_ret(n)
  local rule, text = rule, nil
  for _ = 1, n do text = rule(4096) end
  assert(text == ("-"):rep(4096))
end

function rows.utf8_ret(n)
  local greet, greeting = greet, nil
  for _ = 1, n do greeting = greet("Zoë из 東京") end
  assert(greeting == "hello Zoë из 東京")
end

-- The parameters are an i64, an f64, a u32 and an f32.
function rows.mixed_args(n)
  local weigh, total = weigh, 0
  for _ = 1, n do total = total + weigh(3, 2, 4.0, 0.5) end
  assert(total == 8 * n)
end

function rows.optional_args(n)
  local price, total = price, 0
  for _ = 1, n do total = total + price(10) + price(10, nil, 1) + price(10, 3, 5) end
  assert(total == 44 * n)
end

function rows.overload(n)
  local size, total = size, 0
  for _ = 1, n do total = total + size(1.5) + size(2.5, 3.5) + size("four") end
  assert(total == 15 * n)
end

function rows.enum_str(n)
  local turn, heading = turn, "north"
  for _ = 1, n do heading = turn(heading) end
  local headings = { "north", "north_east", "east", "south_east", "south", "south_west", "west", "north_west" }
  assert(heading == headings[n % 8 + 1] and turn("west") == "north_west")
end

function rows.closure(n)
  local advance, start, now = advance, advance(0), nil
  for _ = 1, n do now = advance(1) end
  assert(now == start + n)
end

function rows.iterator100(n)
  local count_to, total = count_to, 0
  for _ = 1, n do
    for item in count_to(100) do total = total + item end
  end
  assert(total == 5050 * n)
end

local function failing(argument, message)
  return function(n)
    local pcall, withdraw, failures, ok, why = pcall, withdraw, 0, nil, nil
    for _ = 1, n do
      ok, why = pcall(withdraw, argument)
      if not ok then failures = failures + 1 end
    end
    assert(failures == n and tostring(why):find(message, 1, true))
  end
end

rows.failing_call = failing(500, "not enough funds")
rows.bad_argument = failing(true, "bad argument #1")

function rows.wide_data_in(n)
  local sum_settings, all, total = sum_settings, {}, nil
  for i = 0, 99 do all[("p%02d"):format(i)] = i end
  for _ = 1, n do total = sum_settings(all) end
  assert(total == 4950)
end

function rows.wide_data_out(n)
  local settings, all = settings, nil
  for _ = 1, n do all = settings(7) end
  assert(all.p00 == 7 and all.p99 == 7)
end

local LENGTH = 10000

-- The list is made in the first run, so that it does not weigh on the collector in other rows.
local function passing(consume, element, expected)
  local list
  return function(n)
    if not list then
      list = {}
      for i = 1, LENGTH do list[i] = element(i) end
    end
    for _ = 1, n do assert(consume(list) == expected) end
  end
end

local triangle = LENGTH * (LENGTH + 1) / 2
rows.numbers_in10k = passing(sum, function(i) return i + 0.5 end, triangle + LENGTH / 2)
rows.strings_in10k = passing(total_length, function(i) return ("unit-%05d"):format(i) end, 10 * LENGTH)
rows.structs_in10k = passing(sum_route, function(i) return { id = i, x = 0.5, y = 1.5 } end, triangle + 2 * LENGTH)

local function receiving(produce, is_last)
  return function(n)
    for _ = 1, n do
      local list = produce(LENGTH)
      assert(#list == LENGTH and is_last(list[LENGTH]))
    end
  end
end

rows.numbers_out10k = receiving(halves, function(x) return x == LENGTH + 0.5 end)
rows.strings_out10k = receiving(names, function(name) return name == "unit-10000" end)
rows.structs_out10k = receiving(route, function(point) return point.id == LENGTH and point.y == 1.5 end)

-- What the row that Rust drives calls.
function increment(x) return x + 1 end

return rows
