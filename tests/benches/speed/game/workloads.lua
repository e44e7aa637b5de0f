-- Fills the world, and plays until the number of bullets is steady.
world = { ticks = 0, shots = 0, bursts = 0 }

local function body(seed)
  return { position = vec2(noise(seed) * 100, noise(seed + 1) * 100), velocity = vec2(0, 0), health = 100 }
end

local drones = {}
for i = 1, 2000 do drones[i] = spawn(drone, body(2 * i), i) end
for i = 1, 500 do spawn(turret, body(5000 + 2 * i), drones[4 * i], i % 5 + 1) end
for _ = 1, 10 do play_frame(0.016) end

local rows = {}

-- Returns a digest of the world, on which the bindings must agree.
function rows.game(n)
  world.ticks, world.shots, world.bursts = 0, 0, 0
  for _ = 1, n do play_frame(0.016) end
  assert(world.ticks == 3500 * n and world.shots == 100 * n and world.bursts == 100 * n)
  local digest = 0
  for i = 100, 2000, 100 do
    local drone = drones[i]
    digest = digest + drone.position.x + drone.position.y + drone.health + drone.flown
  end
  return digest
end

return rows
