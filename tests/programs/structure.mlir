// Its output is that of mlir-runner.
memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %table = memref.get_global @table : memref<2x3xi32>
  %copy = memref.alloc(%c3) : memref<2x?xi32>
  %fixed = memref.cast %copy : memref<2x?xi32> to memref<2x3xi32>
  memref.copy %table, %fixed : memref<2x3xi32> to memref<2x3xi32>
  %column = memref.subview %fixed[0, 2] [2, 1] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[3], offset: 2>>
  %corner = memref.load %column[%c1] : memref<2xi32, strided<[3], offset: 2>>
  vector.print %corner : i32
  %flat = memref.collapse_shape %fixed [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %tall = memref.expand_shape %flat [[0, 1]] output_shape [3, 2] : memref<6xi32> into memref<3x2xi32>
  %turned = memref.transpose %tall (i, j) -> (j, i) : memref<3x2xi32> to memref<2x3xi32, strided<[1, 2]>>
  affine.for %i = -2 to 3 step 2 {
    %x = affine.load %turned[%i mod 2, %i floordiv 3 + 1] : memref<2x3xi32, strided<[1, 2]>>
    vector.print %x : i32
  }
  %total = affine.parallel (%i, %j) = (0, 0) to (2, 3) reduce ("addi") -> i32 {
    %x = affine.load %fixed[%i, %j] : memref<2x3xi32>
    affine.yield %x : i32
  }
  vector.print %total : i32
  %product = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%total) -> i32 {
    %x = memref.load %flat[%i] : memref<6xi32>
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.muli %a, %b : i32
      scf.reduce.return %c : i32
    }
  }
  vector.print %product : i32
  %swapped:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %total, %b = %corner) -> (i32, i32) {
    scf.yield %b, %a : i32, i32
  }
  vector.print %swapped#0 : i32
  %narrow = arith.constant -1 : i32
  cf.switch %narrow : i32, [default: ^done(%total : i32), -1: ^done(%narrow : i32)]
^done(%chosen: i32):
  vector.print %chosen : i32
  memref.dealloc %copy : memref<2x?xi32>
  return
}
