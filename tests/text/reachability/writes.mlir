// run: --passes reachability --split-input-file

// Two nests overwrite all that the first wrote, so it goes with what fed it.
func.func @overwritten(%out: memref<8xi32>) {
  %t = memref.alloc() : memref<8xi32>
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 8 {
    affine.store %zero, %t[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %a = affine.load %t[%i] : memref<8xi32>
    affine.store %a, %out[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 step 2 {
    affine.store %zero, %out[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 4 {
    affine.store %zero, %out[%i * 2 + 1] : memref<8xi32>
  }
  return
}

// -----

// The last element is not overwritten.
func.func @partly(%out: memref<8xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 8 {
    affine.store %zero, %out[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 7 {
    affine.store %zero, %out[%i] : memref<8xi32>
  }
  return
}

// -----

// The other argument may be the same buffer, and is read in between.
func.func @aliased(%in: memref<8xi32>, %out: memref<8xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 8 {
    affine.store %zero, %out[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %a = affine.load %in[%i] : memref<8xi32>
    affine.store %a, %out[%i] : memref<8xi32>
  }
  return
}

// -----

// The upper half dies unread.
func.func @dies(%out: memref<8xi32>) {
  %t = memref.alloc() : memref<8xi32>
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 4 {
    affine.store %zero, %t[%i] : memref<8xi32>
  }
  affine.for %i = 4 to 8 {
    affine.store %zero, %t[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 4 {
    %a = affine.load %t[%i] : memref<8xi32>
    affine.store %a, %out[%i] : memref<8xi32>
  }
  return
}

// -----

// The next iteration reads the store before it is overwritten.
func.func @carried(%out: memref<8xi32>) {
  %t = memref.alloc() : memref<8xi32>
  %zero = arith.constant 0 : i32
  affine.store %zero, %t[0] : memref<8xi32>
  affine.for %i = 0 to 7 {
    %a = affine.load %t[%i] : memref<8xi32>
    affine.store %a, %out[%i] : memref<8xi32>
    affine.store %zero, %t[%i + 1] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    affine.store %zero, %t[%i] : memref<8xi32>
  }
  return
}

// -----

// The same holds for single stores, where the subscripts are the same values.
func.func @single(%out: memref<8xi32>, %i: index, %j: index, %a: i32, %b: i32) {
  memref.store %a, %out[%i] : memref<8xi32>
  memref.store %a, %out[%j] : memref<8xi32>
  memref.store %b, %out[%i] : memref<8xi32>
  return
}
