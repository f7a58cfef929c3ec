define i32 @main(i32 %x) {
entry:
  %sum = add i32 %x, 1
  br label %next
next:
  %y = phi i32 [ %sum, %entry ]
  ret i32 %y
}
