// The regions that MLIR builds. The last is not the one that its name implies, so it stays in generic form.
"func.func"() <{function_type = (memref<2x2xi8>, i32, memref<2x2xi32>, f64, memref<2x2xf32>, memref<2x2xcomplex<f64>>, memref<2x2xi1>) -> (), sym_name = "regions"}> ({
^bb0(%arg0: memref<2x2xi8>, %arg1: i32, %arg2: memref<2x2xi32>, %arg3: f64, %arg4: memref<2x2xf32>, %arg5: memref<2x2xcomplex<f64>>, %arg6: memref<2x2xi1>):
  "linalg.quantized_matmul"(%arg0, %arg0, %arg1, %arg1, %arg2) <{operandSegmentSizes = array<i32: 4, 1>}> ({
  ^bb0(%arg24: i8, %arg25: i8, %arg26: i32, %arg27: i32, %arg28: i32):
    %39 = "arith.extsi"(%arg24) : (i8) -> i32
    %40 = "arith.subi"(%39, %arg26) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %41 = "arith.extsi"(%arg25) : (i8) -> i32
    %42 = "arith.subi"(%41, %arg27) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %43 = "arith.muli"(%40, %42) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %44 = "arith.addi"(%arg28, %43) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    "linalg.yield"(%44) : (i32) -> ()
  }) : (memref<2x2xi8>, memref<2x2xi8>, i32, i32, memref<2x2xi32>) -> ()
  "linalg.matmul"(%arg0, %arg0, %arg4) <{cast = #linalg.type_fn<cast_unsigned>, indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%arg21: i8, %arg22: i8, %arg23: f32):
    %35 = "arith.uitofp"(%arg21) : (i8) -> f32
    %36 = "arith.uitofp"(%arg22) : (i8) -> f32
    %37 = "arith.mulf"(%35, %36) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    %38 = "arith.addf"(%arg23, %37) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    "linalg.yield"(%38) : (f32) -> ()
  }) : (memref<2x2xi8>, memref<2x2xi8>, memref<2x2xf32>) -> ()
  "linalg.copy"(%arg4, %arg5) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%arg19: f32, %arg20: complex<f64>):
    %32 = "arith.extf"(%arg19) : (f32) -> f64
    %33 = "arith.constant"() <{value = 0.000000e+00 : f64}> : () -> f64
    %34 = "complex.create"(%32, %33) : (f64, f64) -> complex<f64>
    "linalg.yield"(%34) : (complex<f64>) -> ()
  }) : (memref<2x2xf32>, memref<2x2xcomplex<f64>>) -> ()
  "linalg.reciprocal"(%arg4, %arg4) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%arg17: f32, %arg18: f32):
    %30 = "arith.constant"() <{value = 1.000000e+00 : f32}> : () -> f32
    %31 = "arith.divf"(%30, %arg17) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    "linalg.yield"(%31) : (f32) -> ()
  }) : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  "linalg.add"(%arg6, %arg6, %arg6) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%arg14: i1, %arg15: i1, %arg16: i1):
    %29 = "arith.ori"(%arg14, %arg15) : (i1, i1) -> i1
    "linalg.yield"(%29) : (i1) -> ()
  }) : (memref<2x2xi1>, memref<2x2xi1>, memref<2x2xi1>) -> ()
  "linalg.fill_rng_2d"(%arg3, %arg3, %arg1, %arg4) <{operandSegmentSizes = array<i32: 3, 1>}> ({
  ^bb0(%arg10: f64, %arg11: f64, %arg12: i32, %arg13: f32):
    %1 = "arith.constant"() <{value = 2147483647 : i64}> : () -> i64
    %2 = "arith.sitofp"(%1) : (i64) -> f64
    %3 = "linalg.index"() <{dim = 1 : i64}> : () -> index
    %4 = "arith.index_cast"(%3) : (index) -> i32
    %5 = "linalg.index"() <{dim = 0 : i64}> : () -> index
    %6 = "arith.index_cast"(%5) : (index) -> i32
    %7 = "arith.addi"(%6, %arg12) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %8 = "arith.constant"() <{value = 1103515245 : i64}> : () -> i64
    %9 = "arith.trunci"(%8) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i32
    %10 = "arith.muli"(%7, %9) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %11 = "arith.constant"() <{value = 12345 : i64}> : () -> i64
    %12 = "arith.trunci"(%11) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i32
    %13 = "arith.addi"(%10, %12) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %14 = "arith.addi"(%4, %13) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %15 = "arith.constant"() <{value = 1103515245 : i64}> : () -> i64
    %16 = "arith.trunci"(%15) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i32
    %17 = "arith.muli"(%14, %16) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %18 = "arith.constant"() <{value = 12345 : i64}> : () -> i64
    %19 = "arith.trunci"(%18) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i32
    %20 = "arith.addi"(%17, %19) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %21 = "arith.sitofp"(%20) : (i32) -> f64
    %22 = "arith.addf"(%2, %21) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
    %23 = "arith.subf"(%arg11, %arg10) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
    %24 = "arith.constant"() <{value = 2.3283063999999999E-10 : f64}> : () -> f64
    %25 = "arith.mulf"(%23, %24) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
    %26 = "arith.mulf"(%22, %25) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
    %27 = "arith.addf"(%26, %arg10) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
    %28 = "arith.truncf"(%27) : (f64) -> f32
    "linalg.yield"(%28) : (f32) -> ()
  }) : (f64, f64, i32, memref<2x2xf32>) -> ()
  "linalg.max"(%arg2, %arg2, %arg2) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%arg7: i32, %arg8: i32, %arg9: i32):
    %0 = "arith.maxui"(%arg7, %arg8) : (i32, i32) -> i32
    "linalg.yield"(%0) : (i32) -> ()
  }) : (memref<2x2xi32>, memref<2x2xi32>, memref<2x2xi32>) -> ()
  "func.return"() : () -> ()
}) : () -> ()
