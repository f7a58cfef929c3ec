; ModuleID = '<stdin>'
source_filename = "<stdin>"

declare i32 @printf(ptr, ...)

declare float @root(float)

define <2 x i32> @compute(i32 %a, float %"x y", ptr %p, <2 x i32> %v, { i8, [2 x i32] } %0) {
entry:
  %1 = add nuw nsw i32 %a, 1
  %2 = udiv exact i32 %1, 2
  %"3" = or disjoint i32 %2, 4
  %3 = icmp samesign ult i32 %1, %2
  %f = fadd fast float %"x y", 1.000000e+00
  %g = fneg nnan ninf float %f
  %c = fcmp nsz uno float %f, %g
  %s = select reassoc i1 %c, float %f, float %g
  %z = zext nneg i32 %a to i64
  %t = trunc nuw i64 %z to i8
  %d = fpext contract float %s to double
  %i = ptrtoaddr ptr %p to i64
  %b = bitcast <2 x i32> %v to i64
  %q = getelementptr inbounds nuw { i8, [2 x i32] }, ptr %p, i64 %z, i32 1, i64 1
  %qs = getelementptr nusw i8, ptr %p, <2 x i32> %v
  %e = extractvalue { i8, [2 x i32] } %0, 1, 0, !second !0, !first !0
  %n = insertvalue { i8, [2 x i32] } %0, i8 %t, 0
  %l = extractelement <2 x i32> %v, i64 0
  %w = insertelement <2 x i32> %v, i32 %l, i8 1
  %m = shufflevector <2 x i32> %w, <2 x i32> poison, <2 x i32> <i32 3, i32 poison>
  %fr = freeze <2 x i32> %m
  switch i32 %a, label %loop [
    i32 0, label %done
    i32 -1, label %done
  ]

loop:                                             ; preds = %loop, %entry
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %k, 1
  br i1 %3, label %loop, label %done, !prof !1

done:                                             ; preds = %never, %loop, %entry, %entry
  ret <2 x i32> %fr

never:                                            ; No predecessors!
  br label %done
}

define void @memory(ptr %p, i64 %n) {
  %a = alloca i32, i64 %n, align 4
  %b = alloca inalloca i8, align 1, addrspace(5)
  %v = load volatile i32, ptr %p, align 4, !range !2, !noundef !0
  %u = load atomic i32, ptr %p unordered, align 4
  store atomic volatile i32 %v, ptr %a syncscope("singlethread") release, align 4
  fence syncscope("agent") seq_cst
  %r = atomicrmw volatile umax ptr %p, i32 1 monotonic, align 4
  %x = cmpxchg weak ptr %p, i32 %r, i32 2 acq_rel acquire, align 4
  %g = va_arg ptr %p, double
  ret void
}

define i32 @calls(ptr %f, ...) {
  %1 = notail call i32 (ptr, ...) @printf(ptr nonnull %f, i8 signext 1) #0
  %2 = tail call afn noundef float @root(float 2.000000e+00) #1 [ "deopt"(i32 %1, ptr null), "empty"() ]
  call coldcc void %f()
  call void asm sideeffect inteldialect "nop", "~{memory}"()
  callbr void asm "", "!i"()
          to label %next [label %other]

next:                                             ; preds = %0
  %r = musttail call i32 (ptr, ...) @calls(ptr %f, ...)
  ret i32 %r

other:                                            ; preds = %0
  ret i32 0
}

attributes #0 = { nounwind }
attributes #1 = { cold }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 2}
!2 = !{i32 0, i32 9}
