local fuzzy = require "fuzzy"

local FILES = { "docs/manual.md", "src/main.rs", "src/lib.rs", "Makefile" }

local function texts(hits)
  local list = {}
  for i, hit in ipairs(hits) do list[i] = hit.text end
  return list
end

local function positions(query, text, options)
  return (select(2, fuzzy.score(query, text, options)))
end

describe("score", function()
  it("gives the positions that matched", function()
    assert.same({ 1, 5, 6 }, positions("sma", "src/main.rs"))
  end)

  it("gives nil for no match", function()
    assert.is_nil(fuzzy.score("xyz", "src/main.rs"))
  end)

  it("prefers a run to scattered letters", function()
    assert.is_true(fuzzy.score("main", "main.rs") > fuzzy.score("main", "my_plain.rs"))
  end)

  it("counts positions in bytes, and ignores accents", function()
    assert.same({ 3, 7 }, positions("ef", "dr\195\169  fin"))
  end)

  it("refuses a query too long to score", function()
    local text = ("a"):rep(1001)
    assert.equal(1000, #positions(text:sub(2), text))
    assert.error_matches(function() fuzzy.score(text, text) end, "the query is longer than 1000 bytes")
  end)

  it("takes strings that are not UTF-8", function()
    assert.same({ 3, 6 }, positions("ab", "\255\0a\226\130b"))
  end)
end)

describe("filter", function()
  it("puts the best first, and keeps the order of ties", function()
    assert.same({ "main", "a main", "domain" }, texts(fuzzy.filter("main", { "domain", "main", "x", "a main" })))
  end)

  it("describes each hit", function()
    local hit = { text = "src/lib.rs", index = 3, score = fuzzy.score("lib", "src/lib.rs"), positions = { 5, 6, 7 } }
    assert.same({ hit }, fuzzy.filter("lib", FILES))
  end)

  it("keeps everything for an empty query", function()
    assert.same(FILES, texts(fuzzy.filter("", FILES)))
  end)

  it("returns items byte for byte", function()
    assert.same({ "caf\233\0.txt" }, texts(fuzzy.filter("txt", { "caf\233\0.txt" })))
  end)

  it("understands anchors and negation", function()
    assert.same({ "src/lib.rs" }, texts(fuzzy.filter("^src .rs$ !main", FILES)))
  end)
end)

describe("options", function()
  it("choose whether case matters", function()
    local items = { "make", "Make" }
    assert.same(items, texts(fuzzy.filter("make", items)))
    assert.same({ "Make" }, texts(fuzzy.filter("Make", items)))
    assert.same(items, texts(fuzzy.filter("Make", items, { case = "ignore" })))
    assert.same({ "make" }, texts(fuzzy.filter("make", items, { case = "respect" })))
  end)

  it("limit the hits", function()
    assert.same({ "src/main.rs" }, texts(fuzzy.filter("src", FILES, { limit = 1 })))
  end)

  it("make the query plain", function()
    assert.same({ "a!b" }, texts(fuzzy.filter("!b", { "a", "a!b" }, { plain = true })))
  end)

  it("favour the start of a file's name", function()
    local items = { "my lib", "my/lib" }
    assert.equal("my lib", fuzzy.filter("lib", items)[1].text)
    assert.equal("my/lib", fuzzy.filter("lib", items, { paths = true })[1].text)
  end)

  it("are checked", function()
    assert.error_matches(function() fuzzy.filter("a", FILES, { limt = 1 }) end, "did you mean 'limit'?", 1, true)
    assert.error_matches(function() fuzzy.filter("a", FILES, { limit = -1 }) end, "options.limit: ", 1, true)
    assert.error_matches(function() fuzzy.filter("a", FILES, { case = "upper" }) end, "options.case: ", 1, true)
  end)
end)

describe("Index", function()
  it("searches like filter", function()
    assert.same(fuzzy.filter("ma", FILES, { limit = 2 }), fuzzy.Index.new(FILES):search("ma", { limit = 2 }))
  end)

  it("grows and empties", function()
    local index = fuzzy.Index.new()
    assert.equal(1, index:add "one")
    assert.equal(2, index:add "two")
    assert.equal(2, #index)
    assert.same({ "two" }, texts(index:search "tw"))
    index:clear()
    assert.equal(0, #index)
    assert.same({}, index:search "")
  end)
end)
