; ModuleID = '<stdin>'
source_filename = "a \22b\22\\c.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm ".text"
module asm "nop"

%0 = type { i8, %"a b" }
%"a b" = type <{ i16, [2 x ptr] }>
%"7" = type {}
%opaque = type opaque

$first = comdat any

$"second one" = comdat nodeduplicate

@0 = private unnamed_addr constant [4 x i8] c"a\0A\FF\00", align 1
@"0" = internal global %0 { i8 -1, %"a b" <{ i16 2, [2 x ptr] [ptr @0, ptr null] }> }
@first = linkonce_odr hidden global %"7" zeroinitializer, comdat
@second = weak dso_local thread_local(initialexec) local_unnamed_addr addrspace(1) externally_initialized global i1 true, section ".s", partition "p", code_model "large", no_sanitize_address, comdat($"second one"), align 16, !type !0, !type !1 #0
@declared = external thread_local global %opaque
@weak = extern_weak dllimport global i8
@shorts = global [3 x i16] [i16 -1, i16 0, i16 32767]
@mixed = global [3 x i32] [i32 1, i32 undef, i32 poison]
@doubles = global [7 x double] [double 1.500000e+00, double 1.000000e-01, double 0x3FF3C0C9539B8887, double -0.000000e+00, double 1.000000e+300, double 0x7FF8000000000001, double 4.940660e-324]
@floats = global [3 x float] [float 0x3FB99999A0000000, float 0x7FF0000020000000, float 0x36A0000000000000]
@others = global { half, bfloat, x86_fp80, fp128, ppc_fp128 } { half 0xH3E00, bfloat 0xR3F80, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }
@wide = global [2 x i128] [i128 -170141183460469231731687303715884105728, i128 18446744073709551615]
@vectors = global { <2 x i8>, <4 x float> } { <2 x i8> <i8 1, i8 2>, <4 x float> splat (float 1.000000e+00) }
@inner = global ptr getelementptr inbounds nuw inrange(-2, 4) ([3 x i16], ptr @shorts, i64 0, i64 1)
@relative = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr dso_local_equivalent @f to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
@cast = global [3 x ptr] [ptr addrspacecast (ptr addrspace(1) @second to ptr), ptr inttoptr (i64 8 to ptr), ptr no_cfi @f]
@signed = global ptr ptrauth (ptr @f, i32 0, i64 12)
@labels = global [2 x ptr] [ptr blockaddress(@jump, %1), ptr blockaddress(@jump, %named)]

@alias = weak alias i16, getelementptr (i8, ptr @shorts, i64 2)
@plain = alias void (), ptr @f

@chosen = ifunc void (), ptr @resolver

; Function Attrs: nounwind memory(read, argmem: none) alignstack(16) uwtable(sync)
define void @f() unnamed_addr #1 section "t" align 32 gc "shadow-stack" prefix i32 1 prologue i8 -112 !custom !0 {
  ret void
}

define internal ptr @resolver() {
  ret ptr @f
}

define void @jump(ptr %to) {
  indirectbr ptr %to, [label %1, label %named]

1:                                                ; preds = %0
  ret void

named:                                            ; preds = %0
  unreachable
}

; Function Attrs: allocsize(2,3) vscale_range(1,16)
declare !custom !1 fastcc noundef range(i32 -1, 4) i32 @attributes(ptr noalias byval(%0) align 8 captures(none) dereferenceable(19) initializes((0, 4), (8, 12)), float nofpclass(nan inf), i64 "key"="value", i64) #2

declare cc177 target("spirv.Image", void, 1, 0) @1(<vscale x 2 x i64>, ...)

attributes #0 = { "bss-section"="b" }
attributes #1 = { nounwind memory(read, argmem: none) alignstack=16 uwtable(sync) "a" "a-b"="c" }
attributes #2 = { allocsize(2,3) vscale_range(1,16) }

!named = !{!0, !2, !DIExpression()}
!\31odd\20name = !{}

!0 = !{i64 0, !"text\00"}
!1 = !{i64 8, ptr @shorts}
!2 = distinct !{!2, null}
