-- A goblin weaves towards the player, and bites. The other monsters extend it.

extends(creature)

goblin.style = { glyph = "g", color = "green" }
goblin.toughness = 2
goblin.speed = 3.6
goblin.bite = 1
goblin.bounty = 10
goblin.loot_chance = 0.25

function goblin:init()
  creature.init(self)
  self.team = "monsters"
  self.phase = 2 * math.pi * math.random()
end

function goblin:tick(dt)
  self.phase = self.phase + 3 * dt
  local heading = is_alive(player) and self:steer(player.position - self.position) or Vec2.ZERO
  self.velocity = heading:normalize_or_zero() * self.speed
end

-- Which way to go, given the way to the player.
function goblin:steer(way)
  return way + way:perp() * 0.6 * math.sin(self.phase)
end

function goblin:on_touch(other)
  other:hurt(self.bite)
end

function goblin:on_despawn()
  game.kills = game.kills + 1
  game.score = game.score + self.bounty
  if math.random() < self.loot_chance then summon(loot, self.position) end
end
