// The softmax of each row of scores plus biases, with a nest for each step.
!matrix = memref<4096x4096xf32>
!column = memref<4096xf32>

func.func @kernel(%scores: !matrix, %biases: !matrix, %out: !matrix) {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %biased = memref.alloc() : !matrix
  %powers = memref.alloc() : !matrix
  %peaks = memref.alloc() : !column
  %sums = memref.alloc() : !column
  affine.for %i = 0 to 4096 {
    affine.for %j = 0 to 4096 {
      %x = affine.load %scores[%i, %j] : !matrix
      %b = affine.load %biases[%i, %j] : !matrix
      %y = arith.addf %x, %b : f32
      affine.store %y, %biased[%i, %j] : !matrix
    }
  }
  affine.for %i = 0 to 4096 {
    affine.store %lowest, %peaks[%i] : !column
  }
  affine.for %i = 0 to 4096 {
    affine.for %j = 0 to 4096 {
      %x = affine.load %biased[%i, %j] : !matrix
      %peak = affine.load %peaks[%i] : !column
      %higher = arith.maxnumf %peak, %x : f32
      affine.store %higher, %peaks[%i] : !column
    }
  }
  affine.for %i = 0 to 4096 {
    affine.for %j = 0 to 4096 {
      %x = affine.load %biased[%i, %j] : !matrix
      %peak = affine.load %peaks[%i] : !column
      %lowered = arith.subf %x, %peak : f32
      %power = math.exp %lowered : f32
      affine.store %power, %powers[%i, %j] : !matrix
    }
  }
  affine.for %i = 0 to 4096 {
    affine.store %zero, %sums[%i] : !column
  }
  affine.for %i = 0 to 4096 {
    affine.for %j = 0 to 4096 {
      %power = affine.load %powers[%i, %j] : !matrix
      %sum = affine.load %sums[%i] : !column
      %more = arith.addf %sum, %power : f32
      affine.store %more, %sums[%i] : !column
    }
  }
  affine.for %i = 0 to 4096 {
    affine.for %j = 0 to 4096 {
      %power = affine.load %powers[%i, %j] : !matrix
      %sum = affine.load %sums[%i] : !column
      %share = arith.divf %power, %sum : f32
      affine.store %share, %out[%i, %j] : !matrix
    }
  }
  memref.dealloc %biased : !matrix
  memref.dealloc %powers : !matrix
  memref.dealloc %peaks : !column
  memref.dealloc %sums : !column
  return
}
