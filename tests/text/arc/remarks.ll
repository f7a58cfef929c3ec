; run: --passes arc --remarks-missed

declare void @use(ptr)
declare ptr @make()

define void @reasons(ptr %guarded, ptr %precise, ptr %kept) {
  call ptr @llvm.objc.retain(ptr %kept)
  call ptr @llvm.objc.retain(ptr %guarded)
  call ptr @llvm.objc.retain(ptr %precise)
  %made = call ptr @make()
  call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %made)
  call void @use(ptr %guarded)
  call void @llvm.objc.release(ptr %made), !clang.imprecise_release !0
  call void @llvm.objc.release(ptr %precise)
  call void @llvm.objc.release(ptr %guarded), !clang.imprecise_release !0
  ret void
}

!0 = !{}
