target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@requested = external global i32

define internal void @leaf(ptr %p) {
start:
  store i32 0, ptr %p, align 4
  ret void
}

define i32 @main(i1 %again) {
start:
  %pair = alloca { i32, i32 }
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 1
  store i32 7, ptr %second, align 4
  br label %loop

loop:                                             ; preds = %loop, %start
  store i32 1, ptr %pair, align 4
  %x = load i32, ptr %second, align 4
  br i1 %again, label %loop, label %exit

exit:                                             ; preds = %loop
  call void @leaf(ptr %pair)
  ret i32 %x
}

; Function Attrs: noinline optnone
define void @untouched() #0 {
  ret void
}

attributes #0 = { noinline optnone }
