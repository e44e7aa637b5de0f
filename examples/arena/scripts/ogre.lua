-- An ogre is a slow, tough goblin that sends out rings of fire.

extends(goblin)

local fire = require "lib.fire"

ogre.style = { glyph = "Ö", color = "red" }
ogre.toughness = 40
ogre.speed = 2
ogre.cooldown = 2.5
ogre.bite = 3
ogre.bounty = 200
ogre.loot_chance = 1

local FLAME = { look = { glyph = "○", color = "red" }, speed = 6, range = 20, damage = 2 }

function ogre:init()
  goblin.init(self)
  print("an ogre stomps in")
end

-- This runs in a task, so it may wait.
function ogre:attack()
  for _ = 1, 2 do
    wait(0.4)
    fire.ring(self, 14, FLAME)
  end
end
