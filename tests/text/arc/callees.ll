; run: --passes arc

declare void @use(ptr)
declare void @drop()

define void @harmless(ptr %x) {
  call void @harmless(ptr %x)
  ret void
}

define weak void @replaceable(ptr %x) {
  ret void
}

define void @late_user(ptr %x) {
  call void @drop()
  call void @use(ptr %x)
  ret void
}

; The first pair goes. Linking may replace the second callee, and the third relies on its caller's count.
define void @caller(ptr %x, ptr %y, ptr %z) {
  call ptr @llvm.objc.retain(ptr %x)
  call void @harmless(ptr %x)
  call void @llvm.objc.release(ptr %x)
  call ptr @llvm.objc.retain(ptr %y)
  call void @replaceable(ptr %y)
  call void @llvm.objc.release(ptr %y)
  call ptr @llvm.objc.retain(ptr %z)
  call void @late_user(ptr %z)
  call void @llvm.objc.release(ptr %z), !clang.imprecise_release !0
  ret void
}

define void @take(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  ret void
}

; Both stay: @take may put back a count that @use consumed.
define void @juggle(ptr %x) {
  call ptr @llvm.objc.retain(ptr %x)
  call ptr @llvm.objc.retain(ptr %x)
  call void @use(ptr %x)
  call void @take(ptr %x)
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

define void @own_pool(ptr %x) {
  %pool = call ptr @llvm.objc.autoreleasePoolPush()
  call ptr @llvm.objc.autorelease(ptr %x)
  call void @llvm.objc.autoreleasePoolPop(ptr %pool)
  ret void
}

; The first pool goes. The second stays, since a deallocator may autorelease.
define void @pools(ptr %x, ptr %y) {
  %empty = call ptr @llvm.objc.autoreleasePoolPush()
  call void @own_pool(ptr %x)
  call void @llvm.objc.autoreleasePoolPop(ptr %empty)
  %needed = call ptr @llvm.objc.autoreleasePoolPush()
  call void @llvm.objc.release(ptr %y)
  call void @llvm.objc.autoreleasePoolPop(ptr %needed)
  ret void
}

!0 = !{}
