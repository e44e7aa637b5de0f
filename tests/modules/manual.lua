-- Checks the Markdown files named as arguments. Each Lua block must run, and each Rust or TOML
-- block must be a quotation from examples/fuzzy, in which a line `// ...` stands for any lines.
local SOURCES = {
  rust = { "src/lib.rs", "src/search.rs", "build.rs" },
  toml = { "Cargo.toml" },
}

local function read(path)
  local file = assert(io.open(path))
  local text = file:read "*a"
  file:close()
  return text
end

local function quotes(block, source)
  local from = 1
  for piece in (block .. "// ...\n"):gmatch "(.-) *// %.%.%.\n" do
    local _, last = source:find(piece, from, true)
    if not last then return false end
    from = last + 1
  end
  return true
end

for _, page in ipairs(arg) do
  local checked = 0
  for language, block in read(page):gmatch "```(%a+)[^\n]*\n(.-)```" do
    if language == "lua" then
      assert(load(block, "=" .. page))()
      checked = checked + 1
    elseif SOURCES[language] then
      local found = false
      for _, path in ipairs(SOURCES[language]) do
        found = found or quotes(block, read("examples/fuzzy/" .. path))
      end
      assert(found, ("%s quotes what examples/fuzzy does not have:\n%s"):format(page, block))
      checked = checked + 1
    end
  end
  assert(checked > 0, page .. " has no blocks to check")
  print(("%s: %d blocks checked"):format(page, checked))
end
