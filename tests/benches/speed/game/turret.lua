-- Tracks a drone, and shoots at it every fifth frame.

function turret:init(target, phase)
  self.target, self.reload, self.heat = target, phase, 0
end

function turret:tick(dt)
  self.heat = clamp(self.heat - dt, 0, 1)
  self.range = distance(self.position, self.target.position)
  self.reload = self.reload - 1
  if self.reload == 0 then self:shoot() end
  world.ticks = world.ticks + 1
end

function turret:shoot()
  local velocity = (self.target.position - self.position):limit(60) * 5
  spawn(bullet, { position = self.position, velocity = velocity, health = 1 }, self.target)
  self.reload, self.heat = 5, self.heat + 0.1
  world.shots = world.shots + 1
end
