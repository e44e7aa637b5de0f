-- Loot drifts to a player who comes near. Left alone, it blinks and is gone.

local LOOKS = {
  potion = { glyph = "♥", color = "purple" },
  bomb = { glyph = "●", color = "orange" },
}

function loot:init()
  self.item = math.random(2) == 1 and "potion" or "bomb"
  self.look = LOOKS[self.item]
  self:start(function()
    wait(9)
    for _ = 1, 15 do
      self.flash = not self.flash
      wait(0.2)
    end
    despawn(self)
  end)
end

function loot:tick()
  local is_wanted = is_alive(player) and #player.inventory < player.pockets
  local way = is_wanted and player.position - self.position or Vec2.ZERO
  self.velocity = way:length() < 6 and way:normalize_or_zero() * 9 or Vec2.ZERO
end

function loot:on_touch(actor)
  if actor == player and actor:take(self.item) then
    game.pickups = game.pickups + 1
    print("picked up a " .. self.item)
    despawn(self)
  end
end
