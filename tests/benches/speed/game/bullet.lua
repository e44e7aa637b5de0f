-- Flies for ten frames, and then bursts, which hurts its target more if that is near.

function bullet:init(target)
  self.target, self.fuse = target, 10
end

function bullet:tick(dt)
  self.position = self.position + self.velocity * dt
  self.fuse = self.fuse - 1
  world.ticks = world.ticks + 1
  if self.fuse > 0 then return end
  if is_alive(self.target) then
    self.target:damage(distance(self.position, self.target.position) < 20 and 5 or 1)
  end
  world.bursts = world.bursts + 1
  despawn(self)
end
