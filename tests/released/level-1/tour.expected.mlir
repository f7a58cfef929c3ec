module {
  func.func private @declared()
  func.func @main(%arg0: memref<4xi32>, %arg1: i32) -> i32 {
    %0 = "tour.twice"(%arg1) ({
    ^bb0(%arg2: i32):
      "tour.yield"(%arg2) : (i32) -> ()
    }) : (i32) -> i32
    "tour.store"(%0, %arg0) <{dry}> : (i32, memref<4xi32>) -> ()
    %1 = "other.op"() ({
    ^bb0(%arg2: i32):
      "tour.yield"(%arg2) : (i32) -> ()
    }) : () -> i8
    "tour.store"(%1, %arg0) {note = "n"} : (i8, memref<4xi32>) -> ()
    "tour.jump"(%arg1)[^bb1] : (i32) -> ()
  ^bb1(%2: i32):  // pred: ^bb0
    "tour.jump"(%2)[^bb2] : (i32) -> ()
  ^bb2(%3: i32):  // pred: ^bb1
    %4 = arith.subi %3, %0 : i32
    return %4 : i32
  }
}

