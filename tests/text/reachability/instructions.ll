; run: --passes reachability

@unused = internal global i32 0
@exported = global ptr @kept

define internal void @kept() {
  ret void
}

; A dead phi cycle, a dead branch inside the loop, and an alloca that is only written. The loop stays.
define i32 @f(i32 %n) {
entry:
  %slot = alloca i32, align 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %cycle = phi i32 [ 1, %entry ], [ %merged, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %grow, label %latch
grow:
  %grown = mul i32 %cycle, 3
  store i32 %grown, ptr %slot, align 4
  br label %latch
latch:
  %merged = phi i32 [ %cycle, %loop ], [ %grown, %grow ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %stays = call i32 @may_hang()
  %goes = call i32 @returns()
  ret i32 %i
}

; The way into an endless loop stays, and so does a branch that decides a live phi.
define i32 @g(i1 %c, i1 %d) {
entry:
  br i1 %c, label %endless, label %choose
endless:
  br label %endless
choose:
  br i1 %d, label %one, label %join
one:
  br label %join
orphan:
  br label %join
join:
  %r = phi i32 [ 0, %choose ], [ 1, %one ], [ 2, %orphan ]
  ret i32 %r
}

declare i32 @may_hang() nounwind memory(none)
declare i32 @returns() nounwind willreturn memory(read)
