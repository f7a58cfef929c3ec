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
  func.func @work(%arg0: i32, %arg1: i32, %arg2: memref<8xi32>, %arg3: index) -> (i32, memref<2xi32>) {
    %queue = queue.create last capacity 4 flags <quiet,fair>
    %0 = queue.hash %arg0, %arg1 : i32
    queue.push urgent %queue, %0, %0 : i32, i32
    %1 = queue.window %arg2[%arg3, 2] : (memref<8xi32>) -> memref<2xi32>
    %2 = queue.drain %queue(%arg0) : (i32) -> i32 {
    ^bb0(%arg4: i32, %arg5: i32):
      %4 = hash %arg4, %arg5 : i32
      next %4 : i32
    }
    queue.leave ^bb1(%2 : i32)
  ^bb1(%3: i32):  // pred: ^bb0
    return %3, %1 : i32, memref<2xi32>
  }
}

