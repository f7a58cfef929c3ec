; run: --passes memfree{deny=true}

define i32 @f(i1 %c, ptr %other) {
entry:
  %p = call ptr @malloc(i64 8)
  %field = getelementptr i8, ptr %p, i64 4
  br i1 %c, label %release, label %join
release:
  call void @free(ptr %p)
  call void @free(ptr null)
  br label %join
join:
  %dangling = phi ptr [ %field, %release ], [ %other, %entry ]
  %safe = phi ptr [ null, %release ], [ %p, %entry ]
  %harmless = icmp eq ptr %p, null
  %x = load i32, ptr %dangling
  call void @_ZdlPv(ptr %safe)
  call void @free(ptr null)
  ret i32 %x
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @_ZdlPv(ptr)
