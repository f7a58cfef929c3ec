#a = affine_map<(m,n,k)->(k,m)>
#b = affine_map<(m,n,k)->(k,n)>
#c = affine_map<(m,n,k)->(m,n)>
func.func @v(%m: memref<4x4xf32>, %mv: memref<4x4xvector<2xf32>>, %t: tensor<4x4xf32>, %i: index, %p: f32, %v: vector<4xf32>, %k: vector<4xi1>, %w: vector<4x4xf32>, %pv: vector<2xf32>) {
  %0 = vector.transfer_read %m[%i, %i], %p, %k {in_bounds = [false], z} : memref<4x4xf32>, vector<4xf32>
  %1 = vector.transfer_read %mv[%i, %i], %pv {in_bounds = [true]} : memref<4x4xvector<2xf32>>, vector<3x2xf32>
  %2 = vector.transfer_write %v, %t[%i, %i], %k {permutation_map = affine_map<(a,b)->(a)>} : vector<4xf32>, tensor<4x4xf32>
  %3 = vector.outerproduct %v, %v : vector<4xf32>, vector<4xf32>
  %4 = vector.outerproduct %v, %v, %w {z} : vector<4xf32>, vector<4xf32>
  %41 = vector.outerproduct %v, %p {kind = #vector.kind<mul>} : vector<4xf32>, f32
  %5 = vector.contract {indexing_maps = [#a,#b,#c], iterator_types = ["parallel","parallel","reduction"], y} %w, %w, %w {z} : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
  %6 = vector.mask %k, %v { vector.transfer_read %m[%i, %i], %p : memref<4x4xf32>, vector<4xf32> } {z} : vector<4xi1> -> vector<4xf32>
  vector.mask %k { vector.transfer_write %v, %m[%i, %i] : vector<4xf32>, memref<4x4xf32> } : vector<4xi1>
  vector.mask %k { } : vector<4xi1>
  %7 = vector.mask %k { vector.yield %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %9 = bufferization.alloc_tensor(%i) size_hint=%i {z} : tensor<?xf32>
  %10 = bufferization.alloc_tensor() copy(%t) : tensor<4x4xf32>
  return
}
