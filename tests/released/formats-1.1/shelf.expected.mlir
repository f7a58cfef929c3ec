module {
  "shelf.board"() <{contents = 0 : i64, scope = "internal", sym_name = "named"}> : () -> ()
  "shelf.board"() <{contents = 0 : i64, scope = "internal", sym_name = "top"}> : () -> ()
  func.func @work(%arg0: i32, %arg1: index, %arg2: i1) -> i32 {
    %0 = shelf.find @top : memref<4xi32>
    shelf.put %arg0, %0[%arg1] {plain = true} : i32, memref<4xi32>
    %1 = shelf.box "left" small loose %arg0 noted "kept" : i32
    %2 = shelf.unbox %1 : <i32>
    shelf.raw "call named"
    shelf.sort (%arg3 = %2 : i32) every[2, 8 by 4] in 2x3 {
      shelf.never
    }
    shelf.go ^bb1
  ^bb1:  // pred: ^bb0
    return %2 : i32
  }
}

