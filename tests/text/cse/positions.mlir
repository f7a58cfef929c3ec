// run: --passes cse

#id = affine_map<(d0) -> (d0)>

// Equal indices of one operation merge, and then so do the two operations. The third is unused.
func.func @equal(%t: tensor<4xindex>) -> (tensor<4xindex>, tensor<4xindex>) {
  %a = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%t : tensor<4xindex>) {
  ^body(%x: index):
    %i = linalg.index 0 : index
    %j = linalg.index 0 : index
    %s = arith.addi %i, %j : index
    linalg.yield %s : index
  } -> tensor<4xindex>
  %b = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%t : tensor<4xindex>) {
  ^body(%x: index):
    %i = linalg.index 0 : index
    %s = arith.addi %i, %i : index
    linalg.yield %s : index
  } -> tensor<4xindex>
  %c = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%t : tensor<4xindex>) {
  ^body(%x: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  } -> tensor<4xindex>
  return %a, %b : tensor<4xindex>, tensor<4xindex>
}

// The inner index is not the outer one, and neither is what is computed from it.
func.func @nested(%m: memref<4xindex>, %n: memref<4xindex>) {
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%m : memref<4xindex>) {
  ^outer(%x: index):
    %i = linalg.index 0 : index
    %a = arith.addi %i, %i : index
    linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%n : memref<4xindex>) {
    ^inner(%y: index):
      %j = linalg.index 0 : index
      %b = arith.addi %j, %j : index
      linalg.yield %b : index
    }
    linalg.yield %a : index
  }
  return
}
