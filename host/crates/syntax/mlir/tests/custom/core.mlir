module @outer attributes {a.note} {
  memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 16 : i64}
  memref.global @scratch : memref<4xf32> = uninitialized
  memref.global "private" @elsewhere : memref<f32>
  func.func private @declared(i32 {a.x}, f32) -> (i32 {a.y}) attributes {no_inline, note}
  func.func nested @higher() -> ((i32) -> i32)
  func.func @"odd name"(%a: i32 {a.x = 1 : i8}, %x: f32) -> (i32, f32) {
    %0 = call @declared(%a, %x) {note} : (i32, f32) -> i32
    %f = constant @declared : (i32, f32) -> i32
    %1 = call_indirect %f(%0, %x) : (i32, f32) -> i32
    %2 = builtin.unrealized_conversion_cast %1 : i32 to f32
    return %1, %2 : i32, f32
  }
  func.func @arithmetic(%a: i32, %x: f32, %v: vector<4xf32>, %c: i1) {
    %0 = arith.constant -7 : i32
    %1 = arith.constant 4 : index
    %2 = arith.constant 4 : index
    %3 = arith.constant true
    %4 = arith.constant {note} 1.5 : f32
    %5 = arith.constant dense<1> : vector<2xi8>
    %w = arith.constant 36893488147419103232 : i128
    %6 = arith.addi %a, %0 overflow<nuw, nsw> : i32
    %7 = arith.mulf %x, %x fastmath<ninf, nnan> {note} : f32
    %8 = arith.cmpf olt, %v, %v fastmath<fast> : vector<4xf32>
    %9 = arith.select %8, %v, %v : vector<4xi1>, vector<4xf32>
    %10 = arith.select %c, %v, %v : vector<4xf32>
    %11:2 = arith.addui_extended %a, %a : i32, i1
    %12 = arith.truncf %x downward : f32 to f16
    %13 = arith.divsi %a, %a exact : i32
    %14 = math.fma %x, %x, %x fastmath<contract> : f32
    %15 = vector.vscale
    %16 = arith.muli %15, %1 : index
    %17 = llvm.mlir.undef : f32
    %18 = ub.poison : i32
    %19 = index.constant 3
    %20 = index.cmp sle(%19, %16)
    %21 = index.bool.constant false
    %22 = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
    %23 = complex.abs %22 : complex<f32>
    vector.print %x : f32 punctuation <comma>
    vector.print str "done"
    return
  }
  func.func @branches(%a: i32, %c: i1) {
    cf.assert %c, "must hold"
    cf.cond_br %c weights([1, 3]), ^bb1(%a : i32), ^bb2
  ^bb1(%b: i32):
    cf.switch %b : i32, [
      default: ^bb2,
      4: ^bb1(%a : i32),
      -1: ^bb2
    ]
  ^bb2:
    cf.switch %a : i32, [
      default: ^bb1(%a : i32)
    ]
  }
  func.func @buffers(%n: index, %x: f32, %tag: memref<1xi32>) {
    %0 = memref.alloc(%n) {alignment = 8 : i64} : memref<?x8xf32>
    %1 = memref.alloca()[%n] : memref<4xf32, strided<[1], offset: ?>>
    %2 = memref.subview %0[%n, 0] [1, 4] [1, 2] : memref<?x8xf32> to memref<4xf32, strided<[2], offset: ?>>
    %3 = memref.transpose %0 (i, j) -> (j, i) : memref<?x8xf32> to memref<8x?xf32, strided<[1, 8]>>
    %4 = memref.collapse_shape %0 [[0, 1]] : memref<?x8xf32> into memref<?xf32>
    %5 = memref.reinterpret_cast %4 to offset: [0], sizes: [%n], strides: [1] : memref<?xf32> to memref<?xf32>
    %6:6 = memref.extract_strided_metadata %0 : memref<?x8xf32> -> memref<f32>, index, index, index, index, index
    %7 = memref.atomic_rmw addf %x, %4[%n] : (f32, memref<?xf32>) -> f32
    %8 = memref.generic_atomic_rmw %4[%n] : memref<?xf32> {
    ^bb0(%old: f32):
      memref.atomic_yield %old : f32
    }
    %9 = memref.alloca_scope -> f32 {
      memref.alloca_scope.return %x : f32
    }
    memref.alloca_scope {
    }
    %10 = memref.get_global @table : memref<2xi32>
    %11 = memref.assume_alignment %4, 16 : memref<?xf32>
    %12:2 = memref.distinct_objects %4, %10 : memref<?xf32>, memref<2xi32>
    memref.store %x, %4[%n] {nontemporal = true} : memref<?xf32>
    memref.prefetch %4[%n], read, locality<1>, instr : memref<?xf32>
    memref.dma_start %4[%n], %5[%n], %n, %tag[%n], %n, %n : memref<?xf32>, memref<?xf32>, memref<1xi32>
    memref.dma_wait %tag[%n], %n : memref<1xi32>
    memref.dealloc %0 : memref<?x8xf32>
    return
  }
}
