-- The class of the entity rows. Its Rust data is a position, a velocity of (1, 2, 3), and health.

-- The last line does nothing in halua, where `position` is live. mlua needs it.
function cube:tick(dt)
  local position, velocity = self.position, self.velocity
  position.x = position.x + velocity.x * dt
  position.y = position.y + velocity.y * dt
  position.z = position.z + velocity.z * dt
  self.position = position
end

function cube:idle(dt) end

function cube:think(dt)
  self.timer = (self.timer or 0) + dt
  if self.timer > 1 then
    self.timer = 0
    self.health = self.health + 1
  end
  self.mood = self.timer * 2
end
