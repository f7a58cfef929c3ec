// Operations that their custom syntax cannot hold exactly, or that MLIR could not read back in it.
func.func @irregular(%a: memref<4x4xf32>, %i: index, %j: index, %t: tensor<4xi32>, %u: tensor<?xi32>, %c: i1) {
  %0 = "arith.addi"(%t, %u) : (tensor<4xi32>, tensor<?xi32>) -> tensor<4xi32>
  %1 = "arith.addi"(%i, %j) <{unheard_of}> : (index, index) -> index
  %2 = affine.load %a[%i - %i, 0] : memref<4x4xf32>
  %3 = "affine.load"(%a, %i, %j) <{map = affine_map<(d0, d1) -> (d1, d0)>}> : (memref<4x4xf32>, index, index) -> f32
  %4:2 = affine.delinearize_index %i into (4) : index, index
  %5 = affine.load %a[%4#0, %4#1] : memref<4x4xf32>
  %6 = memref.load %a[%i, %j] {nontemporal = false} : memref<4x4xf32>
  "cf.assert"(%c) <{msg = "typed" : i8}> : (i1) -> ()
  "transform.print"() : () -> ()
  %zero = arith.constant 0 : index
  scf.forall (%k) = (%zero) to (4) step (1) {
  }
  cf.switch %c : i1, [default: ^bb1(%4#1 : index)]
^bb1(%passed: index):
  return
}
"func.func"() <{arg_attrs = [{}], function_type = (i1) -> (), sym_name = "plain", sym_visibility = "private"}> ({
}) : () -> ()
pdl.pattern : benefit(1) {
  %0 = "pdl.operation"() <{attributeValueNames = [], operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> !pdl.operation
  "other.match"(%0) : (!pdl.operation) -> ()
  rewrite %0 with "native"
}
"func.func"() <{function_type = () -> (), sym_name = "odd", unheard_of}> ({
  func.return
}) : () -> ()
