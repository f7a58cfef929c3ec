ml_program.global private mutable @count(dense<0> : tensor<i32>) : tensor<i32>
ml_program.global public @weights(#ml_program.extern<tensor<4xf32>>) : tensor<4xf32>
ml_program.global private mutable @later : tensor<?xf32>
ml_program.func private @elsewhere(i32) -> i32
ml_program.func @bump() -> tensor<i32> {
  %0 = ml_program.global_load @count : tensor<i32>
  %1 = ml_program.global_load_const @weights : tensor<4xf32>
  ml_program.global_store @count = %0 : tensor<i32>
  ml_program.return %0 : tensor<i32>
}
ml_program.subgraph @graph() {
  %0 = ml_program.token
  %1, %2 = ml_program.global_load_graph @count ordering(%0 -> !ml_program.token) : tensor<i32>
  %3 = ml_program.global_store_graph @count = %1 ordering(() -> !ml_program.token) : tensor<i32>
  %4 = ml_program.global_store_graph @count = %1 ordering(%2, %3 -> !ml_program.token) : tensor<i32>
  ml_program.output
}
