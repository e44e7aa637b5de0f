-- In Lua 5.5 a coroutine that closes itself jumps past every protected call, and so past Rust.
local close, isyieldable, running = coroutine.close, coroutine.isyieldable, coroutine.running
local error, select = error, select

function coroutine.close(...)
  local current, is_main = running()
  if not (is_main or isyieldable()) and (select("#", ...) == 0 or (...) == current) then
    error("cannot close a running coroutine across a C-call boundary", 2)
  end
  return close(...)
end
