; run: --passes cse

; The survivor promises only what both did. Volatile reads never merge, and no read crosses a fence.
define i32 @f(i32 %x, ptr %p) {
  %a = add nuw nsw i32 %x, 1
  %b = add nsw i32 1, %x
  %ranged = load i32, ptr %p, align 4, !range !0, !noundef !1
  %plain = load i32, ptr %p, align 4, !noundef !1
  fence acquire
  %fenced = load i32, ptr %p, align 4
  %v1 = load volatile i32, ptr %p, align 4
  %v2 = load volatile i32, ptr %p, align 4
  %c1 = call i32 @pure(i32 %x)
  %c2 = call i32 @pure(i32 %x)
  call void (...) @use(i32 %a, i32 %b, i32 %ranged, i32 %plain, i32 %fenced, i32 %v1, i32 %v2, i32 %c1, i32 %c2)
  ret i32 0
}

declare i32 @pure(i32) memory(none)
declare void @use(...)

!0 = !{i32 0, i32 10}
!1 = !{}
