-- Configuration that can compute: it is a Lua program, and its globals are the settings.
local scale = platform == "macos" and 2 or 1

window = {
  title = "Night Shift",
  size = { 640 * scale, 360 * scale },
  mode = "borderless",
}

autosave = minutes(5)

keys = { jump = "space", crouch = "c" }

-- The number of enemies in a wave, and their speed.
function wave(n)
  return 3 + n * n, 1 + n / 4
end
