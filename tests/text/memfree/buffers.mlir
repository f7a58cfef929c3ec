// run: --passes memfree --split-input-file --verify-diagnostics -o /dev/null

func.func @through_views(%i: index) {
  %buffer = memref.alloc() : memref<8xi32> // expected-note {{allocated here}}
  %view = memref.cast %buffer : memref<8xi32> to memref<?xi32>
  memref.dealloc %buffer : memref<8xi32> // expected-note {{freed here}}
  %x = memref.load %view[%i] : memref<?xi32> // expected-warning {{operand #0 may be used after free}}
  return
}

// -----

func.func @later_in_a_loop(%x: i32) {
  %outer = memref.alloc() : memref<i32> // expected-note {{allocated here}}
  affine.for %i = 0 to 4 {
    %fresh = memref.alloc() : memref<i32>
    memref.store %x, %fresh[] : memref<i32>
    memref.dealloc %fresh : memref<i32>
    memref.store %x, %outer[] : memref<i32> // expected-warning {{operand #1}}
    // expected-note @+1 {{freed here}}
    memref.dealloc %outer : memref<i32> // expected-warning {{operand #0}}
  }
  return
}

// -----

// Each iteration frees the last one's buffer, and each arm the one that it does not hand on: all is well.
func.func @handed_on(%c: i1) {
  %first = memref.alloc() : memref<i32>
  %last = affine.for %i = 0 to 4 iter_args(%old = %first) -> memref<i32> {
    %new = memref.alloc() : memref<i32>
    %kept = scf.if %c -> memref<i32> {
      memref.dealloc %old : memref<i32>
      scf.yield %new : memref<i32>
    } else {
      memref.dealloc %new : memref<i32>
      scf.yield %old : memref<i32>
    }
    affine.yield %kept : memref<i32>
  }
  memref.dealloc %last : memref<i32>
  return
}

// -----

func.func private @release(%unused: memref<i32>, %m: memref<i32>) {
  memref.dealloc %m : memref<i32>
  return
}
func.func private @forward(%m: memref<i32>, %other: memref<i32>) {
  call @release(%other, %m) : (memref<i32>, memref<i32>) -> ()
  return
}
func.func @through_calls(%c: i1, %kept: memref<i32>, %a: memref<i32>, %b: memref<i32>) { // expected-note {{allocated here}}
  %either = arith.select %c, %a, %b : memref<i32>
  call @forward(%either, %kept) : (memref<i32>, memref<i32>) -> () // expected-note {{freed here}}
  "unknown.op"(%kept) : (memref<i32>) -> ()
  "unknown.op"(%kept, %b) : (memref<i32>, memref<i32>) -> () // expected-warning {{operand #1}}
  return
}

// -----

module attributes {transform.with_named_sequence} {
  transform.named_sequence private @consume(!transform.any_op {transform.consumed})
  transform.named_sequence @main(%root: !transform.any_op {transform.readonly}) {
    // expected-note @below {{allocated here}}
    %loops = transform.structured.match ops{["scf.for"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-note @below {{freed here}}
    transform.foreach %loops : !transform.any_op {
    ^bb0(%loop: !transform.any_op):
      transform.include @consume failures(propagate) (%loop) : (!transform.any_op) -> ()
    }
    transform.print %loops : !transform.any_op // expected-warning {{operand #0}}
    transform.yield
  }
}

// -----

// Each result is its own operand, and none of the others.
func.func @distinct(%a: memref<i32>, %b: memref<i32>) { // expected-note {{allocated here}}
  %c, %d = memref.distinct_objects %a, %b : memref<i32>, memref<i32>
  memref.dealloc %b : memref<i32> // expected-note {{freed here}}
  %x = memref.load %c[] : memref<i32>
  %y = memref.load %d[] : memref<i32> // expected-warning {{operand #0}}
  return
}
