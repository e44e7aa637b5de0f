rockspec_format = "3.0"
package = "fuzzy"
version = "dev-1"
-- `luarocks make` builds the directory that it runs in, and fetches nothing.
source = { url = "file://." }
description = {
  summary = "A fuzzy matcher for Lua and Neovim",
  license = "(MIT OR Apache-2.0) AND MPL-2.0",
}
dependencies = { "lua >= 5.1, < 5.6" }

-- The Lua that the rock is for names its own Cargo feature.
local feature = [[`$(LUA) -e 'print(jit and "luajit" or "lua" .. _VERSION:gsub("%D", ""))'`]]
local cargo = "cargo build --release --target-dir target --features " .. feature

build = {
  type = "command",
  build_command = cargo .. " && cp target/release/libfuzzy.so fuzzy.so",
  platforms = {
    macosx = { build_command = cargo .. " && cp target/release/libfuzzy.dylib fuzzy.so" },
  },
  install = { lib = { fuzzy = "fuzzy.so" } },
}
supported_platforms = { "unix" }
