-- Each row does its operation `n` times, and checks the outcome. Element `i` of each of the squad's
-- collections starts as `i`.
local rows = {}

function rows.long_name_get(n)
  local hero, total = hero, 0
  hero.seconds_since_the_last_successful_shield_recharge = 1
  for _ = 1, n do total = total + hero.seconds_since_the_last_successful_shield_recharge end
  assert(total == n)
end

function rows.long_name_set(n)
  local hero = hero
  for i = 1, n do hero.seconds_since_the_last_successful_shield_recharge = i end
  assert(hero.seconds_since_the_last_successful_shield_recharge == n)
end

local properties, items = {}, {}
for i = 1, 100 do
  properties[i], items[i] = ("p%02d"):format(i - 1), "item" .. i
  wide[properties[i]] = i
end

local function reading(object, keys)
  return function(n)
    local object, keys, total = object, keys, 0
    for _ = 1, n do
      for i = 1, 100 do total = total + object[keys[i]] end
    end
    assert(total == 5050 * n)
  end
end

local function writing(object, keys)
  return function(n)
    local object, keys = object, keys
    for pass = 1, n do
      for i = 1, 100 do object[keys[i]] = pass + i end
    end
    assert(object[keys[1]] == n + 1 and object[keys[100]] == n + 100)
  end
end

rows.wide_get, rows.wide_set = reading(wide, properties), writing(wide, properties)
rows.map_get, rows.map_set = reading(squad.stock, items), writing(squad.stock, items)

function rows.str_get(n)
  local hero, name = hero, nil
  hero.name = "Ada the Bold"
  for _ = 1, n do name = hero.name end
  assert(name == "Ada the Bold")
end

function rows.str_set(n)
  local hero = hero
  for _ = 1, n do
    hero.name = "Ada the Bold"
    hero.name = "Brand of the Northern Hills"
  end
  assert(hero.name == "Brand of the Northern Hills")
end

function rows.computed(n)
  local hero, total = hero, 0
  hero.strength = 3
  for _ = 1, n do total = total + hero.attack end
  assert(total == 7 * n)
end

function rows.deep_get(n)
  local hero, total = hero, 0
  hero.gear.weapon.gem.glow.power = 1
  for _ = 1, n do total = total + hero.gear.weapon.gem.glow.power end
  assert(total == n)
end

function rows.deep_set(n)
  local hero = hero
  for i = 1, n do hero.gear.weapon.gem.glow.power = i end
  assert(hero.gear.weapon.gem.glow.power == n)
end

function rows.list_obj_get(n)
  local squad, total = squad, 0
  for _ = 1, n do
    for i = 1, 100 do total = total + squad.units[i].hp end
  end
  assert(total == 5050 * n)
end

function rows.list_obj_set(n)
  local squad = squad
  for pass = 1, n do
    for i = 1, 100 do squad.units[i].hp = pass + i end
  end
  assert(squad.units[1].hp == n + 1 and squad.units[100].hp == n + 100)
end

local function walking(field)
  return function(n)
    local squad, total = squad, 0
    for _ = 1, n do
      for _, value in squad[field]:iter() do total = total + value end
    end
    assert(total == 5050 * n)
  end
end

rows.list_iter100, rows.map_iter100 = walking("scores"), walking("stock")

return rows
