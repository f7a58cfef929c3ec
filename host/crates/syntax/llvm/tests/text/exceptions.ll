; ModuleID = '<stdin>'
source_filename = "<stdin>"

@kind = external constant ptr

declare i32 @personality(...)

declare i32 @work()

define i32 @landing() personality ptr @personality {
entry:
  %r = invoke i32 @work()
          to label %done unwind label %pad

done:                                             ; preds = %entry
  %v = phi i32 [ %r, %entry ]
  ret i32 %r

pad:                                              ; preds = %entry
  %e = landingpad { ptr, i32 }
          cleanup
          catch ptr @kind
          filter [1 x ptr] [ptr @kind]
  resume { ptr, i32 } %e
}

define void @funclets() personality ptr @personality {
  %r = invoke i32 @work()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %0
  %s = catchswitch within none [label %handler] unwind label %cleanup

handler:                                          ; preds = %dispatch
  %p = catchpad within %s [ptr @kind, i32 0]
  %w = call i32 @work() [ "funclet"(token %p) ]
  catchret from %p to label %done

cleanup:                                          ; preds = %dispatch
  %c = cleanuppad within none []
  cleanupret from %c unwind to caller

done:                                             ; preds = %handler, %0
  ret void
}
