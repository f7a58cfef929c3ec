func.func @loops(%n: index, %m: index, %x: f32) -> f32 {
  affine.for %i = 0 to 10 {
    affine.for %j = %n to %m step 4 {
    } {note}
    affine.for %j = max affine_map<(d0)[s0] -> (d0, s0)>(%i)[%n] to min affine_map<(d0) -> (d0 + 8, 99)>(%i) {
    }
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to affine_map<()[s0] -> (s0 * 2)>()[%m] {
    }
  }
  %r:2 = affine.for %i = -3 to %n iter_args(%a = %x, %b = %n) -> (f32, index) {
    affine.yield %a, %b : f32, index
  }
  return %r#0 : f32
}
func.func @accesses(%a: memref<8x8xf32>, %z: memref<f32>, %n: index) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %0 = affine.load %a[%j + 1, %i * 2 - %j + symbol(%n)] : memref<8x8xf32>
      affine.store %0, %a[%i floordiv 2, (%i + %j) mod 4] {note} : memref<8x8xf32>
      affine.store %0, %z[] : memref<f32>
      %1 = affine.vector_load %a[%i, 0] : memref<8x8xf32>, vector<4xf32>
      affine.vector_store %1, %a[%j, -%i + 7] : memref<8x8xf32>, vector<4xf32>
      affine.prefetch %a[%i, %j], write, locality<2>, data : memref<8x8xf32>
      %2 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%i)[%n]
      %3 = affine.min affine_map<(d0) -> (d0, 4)>(%2) {note}
      %4 = affine.max affine_map<()[s0] -> (s0, 4)>()[%n]
      %5:2 = affine.delinearize_index %4 into (4, %n) : index, index
      %6 = affine.linearize_index disjoint [%5#0, %5#1] by (4, %n) : index
    }
  }
  return
}
func.func @conditions(%n: index, %x: f32) -> f32 {
  affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%n)[%n] {
    "a.b"() : () -> ()
  } {note}
  %0 = affine.if affine_set<()[s0] : (s0 == 0)>()[%n] -> f32 {
    affine.yield %x : f32
  } else {
    affine.yield %x : f32
  }
  return %0 : f32
}
func.func @parallel(%n: index, %m: index, %x: f32) {
  affine.parallel (%i, %j) = (0, symbol(%n)) to (%n, min(%m + 4, %n, symbol(%m) * 2)) step (1, 2) {
  } {note}
  %0 = affine.parallel (%i) = (max(0, %m)) to (8) reduce ("addf") -> f32 {
    affine.yield %x : f32
  }
  affine.parallel () = () to () {
  }
  return
}
func.func @transfers(%a: memref<64xf32>, %b: memref<64xf32, 1>, %tag: memref<1xi32>, %n: index) {
  affine.dma_start %a[%n + 1], %b[0], %tag[0], %n : memref<64xf32>, memref<64xf32, 1>, memref<1xi32>
  affine.dma_start %a[symbol(%n)], %b[%n], %tag[0], %n, %n, %n : memref<64xf32>, memref<64xf32, 1>, memref<1xi32>
  affine.dma_wait %tag[0], %n : memref<1xi32>
  return
}
