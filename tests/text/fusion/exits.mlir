// run: --passes fusion

func.func private @exit_if_bad(index)

// Stays: the first nest may end the program before the second divides by zero.
func.func @division(%x: i32) -> i32 {
  %t = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {
    func.call @exit_if_bad(%i) : (index) -> ()
    affine.store %x, %t[%i] : memref<8xi32>
  }
  %r = affine.for %i = 0 to 8 iter_args(%s = %x) -> i32 {
    %a = affine.load %t[%i] : memref<8xi32>
    %q = arith.divsi %s, %a : i32
    affine.yield %q : i32
  }
  return %r : i32
}

// Stays: the same for a subscript that may be out of bounds.
func.func @subscript(%x: i32, %n: index, %ok: i1) -> i32 {
  %t = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xi32>
  }
  %first = affine.load %t[0] : memref<8xi32>
  %u = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {
    cf.assert %ok, "out of range"
    affine.store %first, %u[%i] : memref<8xi32>
  }
  %r = affine.for %i = 0 to 8 iter_args(%s = %x) -> i32 {
    %a = affine.load %u[%i] : memref<8xi32>
    %b = affine.load %t[symbol(%n)] : memref<8xi32>
    %c = arith.addi %a, %b : i32
    affine.yield %c : i32
  }
  return %r : i32
}

// Nothing in the second nest can go wrong.
func.func @harmless(%x: i32) -> i32 {
  %t = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {
    func.call @exit_if_bad(%i) : (index) -> ()
    affine.store %x, %t[%i] : memref<8xi32>
  }
  %r = affine.for %i = 0 to 8 iter_args(%s = %x) -> i32 {
    %a = affine.load %t[%i] : memref<8xi32>
    %q = arith.addi %s, %a : i32
    affine.yield %q : i32
  }
  return %r : i32
}

// Stays: the second nest may hang in a loop of branches, and all of the first must be seen by then.
func.func @hang(%x: i32, %c: i1, %out: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    affine.store %x, %out[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %a = affine.load %out[%i] : memref<8xi32>
    scf.execute_region {
      cf.br ^again
    ^again:
      cf.cond_br %c, ^again, ^done
    ^done:
      scf.yield
    }
  }
  return
}
