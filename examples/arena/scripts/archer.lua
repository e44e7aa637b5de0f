-- An archer is a goblin that circles at a distance, and shoots.

extends(goblin)

local fire = require "lib.fire"

archer.style = { glyph = "A", color = "orange" }
archer.toughness = 3
archer.speed = 2.5
archer.cooldown = 1.6
archer.bounty = 25

local BOW = { look = { glyph = "•", color = "red" }, speed = 9, range = 24, damage = 1 }

function archer:steer(way)
  if way:length() > 9 then return goblin.steer(self, way) end
  return way:length() < 7 and -way or way:perp()
end

function archer:attack()
  if is_alive(player) then fire.fan(self, player.position, 1, BOW) end
end
