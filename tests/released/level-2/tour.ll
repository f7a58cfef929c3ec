target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

define internal void @leaf(ptr %p) {
  store i32 0, ptr %p
  ret void
}

define i32 @main(i1 %again) {
entry:
  %pair = alloca { i32, i32 }
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 1
  store i32 7, ptr %second
  br label %loop

loop:
  store i32 1, ptr %pair
  %x = load i32, ptr %second
  br i1 %again, label %loop, label %exit

exit:
  call void @leaf(ptr %pair)
  ret i32 %x
}

define void @untouched() noinline optnone {
  ret void
}
