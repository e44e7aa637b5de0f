-- The player runs where the keys say, and shoots at the nearest monster unasked.

extends(creature)
strict() -- a misspelt field is an error, not a new field

local fire = require "lib.fire"

hero.style = { glyph = "@", color = "cyan" }
hero.toughness = 10
hero.speed = 8
hero.cooldown = 0.35
hero.flash_time = 0.6
hero.pockets = 5

local GUN = { look = { glyph = "•", color = "yellow" }, speed = 22, range = 11, damage = 1 }
local BOMB = { look = { glyph = "●", color = "orange" }, speed = 13, range = 14, damage = 4 }

local HEADINGS = {
  up = -Vec2.Y, down = Vec2.Y, left = -Vec2.X, right = Vec2.X, space = Vec2.ZERO,
  w = -Vec2.Y, s = Vec2.Y, a = -Vec2.X, d = Vec2.X,
}

function hero:init()
  creature.init(self)
  self.team = "hero"
  self.inventory = { "potion", "bomb" }
  self.heading = Vec2.ZERO
end

function hero:tick(dt)
  self.velocity = self.velocity:lerp(self.heading * self.speed, 12 * dt)
end

function hero:on_key(key)
  self.heading = HEADINGS[key] or self.heading
  if key == "f" and self.health < self.max_health and self:use("potion") then
    self:heal(5)
  elseif key == "e" and self:use("bomb") then
    fire.ring(self, 32, BOMB)
  end
end

function hero:attack()
  local target = nearest_monster(self.position)
  if target and target:distance(self.position) < GUN.range then
    fire.fan(self, target, game.wave < 3 and 1 or 3, GUN)
    game.shots = game.shots + 1
  end
end

function hero:hurt(damage)
  if not self.flash then creature.hurt(self, damage) end -- safe while flashing
end

function hero:heal(amount)
  self.health = math.min(self.health + amount, self.max_health)
  fire.sparks(self.position, "purple")
end

-- `self.inventory` is the Vec<Item> in Rust, not a copy of it.
function hero:take(item)
  if #self.inventory >= self.pockets then return false end
  self.inventory:push(item)
  return true
end

function hero:use(item)
  for slot, held in ipairs(self.inventory) do
    if held == item then return self.inventory:remove(slot) end
  end
end

function hero:on_despawn()
  game:finish()
end
