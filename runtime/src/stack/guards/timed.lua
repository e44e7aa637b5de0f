-- Closes the ways past the time limit's hook that Lua code can close, and shows how patterns work.
local is_late, was_stopped, rehearse_source = ...
local error, type, is_luau = error, type, string.split ~= nil

-- Compiled code calls no hook.
if jit then
  jit.off()
  jit.flush()
end

-- A reader runs to its end first, so that the source can be rehearsed. On LuaJIT, hooks would also stay
-- off for good after one had raised inside the parser.
local any_load, pcall = load, pcall
function load(chunk, name, ...)
  if type(chunk) == "function" then
    local ok, text = pcall(read_all, chunk)
    if not ok then return nil, text end
    chunk, name = text, name or "=(load)"
  end
  rehearse_source(chunk)
  -- Luau's compiler cannot be stopped, and works outside the memory limit.
  if is_luau and type(chunk) == "string" and #chunk > 65536 then
    return nil, "cannot load over 64 KiB under a time limit"
  end
  return any_load(chunk, name, ...)
end
loadstring = loadstring and load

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
if is_luau then table.foreach, table.foreachi = nil, nil end

local bytes, classes = {}, {}
for byte = 0, 255 do bytes[byte + 1] = string.char(byte) end
for byte = ("A"):byte(), ("z"):byte() do
  classes[#classes + 1] = table.concat(bytes):gsub("[^%" .. string.char(byte) .. "]", "")
end
return classes, ("a"):match("a\0b") ~= nil
