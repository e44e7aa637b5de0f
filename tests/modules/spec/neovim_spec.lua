local refusal = require("spec.support").refusal
local fuzzy = require "fuzzy"
local probe = require "probe"

describe("vim.NIL #neovim", function()
  it("is a nil argument", function()
    assert.equal("None 7", probe.show_optional(vim.NIL, vim.NIL))
    assert.equal(3, probe.add(1, 2, vim.NIL))
    assert.equal(refusal(probe.add, nil, 1), refusal(probe.add, vim.NIL, 1))
  end)

  it("is a missing option", function()
    assert.equal("None 8", probe.show_style(vim.json.decode '{"name": null, "width": null}'))
    assert.equal(2, #fuzzy.filter("a", { "a", "ab" }, { limit = vim.NIL, case = vim.NIL }))
    assert.equal(2, #fuzzy.filter("a", { "a", "ab" }, vim.NIL))
  end)

  it("is None in a list or a map", function()
    assert.equal("[Some(1), None, Some(3), None]", probe.show_list(vim.fn.eval "[1, v:null, 3, v:null]"))
    assert.equal('{"a": None}', probe.show_map { a = vim.NIL })
  end)

  it("is refused where a list needs a value", function()
    local message = refusal(fuzzy.filter, "a", { "a", vim.NIL, "b" })
    assert.equal("bad argument #2 to 'filter' (items[2]: the list has a hole here, and goes on to index 3)", message)
  end)

  it("empties an optional property", function()
    local index = probe.Index.new()
    index.target = { x = 1, y = 2 }
    index.target = vim.NIL
    assert.is_nil(index.target)
  end)

  it("removes the last element of a list view", function()
    local index = probe.Index.new()
    index.marks = { 1, 2 }
    index.marks[2] = vim.NIL
    assert.same({ 1 }, index.marks:to_table())
  end)
end)

describe("vim.empty_dict() #neovim", function()
  it("is an empty options table", function()
    assert.equal("None 8", probe.show_style(vim.empty_dict()))
  end)
end)
