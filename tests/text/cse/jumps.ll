; run: --passes cse

; Stays: the second return of setjmp comes after the store.
define i32 @f(ptr %env) {
entry:
  %slot = alloca i32, align 4
  store i32 1, ptr %slot, align 4
  %before = load i32, ptr %slot, align 4
  %again = call i32 @setjmp(ptr %env)
  %after = load i32, ptr %slot, align 4
  %first = icmp eq i32 %again, 0
  br i1 %first, label %jump, label %done
jump:
  store i32 2, ptr %slot, align 4
  call void @longjmp(ptr %env, i32 1)
  unreachable
done:
  %sum = add i32 %before, %after
  ret i32 %sum
}

declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn
