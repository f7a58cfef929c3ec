#early = loc("early.c":1:2)
"x.top"() ({
^bb0(%a: i32 loc(#late), %b: i32):
  "x.end"() : () -> () loc(callsite(#early at "caller"))
}) : () -> () loc(#late)
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%c: i1 loc(#early)):
  %0 = "x.unwritten"() : () -> i1
  "func.return"() : () -> () loc(fused<affine_map<() -> (1)>>["a", "b":3:4 to :9])
}) : () -> () loc(#last)
#late = loc("late.c":5:6)
#last = loc(unknown)
