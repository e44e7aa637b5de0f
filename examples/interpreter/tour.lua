#!/usr/bin/env lua
-- Uses each Rust function that the interpreter has built in.
print("mean and sum", average(1, 2, 3, 4, 5))

for word in text.words(arg[1] or "crème brûlée") do
  print(word, text.upper(word))
end

print(text.integer("ff", 16), text.integer("many"))
