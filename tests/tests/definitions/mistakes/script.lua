-- The language server must report just what each line's comment names.

average("one") --> param-type-mismatch
parse() --> missing-parameter
parse("1", 10, 2) --> redundant-parameter
print(Point.new(1).z) --> undefined-field
print((Point.ORIGIN + Point.ORIGIN).z) --> undefined-field
leader(Point.ORIGIN) --> param-type-mismatch
print((1 / Grid.new({}, {})).z) --> undefined-field
geo.units.yards(1) --> undefined-field
paint({ kind = "everywhere" }, { team = "green" }, 10, 1) --> assign-type-mismatch
paint({ kind = "everywhere" }, {}, 10, 1) --> missing-fields

function soldier:rest()
  print(self.helth) --> undefined-field
  self:damage("much") --> param-type-mismatch
  self.position.x = "left" --> assign-type-mismatch
  print(self.path:remove().z) --> undefined-field
  print(self.style.tema) --> undefined-field
  self.style.team = "green" --> assign-type-mismatch
  print(self.path[1].z) --> undefined-field
end
