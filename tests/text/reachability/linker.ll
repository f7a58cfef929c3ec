; run: --passes reachability

; Only @unused and @unused_note go. The program reaches the rest through assembly and sections.
module asm "jmp in_module"

@counter = private global i32 0
@unused = internal global i32 0
@unused_note = private constant i8 0, section "llvm.metadata"
@start = internal global ptr @constructor, section ".init_array"

define internal void @constructor() {
  ret void
}

define internal void @in_module() {
  ret void
}

define void @f() {
  call void asm sideeffect "incl .Lcounter(%rip)", ""()
  ret void
}
