; Its output is that of lli.
%pair = type { i8, i64 }
@integers = private constant [41 x i8] c"%5d|%-4u|%#x|%03hhd|%+ld|%.2s|%c|%%|%#o\0A\00"
@floats = private constant [31 x i8] c"%f|%10.3e|%g|%g|%#G|%.0f|%08g\0A\00"
@three = private constant [10 x i8] c"%d %d %d\0A\00"
@word = private constant [6 x i8] c"words\00"
@pair = global %pair { i8 1, i64 2 }
@second = global ptr getelementptr (%pair, ptr @pair, i32 0, i32 1)

declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare ptr @strdup(ptr)
declare ptr @strchr(ptr, i32)
declare void @free(ptr)

define void @spoil(ptr byval(%pair) %copy) {
  store i8 9, ptr %copy
  ret void
}

define i32 @main() {
  call i32 (ptr, ...) @printf(ptr @integers, i32 -42, i32 7, i32 255, i32 511, i64 5, ptr @word, i32 65, i32 8)
  call i32 (ptr, ...) @printf(ptr @floats, double 0.1, double -12345.678, double 1.0e5, double 1.0e6, double 1.0e-5, double 2.5, double -1.5)
  %text = call ptr @strdup(ptr @word)
  %tail = call ptr @strchr(ptr %text, i32 114)
  call i32 @puts(ptr %tail)
  call void @free(ptr %text)

  ; A bit-field is set and read while its neighbours are uninitialised.
  %slot = alloca i72
  %old = load i72, ptr %slot
  %cleared = and i72 %old, -241
  %new = or i72 %cleared, 80
  %shifted = lshr i72 %new, 4
  %narrow = trunc i72 %shifted to i4
  %field = zext i4 %narrow to i32
  call void @spoil(ptr byval(%pair) @pair)
  %byte = load i8, ptr @pair
  %first = zext i8 %byte to i32
  %address = load ptr, ptr @second
  %last = load i32, ptr %address
  call i32 (ptr, ...) @printf(ptr @three, i32 %field, i32 %first, i32 %last)

  %turned = call i32 @llvm.fshl.i32(i32 305419896, i32 -1, i32 40)
  %swapped = call i32 @llvm.bswap.i32(i32 %turned)
  %product = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 -1, i64 -1)
  %flag = extractvalue { i64, i1 } %product, 1
  %overflowed = zext i1 %flag to i32
  %lanes = bitcast <2 x i16> <i16 1, i16 2> to i32
  %clamped = call i32 @llvm.ssub.sat.i32(i32 -2147483000, i32 %lanes)
  call i32 (ptr, ...) @printf(ptr @three, i32 %swapped, i32 %overflowed, i32 %clamped)
  ret i32 0
}
