; run: --passes arc

declare void @use(ptr)
declare void @use_pair({ ptr, i64 })
declare void @drop()
declare void @use_current()
declare ptr @field_of(ptr) memory(none)

; The inner pair goes, and the outer one takes over its precise lifetime.
define void @precise_inside_imprecise(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  call ptr @llvm.objc.retain(ptr %x)
  call void @drop()
  call void @use_current()
  call void @llvm.objc.release(ptr %x)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

; Each of the following stays, since the object is used under another name.
define void @through_an_intrinsic(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  %y = call ptr @llvm.ptrmask.p0.i64(ptr %x, i64 -8)
  call void @drop()
  call void @use(ptr %y)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

define void @through_a_pure_call(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  %y = call ptr @field_of(ptr %x)
  call void @drop()
  call void @use(ptr %y)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

define internal ptr @same(ptr %x) {
  ret ptr %x
}

define internal ptr @relay(ptr %x) {
  %y = call ptr @same(ptr %x)
  ret ptr %y
}

define void @through_a_body(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  %y = call ptr @relay(ptr %x)
  call void @drop()
  call void @use(ptr %y)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

define void @in_a_struct(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  %pair = insertvalue { ptr, i64 } zeroinitializer, ptr %x, 0
  call void @drop()
  call void @use_pair({ ptr, i64 } %pair)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

; Both pairs stay: the outer count is given up, and put back through a loaded pointer.
define void @put_back_through_memory(ptr %x, ptr %slot) {
  store ptr %x, ptr %slot
  call ptr @llvm.objc.retain(ptr %x)
  %y = load ptr, ptr %slot
  call ptr @llvm.objc.retain(ptr %x)
  call void @llvm.objc.release(ptr %y)
  call void @drop()
  call ptr @llvm.objc.retain(ptr %y)
  call void @llvm.objc.release(ptr %x)
  call void @llvm.objc.release(ptr %x)
  ret void
}

!0 = !{}
