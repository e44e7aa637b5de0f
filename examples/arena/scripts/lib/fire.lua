-- Ways to fill the air with bullets. Saving this reloads every class that requires it.

local fire = {}

-- One bullet from the actor `from`. `gun` has its look, speed, range and damage.
function fire.bullet(from, angle, gun)
  local velocity = Vec2.from_angle(angle) * gun.speed
  local shot = { position = from.position, velocity = velocity, look = gun.look, team = from.team }
  spawn(bullet, shot, gun.range / gun.speed, gun.damage)
end

-- `count` bullets side by side, towards the position `target`.
function fire.fan(from, target, count, gun)
  local angle = (target - from.position):to_angle()
  for n = 1, count do fire.bullet(from, angle + (n - (count + 1) / 2) * 0.16, gun) end
end

-- `count` bullets in all directions.
function fire.ring(from, count, gun)
  for n = 1, count do fire.bullet(from, 2 * math.pi * n / count, gun) end
end

-- A puff of harmless sparks.
function fire.sparks(position, color)
  for _ = 1, 10 do
    local velocity = Vec2.from_angle(2 * math.pi * math.random()) * math.random(2, 7)
    local look = { glyph = "*", color = color }
    spawn(bullet, { position = position, velocity = velocity, look = look, team = "neutral" }, 0.3)
  end
end

return fire
