tosa.variable @x = dense<1.0> : tensor<2xf32>
tosa.variable @y : tensor<2x?xf32>
func.func @t(%t: tensor<4xf32>, %c: tensor<i1>) {
  %0 = tosa.maximum %t, %t {nan_mode = IGNORE, z = unit, a = 1} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = tosa.maximum %t, %t : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %2 = "tosa.const"() <{values = dense<1.0> : tensor<4xf32>}> : () -> tensor<4xf32>
  %3 = tosa.cond_if %c : tensor<i1> -> tensor<4xf32> { tosa.yield %t : tensor<4xf32> } else { tosa.yield %t : tensor<4xf32> } {z}
  %4 = tosa.cond_if %c (%a = %t) : tensor<i1> (tensor<4xf32>) -> tensor<4xf32> { ^a(%x: tensor<4xf32>): tosa.yield %x : tensor<4xf32> } else { ^a(%x: tensor<4xf32>): tosa.yield %x : tensor<4xf32> }
  %5 = tosa.while_loop (%a = %t) : (tensor<4xf32>) -> tensor<4xf32> { tosa.yield %c : tensor<i1> } do { ^a(%x: tensor<4xf32>): tosa.yield %x : tensor<4xf32> } attributes {z}
  return
}
