-- What generated scripts call, beside the bound API.

local fuel, is_calm = 100, false

-- Spends fuel. It also stops a script whose data has grown large, since each copy may double it.
function go()
  fuel = fuel - 1
  return fuel > 0 and has_room()
end

function step(body)
  if not go() then return end
  local ok, why = pcall(body)
  note(ok and "ok" or "failed: " .. tostring(why))
end

local function show(value, depth)
  if type(value) ~= "table" then return tostring(value) end
  if depth == 0 then return "{...}" end
  local entries = {}
  for key, item in next, value do
    if type(key) ~= "userdata" then entries[#entries + 1] = show(key, 0) .. "=" .. show(item, depth - 1) end
  end
  for i, entry in ipairs(entries) do entries[i] = entry:gsub("0x%x+", "0x") end
  table.sort(entries)
  return "{" .. table.concat(entries, ",") .. "}"
end

function see(...) note("saw " .. show(table.pack(...), 3)) end

function calm(mode) is_calm = true; collectgarbage(mode); collectgarbage("stop") end
function eager() collectgarbage("incremental", 1, 400, 1) end

function range(n) local t = table.pack(("\1\2\3\4"):rep(n):byte(1, n)); t.n = nil; return t end
function grown(n) local t = {}; for i = 1, n do t[i] = i end; return t end
function keyed(n) local t = {}; for i = 1, n do t["k" .. i] = i end; return t end
function spread(n, by) local t = {}; for i = 1, n do t[i * by] = "s" end; return t end
function holed(t, key) t[key] = nil; return t end
function shrunk(t, n) for i = #t, n + 1, -1 do t[i] = nil end; local _ = #t; return t end
function cyclic(key) local t = {token = 1}; t.kids = {t}; t[key] = t; return t end
function nest(n) local t = {token = 1}; for _ = 1, n do t = {token = 1, kids = {t}} end; return t end
function swap(a, b, key) a[key], b[key] = b[key], a[key] end
function drain(iterator) for a, b in iterator do see(a, b) end end

-- The same list, in a table's hash part.
function hashed(list)
  local t = {a = nil, b = nil, c = nil, d = nil, e = nil}
  for i = #list, 1, -1 do t[i] = list[i] end
  return t
end

-- The pool of variables. A name's first letter gives its type, and an empty one fills itself.
local fresh = {
  n = function() return Node.new(1) end, v = function() return Vec2.new(1, 2) end,
  l = function() return P.n0.ints end, k = function() return P.n0.kids end,
  w = function() return P.n1.named end, s = function() return P.n1.counts end,
  t = function() return {token = 1} end, m = Mob.new, e = function() return spawn(imp, Mob.new()) end,
  f = function() return math.abs end, c = function() return function() end end, a = function() end,
}
local pool = {__index = function(t, name) t[name] = fresh[name:sub(1, 1)](); return rawget(t, name) end}
P = setmetatable({}, pool)

-- A table whose fields come from a handler that re-enters. Changing a plain table during its
-- conversion has no defined result, so in a calm script the handler sees only the pool's objects.
function inherit(fields, handler)
  return setmetatable({}, {__index = function(_, key)
    local outer = P
    if is_calm then
      P = setmetatable({}, pool)
      for name, value in next, outer do P[name] = type(value) == "userdata" and value or nil end
    end
    local ok, why = pcall(handler, 1)
    P = outer
    if not ok then error(why, 0) end
    return fields[key]
  end})
end

-- Shows the pool, and checks that nothing in it is still borrowed.
function finish()
  fuel = 0
  local names = {}
  for name in next, P do names[#names + 1] = name end
  table.sort(names)
  for _, name in ipairs(names) do
    local value = rawget(P, name)
    note(name .. " = " .. select(2, pcall(show, value, 2)))
    for _, touch in ipairs {touch_node, touch_vec} do
      local ok, why = pcall(touch, value)
      assert(ok or not why:find("borrowed"), why)
    end
  end
end
