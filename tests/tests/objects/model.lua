-- The model: tables that hold tables, except that assignment copies and locks what it replaces.

local random = math.random
local function pick(list) return list[random(#list)] end

local KEYS = { "a", "b", "c" }
local Marks = { item = "integer" }
local Leaf = { keys = { "n", "marks" }, n = "integer", marks = Marks }
local Part = { keys = { "n", "leaf", "inner" }, n = "integer", leaf = Leaf }
Part.inner = Part
local Parts = { item = Part }
local Root = {
  keys = { "n", "plain", "boxed", "maybe", "list", "queue", "pair", "map", "grid", "locked" },
  n = "integer", plain = Part, boxed = Part, maybe = Part, locked = Part,
  list = Parts, queue = Parts, pair = { item = Part, fixed = 2 },
  map = { item = Part, keys = KEYS }, grid = { item = Marks },
}
local OPTIONAL = { inner = true, maybe = true }

local Model, state = {}, setmetatable({}, { __mode = "k" })

-- Before Lua 5.2, `#` on a table ignores `__len`.
local function len(list) return #(state[list] and state[list].data or list) end

local function is_list(shape) return not shape.keys end
local function shape_at(shape, key) return shape.item or shape[key] end

local function keys_of(shape, value)
  if shape.keys then return shape.keys end
  local keys = {}
  for n = 1, len(value) do keys[n] = n end
  return keys
end

-- A plain copy of a table, of a model or of the real thing, read key by key.
local function plain(shape, value)
  if shape == "integer" or value == nil then return value end
  local copy = {}
  for _, key in ipairs(keys_of(shape, value)) do copy[key] = plain(shape_at(shape, key), value[key]) end
  return copy
end

local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, value in pairs(a) do if not same(value, b[key]) then return false end end
  for key in pairs(b) do if a[key] == nil then return false end end
  return true
end

local function invent(shape)
  if shape == "integer" then return random(1000) end
  local value = {}
  for _, key in ipairs(keys_of(shape, { (unpack or table.unpack)(KEYS, 1, shape.fixed or random(0, 3)) })) do
    local may_lack = OPTIONAL[key] or (shape.item and shape.keys)
    if not may_lack or random(3) == 1 then value[key] = invent(shape_at(shape, key)) end
  end
  return value
end

local function mark(model, flag)
  if not state[model] then return end
  state[model][flag] = true
  for _, child in pairs(state[model].data) do mark(child, flag) end
end

-- Rust's changes keep each place's identity. Without `model`, this makes a new one.
local function fill(shape, value, model)
  if shape == "integer" or value == nil then
    mark(model, "vacant")
    return value
  end
  if not model then
    model = setmetatable({}, Model)
    state[model] = { shape = shape, data = {} }
  end
  local data = state[model].data
  for _, key in ipairs(keys_of(shape, #data > #value and data or value)) do
    data[key] = fill(shape_at(shape, key), value[key], data[key])
  end
  return model
end

local function writable(model)
  assert(not state[model].locked)
  return state[model].data, state[model].shape
end

local function copy(shape, value)
  assert(type(value) ~= "string")
  return fill(shape, plain(shape, value))
end

local methods = {}

function methods:insert(position, value)
  local data, shape = writable(self)
  assert(not shape.fixed and position <= #data + 1)
  table.insert(data, position, copy(shape.item, value))
end

function methods:push(value) self:insert(len(self) + 1, value) end

function methods:remove(key)
  local data, shape = writable(self)
  local removed = data[key]
  if is_list(shape) then
    assert(removed and not shape.fixed)
    table.remove(data, key)
  else
    data[key] = nil
  end
  return removed
end

function Model:__len() return #state[self].data end
function Model:__index(key) return methods[key] or state[self].data[key] end

function Model:__newindex(key, value)
  local data, shape = writable(self)
  assert(key ~= "locked")
  if rawequal(data[key], value) then return end
  if not is_list(shape) then
    assert(value or shape.item or OPTIONAL[key])
  elseif value == nil then
    assert(key == #data and not shape.fixed)
  else
    assert(key <= (shape.fixed or #data + 1))
  end
  local new = copy(shape_at(shape, key), value)
  mark(data[key], "locked")
  data[key] = new
end

-- The comparison. A reference is a real value, its model and their shape.

tally = {}
local function count(what) tally[what] = (tally[what] or 0) + 1 end

local function any_key(ref)
  return ref.shape.keys and pick(ref.shape.keys) or random(len(ref.model) + (random(4) == 1 and 2 or 1))
end

local function child(ref, key)
  return { real = ref.real[key], model = ref.model[key], shape = shape_at(ref.shape, key) }
end

local function check(ref)
  assert(same(plain(ref.shape, ref.real), plain(ref.shape, ref.model)), "the values differ")
end

local NOTHING = {}

-- Runs the same Lua code on both sides. Both must succeed, or both raise.
local function both(what, change, a, b, c)
  b, c = b or NOTHING, c or NOTHING
  local ok, real = pcall(change, a.real, b.real, c.real)
  local expected, model = pcall(change, a.model, b.model, c.model)
  assert(ok == expected, what .. (ok and " should have raised" or " raised " .. tostring(real)))
  count(ok and what or "refused")
  if ok then return real, model end
end

function compare(object, seed, steps)
  math.randomseed(seed)
  local root = { real = object, model = fill(Root, plain(Root, object)), shape = Root }
  mark(root.model.locked, "locked")
  local saved = {}
  local function save(ref) saved[math.min(random(8), #saved + 1)] = ref end

  local function wander()
    local ref = #saved > 0 and random(3) == 1 and pick(saved) or root
    for _ = 1, random(0, 3) do
      local below = child(ref, any_key(ref))
      if state[below.model] then ref = below end
    end
    return ref
  end

  local function find(accept)
    for _ = 1, 30 do
      local ref = wander()
      local key = any_key(ref)
      if accept(ref.shape, key) then return ref, key end
    end
  end

  local function source(shape)
    local found = random(2) == 1 and shape ~= "integer" and find(function(own) return own == shape end)
    local value = invent(shape)
    return found or { real = value, model = value }
  end

  local function on(accept, operation)
    return function()
      local ref, key = find(accept)
      if ref then operation(ref, key, source(shape_at(ref.shape, key))) end
    end
  end
  local function anything() return true end
  local function grows(shape) return is_list(shape) and not shape.fixed end

  local operations = {
    function() save(wander()) end,
    function() save(wander()) end,
    function() collectgarbage(pick { "collect", "step" }) end,
    on(anything, function(ref, key, value) both("assign", function(t, v) t[key] = v end, ref, value) end),
    on(anything, function(ref, key) both("assign to itself", function(t) t[key] = t[key] end, ref) end),
    on(anything, function(ref, key) both("clear", function(t) t[key] = nil end, ref) end),
    on(anything, function(ref, key) both("bad value", function(t) t[key] = "bad" end, ref) end),
    on(function(shape) return shape.n end, function(ref)
      both("write", function(t) t.n = t.n + 1 end, ref)
    end),
    on(anything, function(ref, key)
      local shape = shape_at(ref.shape, key)
      local other, at = find(function(own, at) return shape_at(own, at) == shape end)
      if other then both("swap", function(a, b) a[key], b[at] = b[at], a[key] end, ref, other) end
    end),
    on(is_list, function(ref, _, value) both("push", function(t, v) t:push(v) end, ref, value) end),
    on(is_list, function(ref, key, value) both("insert", function(t, v) t:insert(key, v) end, ref, value) end),
    on(function(shape) return shape.item end, function(ref, key)
      local real, model = both("remove", function(t) return t:remove(key) end, ref)
      local removed = { real = real, model = model, shape = ref.shape.item }
      check(removed)
      if type(real) == "userdata" then save(removed) end
    end),
    function()
      local new = plain(Root, root.model)
      local other = invent(Root)
      for _ = 1, 3 do
        local key = Root.keys[random(#Root.keys - 1)]
        new[key] = other[key]
      end
      fill(Root, new, root.model)
      new.locked = nil
      overwrite(object, new)
      count("change in Rust")
    end,
  }
  for _, operation in ipairs(table_takes_views and {
    on(grows, function(ref, key, value)
      both("table.insert", function(t, v) table.insert(t, key, v) end, ref, value)
    end),
    on(grows, function(ref, key)
      local real, model = both("table.remove", function(t) return table.remove(t, key) end, ref)
      check { real = real, model = model, shape = ref.shape.item }
    end),
    on(function(shape) return is_list(shape) and shape.item == Part end, function(ref)
      both("table.sort", function(t) table.sort(t, function(a, b) return a.n < b.n end) end, ref)
    end),
  } or {}) do table.insert(operations, operation) end

  for step = 1, steps do
    pick(operations)()
    for n = #saved, 1, -1 do
      local ref = saved[n]
      if state[ref.model].vacant then
        fails_with("is vacant", plain, ref.shape, ref.real)
        table.remove(saved, n)
        count("vacant")
      else
        check(ref)
        for _, other in ipairs(saved) do
          assert(rawequal(ref.real, other.real) == rawequal(ref.model, other.model), "identities differ")
        end
        -- Locked references would soon crowd out the live ones.
        if state[ref.model].locked and random(8) == 1 then
          table.remove(saved, n)
          count("locked")
        end
      end
    end
    -- Reading everything makes every view, so most steps go without.
    if step % 10 == 0 then
      local expected = plain(Root, root.model)
      expected.locked = nil
      assert(rust_sees(object, expected), "Rust sees another value")
      if step % 50 == 0 then check(root) end
    end
  end
end
