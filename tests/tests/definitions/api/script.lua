-- Right uses of everything. The language server must have nothing to say.

---@param _ number
local function number(_) end

---@param _ string
local function text(_) end

local point = -(Point.new(1) + Point.ORIGIN) * 2
number((2 * point).x + point.length + point(true) + point:clone().y)

local mean, sum = average(1, 2, 3)
number(mean + sum + geo.TURN + geo.units.feet(2) + host.version)

local parsed, why = parse("ff", 16)
if parsed then number(parsed) elseif why then text(why) end

local head, tail = split("a b")
if head and tail then text(head .. tail) end

text((bytes("ab")))
apply(function(n, word) return n > #word end, {})
nothing(1, "two")
paint({ kind = "circle", radius = 2 }, { team = "dark_red" }, -1, 2.5)
paint({ kind = "segment", point, point }, { team = "blue", width = 2 }, 10, 1)
nest({ 1, { 2, "empty" } }, { entries = { { entries = {} } } }, { new = true }, { 1, false })
text(titles({ items = { 1 } }).items[1])
host.log("started")

local grid = Grid.new({ 1, 2 }, { scale = 2 })
number(#grid + grid[1] + (1 / grid).x)
grid[2] = 3
text(grid .. "!")
local done, failure = grid:save()
if not done and failure then text(failure) end

local case = require "text.case" --[[@as text.case]]
text(case.upper("a"))

function soldier:tick(dt)
  self.ticks = (self.ticks or 0) + 1
  self.position.x = self.position.x + dt
  self.position = { x = 1, y = 2 }
  self.name = self.name .. self.style.team .. self.style:to_table().team
  self.path = { point }
  self.path:push(point)
  self.path:insert(point)
  self.counts.arrows = self.counts:remove("bolts") or 0
  self.counts.bolts = nil
  number(self.path[1].x + self.path:remove().y + self.levels[1] + self:damage(1) + self.health)
  for n, step in self:steps() do number(n + step.x) end
  self:go(point)
  self:go(1, 2)
  if self.target then self.target:salute(self.target.position.x) end
end

function soldier:provoke(other)
  leader(other).target = self
  self.target = leader(other)
end

function captain:salute(distance) number(distance) end

function captain:init()
  self:start(function()
    wait(1)
    local recruit = spawn(soldier, {})
    recruit:tick(self.position.x)
    leader(recruit):salute(1)
    leader(leader(self))
    if is_alive(recruit) then despawn(recruit) end
  end)
end
