// Scales an image, blurs it along and across its rows, and adds a second image.
!image = memref<4096x4096xf32>

func.func @kernel(%in: !image, %extra: !image, %out: !image) {
  %third = arith.constant 0.33333334 : f32
  %scaled = memref.alloc() : !image
  %along = memref.alloc() : !image
  %across = memref.alloc() : !image
  affine.for %i = 0 to 4096 {
    affine.for %j = 0 to 4096 {
      %x = affine.load %in[%i, %j] : !image
      %y = arith.mulf %x, %third : f32
      affine.store %y, %scaled[%i, %j] : !image
    }
  }
  affine.for %i = 0 to 4096 {
    affine.for %j = 1 to 4095 {
      %a = affine.load %scaled[%i, %j - 1] : !image
      %b = affine.load %scaled[%i, %j] : !image
      %c = affine.load %scaled[%i, %j + 1] : !image
      %ab = arith.addf %a, %b : f32
      %abc = arith.addf %ab, %c : f32
      affine.store %abc, %along[%i, %j] : !image
    }
  }
  affine.for %i = 1 to 4095 {
    affine.for %j = 1 to 4095 {
      %a = affine.load %along[%i - 1, %j] : !image
      %b = affine.load %along[%i, %j] : !image
      %c = affine.load %along[%i + 1, %j] : !image
      %ab = arith.addf %a, %b : f32
      %abc = arith.addf %ab, %c : f32
      affine.store %abc, %across[%i, %j] : !image
    }
  }
  affine.for %i = 1 to 4095 {
    affine.for %j = 1 to 4095 {
      %x = affine.load %across[%i, %j] : !image
      %e = affine.load %extra[%i, %j] : !image
      %y = arith.addf %x, %e : f32
      affine.store %y, %out[%i, %j] : !image
    }
  }
  memref.dealloc %scaled : !image
  memref.dealloc %along : !image
  memref.dealloc %across : !image
  return
}
