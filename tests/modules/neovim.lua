-- Runs busted inside Neovim, on the specs of the current directory.
local ok, why = pcall(function()
  _G.arg = { [0] = "busted", "--exclude-tags=standalone", "--output=plainTerminal" }
  require "busted.runner" { standalone = false }
end)
if why then io.stderr:write(tostring(why), "\n") end
vim.cmd(ok and "quitall" or "cquit")
