-- Flies to a goal, and then picks another.

function drone:init(seed)
  self.seed, self.flown = seed, 0
  self:pick_goal()
end

function drone:pick_goal()
  self.seed = self.seed + 7919
  self.goal = vec2(noise(self.seed) * 100, noise(self.seed + 1) * 100)
end

function drone:tick(dt)
  local offset = self.goal - self.position
  if offset:length() < 5 then self:pick_goal() end
  local steering = (offset:limit(40) - self.velocity):limit(8)
  self.velocity = self.velocity + steering * (dt * 10)
  self.position = self.position + self.velocity * dt
  self.flown = self.flown + self.velocity:length() * dt
  if self.health < 50 then self.health = 100 end
  world.ticks = world.ticks + 1
end
