-- All that a reader for `load` gives.
local concat = table.concat
local function read_all(reader)
  local pieces = {}
  repeat
    local piece = reader()
    pieces[#pieces + 1] = piece
  until piece == nil or piece == ""
  return concat(pieces)
end
