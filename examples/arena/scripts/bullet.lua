-- A bullet flies until it hits, or its time is up. Rust moves it.

function bullet:init(seconds, damage)
  self.damage = damage
  self:start(function()
    wait(seconds)
    despawn(self)
  end)
end

function bullet:on_touch(actor)
  actor:hurt(self.damage)
  despawn(self)
end
