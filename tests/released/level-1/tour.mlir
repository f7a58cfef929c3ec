func.func private @declared()
func.func @main(%m: memref<4xi32>, %x: i32) -> i32 {
  %v = "tour.view"(%m) : (memref<4xi32>) -> memref<4xi32>
  "tour.store"(%x, %v) {note = "n"} : (i32, memref<4xi32>) -> () loc("a.c":3:4)
  %r = "tour.twice"(%x) ({
  ^bb0(%a: i32):
    "tour.yield"(%a) : (i32) -> ()
  }) : (i32) -> i32
  "tour.jump"(%r)[^next] : (i32) -> ()
^next(%y: i32):
  %z = arith.subi %y, %r : i32
  return %z : i32
}
