local function keep(library, names)
  for name in pairs(library) do
    if not names[name] then library[name] = nil end
  end
end

dofile, loadfile, string.dump = nil, nil, nil
keep(os, { clock = true, date = true, difftime = true, time = true })
keep(package, { config = true, loaded = true, preload = true, searchers = true })
package.searchers = { package.searchers[1] }

local any_load = load
function load(chunk, name, _, ...)
  return any_load(chunk, name, "t", ...)
end
