// run: --passes '' --verify-diagnostics

// expected-warning @below {{never said}}
func.func @f() -> i32 {
  return
}
