// run: --passes reachability{scope=local}

// Whatever leaves a block counts as live, so only %inside goes.
func.func private @uncalled(%x: i32) {
  %inside = arith.addi %x, %x : i32
  %passed = arith.muli %x, %x : i32
  %used_later = arith.subi %x, %x : i32
  cf.br ^next(%passed : i32)
^next(%unused: i32):
  %dead = arith.xori %used_later, %x : i32
  return
}
