// run: --passes reachability --split-input-file --stats

// A carried value that only feeds itself goes from all its ends, and then an empty loop goes too.
func.func @carried(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %dead, %live = scf.for %i = %c0 to %n step %c1 iter_args(%d = %x, %l = %x) -> (i32, i32) {
    %nd = arith.muli %d, %l : i32
    %nl = arith.addi %l, %x : i32
    scf.yield %nd, %nl : i32, i32
  }
  %unused = scf.for %i = %c0 to %n step %c1 iter_args(%u = %dead) -> i32 {
    scf.yield %u : i32
  }
  return %live : i32
}

// -----

// Loops that may never end stay, without their dead values. Unreachable blocks go.
func.func @endless(%c: i1, %k: i32) {
  %r = scf.while (%a = %k) : (i32) -> i32 {
    scf.condition(%c) %a : i32
  } do {
  ^bb0(%b: i32):
    scf.yield %b : i32
  }
  cf.br ^loop(%r : i32)
^loop(%v: i32):
  %w = arith.addi %v, %v : i32
  cf.switch %k : i32, [default: ^exit, 1: ^loop(%w : i32), 2: ^loop(%v : i32)]
^orphan:
  cf.br ^loop(%k : i32)
^exit:
  return
}

// -----

// A branch whose choice makes no difference goes, with its arms.
func.func @diamond(%x: i32) -> i32 {
  %c = arith.cmpi eq, %x, %x : i32
  cf.cond_br %c, ^left, ^join(%x : i32)
^left:
  %y = arith.addi %x, %x : i32
  cf.br ^join(%y : i32)
^join(%unused: i32):
  return %x : i32
}

// -----

// A buffer that is never read goes with its writes. One that is read, or escapes, keeps them.
func.func private @opaque(memref<4xi32>)
func.func @buffers(%i: index, %x: i32) -> i32 {
  %written = memref.alloc() : memref<4xi32>
  %read = memref.alloc() : memref<4xi32>
  %given = memref.alloc() : memref<4xi32>
  %view = memref.cast %written : memref<4xi32> to memref<?xi32>
  memref.store %x, %view[%i] : memref<?xi32>
  memref.store %x, %read[%i] : memref<4xi32>
  memref.store %x, %given[%i] : memref<4xi32>
  memref.copy %read, %written : memref<4xi32> to memref<4xi32>
  call @opaque(%given) : (memref<4xi32>) -> ()
  %y = memref.load %read[%i] : memref<4xi32>
  memref.dealloc %written : memref<4xi32>
  memref.dealloc %read : memref<4xi32>
  return %y : i32
}
