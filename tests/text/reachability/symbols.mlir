// run: --passes reachability

// Dead: a cycle of private functions, a global that only they use, and an inner symbol with a live name.
func.func private @ping() {
  %g = memref.get_global @dead : memref<i32>
  "unknown.use"(%g) : (memref<i32>) -> ()
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  call @ping() : () -> ()
  return
}
memref.global "private" @dead : memref<i32>
module @inner {
  func.func private @called()
  func.func private @through_a_path()
}

// Live: whatever a public symbol names, in an unknown attribute or type too.
func.func private @called()
func.func private @in_attribute()
func.func private @"in a \"type\""()
func.func @main() {
  call @called() : () -> ()
  %x = "unknown.op"() {a = #unknown.attr<[@in_attribute]>, b = @inner::@through_a_path} : () -> !unknown.type<@"in a \"type\"">
  return
}
