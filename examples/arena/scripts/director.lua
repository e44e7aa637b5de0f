-- The director sends in the waves. Its one entity is the global `game`.

function director:init()
  self:start(function()
    while true do self:play_wave() end
  end)
end

-- Saving this file plays the wave again, on the new code.
function director:on_reload()
  if not is_alive(player) then return end
  self:stop_tasks()
  self.wave = self.wave - 1
  self:init()
end

-- Somewhere on a wall.
local function gate()
  local along, side = math.random(), math.random(0, 1)
  return SIZE * (math.random(2) == 1 and Vec2.new(along, side) or Vec2.new(side, along))
end

function director:play_wave()
  self.wave = self.wave + 1
  self.banner = "WAVE " .. self.wave
  wait(1.5)
  self.banner = nil

  for _ = 1, self.wave // 3 do summon(ogre, gate()) end
  for n = 1, 3 + 4 * self.wave do
    summon(self.wave > 1 and n % 4 == 0 and archer or goblin, gate())
    wait(0.4)
  end
  while nearest_monster(Vec2.ZERO) do wait(0.25) end
  print(("wave %d cleared"):format(self.wave))
  player:heal(3)
end

function director:finish()
  self:stop_tasks()
  self.banner = "GAME OVER: press r"
end
