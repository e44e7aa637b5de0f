-- A cube falls, bounces, and takes damage from each hard landing.

cube.bounces = 0 -- a default: each cube gets its own count when it first writes one

local GRAVITY = -9.8

function cube:tick(dt)
  local position, velocity = self.position, self.velocity -- live views of the Rust fields
  velocity.y = velocity.y + GRAVITY * dt
  position.x = position.x + velocity.x * dt
  position.y = position.y + velocity.y * dt
  if position.y < 0 then self:land() end
end

function cube:land()
  if self.alive and self.velocity.y < -5 then
    self:damage(10) -- a Rust method
    self.bounces = self.bounces + 1
  end
  self.position.y = 0
  self.velocity.y = -0.8 * self.velocity.y
end
