; run: --passes arc

declare void @use(ptr)
declare void @drop()
declare i32 @personality(...)

; Nothing in between can release, so even a precise pair goes. The result's users get the argument.
define i8 @guards_nothing(ptr %x) {
  %same = call ptr @llvm.objc.retain(ptr %x)
  %byte = load i8, ptr %same
  call void @llvm.objc.release(ptr %same)
  ret i8 %byte
}

; A callee keeps its own argument alive.
define void @one_call(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  call void @use(ptr %x)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

; Stays: the first round of the loop may release what the second uses.
define void @one_call_in_a_loop(ptr %x, i1 %c) {
entry:
  call ptr @llvm.objc.retain(ptr %x)
  br label %loop
loop:
  call void @use(ptr %x)
  br i1 %c, label %loop, label %exit
exit:
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

; The inner pair goes, with its release on the unwind edge. The phi is %x.
define void @nested(ptr %x) personality ptr @personality {
entry:
  call ptr @llvm.objc.retain(ptr %x)
  %inner = call ptr @llvm.objc.retain(ptr %x)
  invoke void @drop() to label %done unwind label %pad
done:
  %same = phi ptr [ %inner, %entry ]
  call void @use(ptr %same)
  call void @llvm.objc.release(ptr %same)
  call void @llvm.objc.release(ptr %x)
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @llvm.objc.release(ptr %x)
  call void @llvm.objc.release(ptr %x)
  resume { ptr, i32 } %exception
}

; Stays: the outer count has no release, so the first call may have consumed it.
define void @outer_count_consumed(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  call ptr @llvm.objc.retain(ptr %x)
  call void @use(ptr %x)
  call void @use(ptr %x)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

; Stays: %y may be %x, and has no count of its own.
define void @aliased(ptr %x, ptr %y) {
  call ptr @llvm.objc.retain(ptr %x)
  call void @drop()
  call void @use(ptr %y)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

; Stays.
define void @kept_by_arc_use(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  call void @drop()
  call void (...) @llvm.objc.clang.arc.use(ptr %x)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

; Stays: another thread may release once it sees the flag.
define i8 @synchronised(ptr %x, ptr %flag) {
  call ptr @llvm.objc.retain(ptr %x)
  store atomic i8 1, ptr %flag release, align 1
  %byte = load i8, ptr %x
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret i8 %byte
}

; The pair moves into the one branch that needs it.
define void @moved(ptr %x, i1 %c) {
entry:
  call ptr @llvm.objc.retain(ptr %x)
  br i1 %c, label %work, label %exit
work:
  call void @drop()
  call void @use(ptr %x)
  br label %exit
exit:
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

!0 = !{}
