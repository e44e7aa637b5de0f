-- Closes the ways past the time limit's hook that Lua code can close, and shows how patterns work.
local is_late, was_stopped = ...
local error, type = error, type

if jit then
  -- Compiled code calls no hook.
  jit.off()
  jit.flush()

  -- Hooks would stay off for good after one had raised inside the parser, so a reader runs first.
  local any_load, concat, pcall = load, table.concat, pcall
  local function read_all(reader)
    local pieces = {}
    repeat
      local piece = reader()
      pieces[#pieces + 1] = piece
    until piece == nil or piece == ""
    return concat(pieces)
  end
  function load(chunk, name, ...)
    if type(chunk) ~= "function" then return any_load(chunk, name, ...) end
    local ok, text = pcall(read_all, chunk)
    if not ok then return nil, text end
    return any_load(text, name or "=(load)", ...)
  end
  loadstring = load
end

-- A message handler runs inside the hook that raised, where hooks are off.
local any_xpcall = xpcall
function xpcall(body, handler, ...)
  if type(handler) ~= "function" then error("bad argument #2 to 'xpcall' (function expected)", 2) end
  return any_xpcall(body, function(why)
    if is_late() then return why end
    return handler(why)
  end, ...)
end

if _VERSION == "Lua 5.4" or _VERSION == "Lua 5.5" then
  local create, resume, status = coroutine.create, coroutine.resume, coroutine.status
  local any_close = coroutine.close
  local function close(...)
    if was_stopped(...) then return false, "the coroutine exceeded the time limit" end
    return any_close(...)
  end
  local function finish(thread, ok, ...)
    if ok then return ... end
    local why = ...
    if status(thread) == "dead" then
      local is_clean, last = close(thread)
      if not is_clean then why = last end
    end
    error(why, 2)
  end
  coroutine.close = close
  function coroutine.wrap(body)
    if type(body) ~= "function" then error("bad argument #1 to 'wrap' (function expected)", 2) end
    local thread = create(body)
    return function(...) return finish(thread, resume(thread, ...)) end
  end
end

-- Luau does not interrupt when C calls C.
if string.split then table.foreach, table.foreachi = nil, nil end

local bytes, classes = {}, {}
for byte = 0, 255 do bytes[byte + 1] = string.char(byte) end
for byte = ("A"):byte(), ("z"):byte() do
  classes[#classes + 1] = table.concat(bytes):gsub("[^%" .. string.char(byte) .. "]", "")
end
return classes, ("a"):match("a\0b") ~= nil
