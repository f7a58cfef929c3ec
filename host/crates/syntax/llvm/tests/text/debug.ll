; ModuleID = '<stdin>'
source_filename = "<stdin>"

@g = global i32 0, !dbg !0

define void @f(i32 %x, i32 %y) !dbg !6 {
  %a = alloca i32, align 4, !DIAssignID !11
    #dbg_assign(i32 poison, !12, !DIExpression(), !11, ptr %a, !DIExpression(), !13)
    #dbg_value(!DIArgList(i32 %x, i32 %y), !12, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !13)
    #dbg_declare(!14, !12, !DIExpression(), !13)
    #dbg_label(!15, !13)
  ret void, !dbg !13
}

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!5}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "g", scope: !2, type: !4, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug)
!3 = !DIFile(filename: "a);\22.c", directory: "")
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !{i32 2, !"Debug Info Version", i32 3}
!6 = distinct !DISubprogram(name: "f", scope: !3, type: !7, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, templateParams: !9)
!7 = !DISubroutineType(types: !8)
!8 = !{null}
!9 = !{!10}
!10 = !DITemplateValueParameter(name: "P", type: !4, value: ptr @g)
!11 = distinct !DIAssignID()
!12 = !DILocalVariable(name: "v", scope: !6, type: !4)
!13 = !DILocation(line: 1, column: 2, scope: !6)
!14 = !{}
!15 = !DILabel(scope: !6, name: "l", file: !3, line: 1)
