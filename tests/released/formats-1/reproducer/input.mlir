func.func @work(%a: i32, %b: i32, %m: memref<8xi32>, %i: index) -> (i32, memref<2xi32>) {
  %q = queue.create last capacity 4 flags <quiet,fair>
  %h = queue.hash %a, %b : i32
  %same = queue.hash %b, %a : i32
  %unused = arith.mix %a, %a : i32
  queue.push urgent %q, %h, %same : i32, i32
  %w = queue.window %m[%i, 2] : (memref<8xi32>) -> memref<2xi32>
  %sum = queue.drain %q(%a) : (i32) -> i32 {
  ^bb0(%item: i32, %total: i32):
    %more = hash %item, %total : i32
    next %more : i32
  }
  queue.leave ^end(%sum : i32)
^end(%r: i32):
  return %r, %w : i32, memref<2xi32>
}
