!t = tensor<4x4xf32>
!v = tensor<4xf32>
!b = tensor<4x4x4xf32>
!m = memref<4x4xf32>
#a = affine_map<(m,n,k)->(k,m)>
#b = affine_map<(m,n,k)->(k,n)>
#c = affine_map<(m,n,k)->(m,n)>
#i = affine_map<(m,n)->(m,n)>
func.func @f(%t: !t, %v: !v, %b: !b, %m: !m, %c: tensor<1x4x4x1xf32>, %k: tensor<1x1x1x1xf32>, %i: tensor<4x4xi1>) {
  %0 = linalg.matmul {z} ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %1 = linalg.matmul indexing_maps = [#a,#b,#c] {cast = #linalg.type_fn<cast_unsigned>} ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %2 = linalg.batch_matmul ins(%b, %b : !b, !b) outs(%b : !b) -> !b
  %3 = linalg.batch_reduce_matmul ins(%b, %b : !b, !b) outs(%t : !t) -> !t
  %4 = linalg.contract indexing_maps = [#a,#b,#c] {z} ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %5 = linalg.elementwise kind=#linalg.elementwise_kind<add> {z} ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %6 = linalg.elementwise kind=#linalg.elementwise_kind<exp> indexing_maps = [affine_map<(m,n)->(n)>, #i] ins(%v : !v) outs(%t : !t) -> !t
  linalg.copy <{cast = #linalg.type_fn<cast_signed>}> ins(%m : !m) outs(%m : !m)
  %7 = linalg.conv_2d_nhwc_hwcf ins(%c, %k : tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>) outs(%c : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  %8 = linalg.map { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%t, %t : !t, !t) outs(%t : !t) {z}
  %81 = linalg.map { arith.addf } ins(%t, %t : !t, !t) outs(%t : !t)
  %82 = linalg.map { math.exp } ins(%t : !t) outs(%t : !t)
  %83 = linalg.map ins(%t : !t) outs(%t : !t) (%x: f32, %o: f32) { %r = arith.addf %x, %o : f32
   linalg.yield %r : f32 }
  %9 = linalg.map outs(%t : !t) {z} (%o: f32) { %r = arith.constant 0.0 : f32
   linalg.yield %r {y} : f32 }
  %10 = linalg.reduce { arith.addf } ins(%t : !t) outs(%v : !v) dimensions = [1] {z}
  %11:2 = linalg.reduce ins(%t, %t : !t, !t) outs(%v, %v : !v, !v) dimensions = [1] {z} (%x: f32, %y: f32, %o: f32, %p: f32) { linalg.yield %x, %y : f32, f32 }
  %12 = linalg.transpose ins(%t : !t) outs(%t : !t) permutation = [1, 0] {z}
  linalg.transpose ins(%m : !m) outs(%m : !m) permutation = [1, 0]
  %13 = linalg.broadcast ins(%v : !v) outs(%t : !t) dimensions = [1]
  %14:2 = linalg.generic {indexing_maps = [#i,#i], doc = "a", iterator_types = ["parallel", "parallel"], w} outs(%t, %t : !t, !t) attrs = {z} { ^a(%x: f32, %y: f32): linalg.yield %x, %x : f32, f32 } -> (!t, !t)
  %15 = linalg.select ins(%i, %t, %t : tensor<4x4xi1>, !t, !t) outs(%t : !t) -> !t
  return
}
