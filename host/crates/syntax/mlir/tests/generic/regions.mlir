"builtin.module"() <{sym_name = "outer"}> ({
  "x.use"(%later#1, %single) : (f32, i8) -> ()
  %later:2, %single = "x.define"() : () -> (i32, f32, i8)
  "func.func"() <{function_type = (i32) -> (), sym_name = "first"}> ({
  ^entry(%a: i32):
    "x.branch"(%a)[^join, ^join, ^loop] : (i32) -> ()
  ^loop:  // A comment with a } and a " in it.
    %text = "x.text"() {value = "}"} : () -> i1
    "x.branch"()[^loop, ^join] : () -> ()
  ^join(%b: f32, %c: f32):
    "x.regions"() ({}, {^empty:}, {
    ^entry(%same: i1):
      %0 = "x.make"(%b, %same) : (f32, i1) -> (() -> ())
    }, {
      %same = "x.make"() : () -> i1
    }) : () -> ()
    "func.return"() : () -> ()
  ^unreached:
    "x.branch"()[^end] : () -> ()
  ^end:
    "func.return"() : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "func.func"() ({
    ^bb0(%a_name_that_is_long_1: i1, %a_name_that_is_long_2: i8):
      "func.return"(%a_name_that_is_long_2) : (i8) -> ()
    }) {function_type = (i1, i8) -> i8, sym_name = "second", note} : () -> ()
  }) : () -> ()
}) : () -> ()
