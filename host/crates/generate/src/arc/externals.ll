; The functions that ARC programs only declare. One slot holds a strong reference.

@ext_slot = internal global ptr null

declare ptr @rt_new(i32)
declare void @rt_use(ptr)
declare ptr @objc_retain(ptr)
declare void @objc_release(ptr)
declare ptr @objc_autoreleaseReturnValue(ptr)

; Takes over one of the caller's references.
define void @ext_consume(ptr %object) {
  call void @rt_use(ptr %object)
  call void @objc_release(ptr %object)
  ret void
}

; Retains the object in the slot, and releases the one that was there.
define void @ext_hold(ptr %object) {
  %old = load ptr, ptr @ext_slot
  %new = call ptr @objc_retain(ptr %object)
  store ptr %new, ptr @ext_slot
  call void @objc_release(ptr %old)
  ret void
}

; Empties the slot, which may have held the last other reference.
define void @ext_drop() {
  call void @ext_hold(ptr null)
  ret void
}

; Lends the slot's object, or null.
define ptr @ext_peek() {
  %object = load ptr, ptr @ext_slot
  ret ptr %object
}

; Uses the slot's object, if there is one.
define void @ext_use_held() {
  %object = load ptr, ptr @ext_slot
  call void @rt_use(ptr %object)
  ret void
}

; Returns a new object, autoreleased.
define ptr @ext_make(i32 %id) {
  %object = call ptr @rt_new(i32 %id)
  %result = call ptr @objc_autoreleaseReturnValue(ptr %object)
  ret ptr %result
}
