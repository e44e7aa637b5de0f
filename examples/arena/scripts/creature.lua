-- What the hero and the monsters share. Each of them sets `style` and `toughness`.

local fire = require "lib.fire"

creature.style = { glyph = "?", color = "white" }
creature.toughness = 1
creature.cooldown = 1 -- seconds between attacks
creature.flash_time = 0.1

function creature:init()
  self:on_reload()
  self.health = self.max_health
end

function creature:on_reload()
  self.look = self.style
  self.max_health = self.toughness
  self.flash = false
  -- A task keeps its old code through a reload, and ends at an error, so it starts afresh here.
  self:stop_tasks()
  self:start(function()
    while true do
      wait(self.cooldown)
      self:attack()
    end
  end)
end

function creature:attack() end

function creature:on_touch(other) end

function creature:hurt(damage)
  self.health = self.health - damage
  if self.health <= 0 then
    fire.sparks(self.position, self.look.color)
    despawn(self)
  else
    self:start(function()
      self.flash = true
      wait(self.flash_time)
      self.flash = false
    end)
  end
end
