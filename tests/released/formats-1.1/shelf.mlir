"shelf.board"() <{contents = 0 : i64, scope = "internal", sym_name = "unused"}> : () -> ()
"shelf.board"() <{contents = 0 : i64, scope = "internal", sym_name = "named"}> : () -> ()
"shelf.board"() <{contents = 0 : i64, scope = "internal", sym_name = "top"}> : () -> ()
func.func @work(%x: i32, %i: index, %c: i1) -> i32 {
  %top = shelf.find @top : memref<4xi32>
  shelf.put %x, %top[%i] {plain = true} : i32, memref<4xi32>
  %y = shelf.take %top[%i] {aligned} : memref<4xi32> -> i32
  %z = shelf.both %y, %x : i32
  %box = shelf.box "left" small loose %z noted "kept" : i32
  %item = shelf.unbox %box : <i32>
  shelf.raw "call named"
  shelf.sort (%a = %item : i32) every [2, 8 by 4] in 2x3 {
    shelf.never
  }
  shelf.choose %c, ^yes, ^end
^yes:
  shelf.go ^end
^end:
  return %item : i32
}
