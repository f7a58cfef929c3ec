// run: --passes '' --split-input-file --verify-diagnostics

func.func @dominance(%c: i1) -> i32 {
  cf.cond_br %c, ^a, ^b
^a:
  // expected-note @below {{operand defined here}}
  %x = arith.constant 1 : i32
  cf.br ^b
^b:
  // expected-error @below {{operand #0 does not dominate this use}}
  return %x : i32
}

// -----

func.func @no_terminator() {
  // expected-error @+1 {{no terminator}}
  %x = arith.constant 1 : i32
}

// -----

func.func @early_terminator() {
  return // expected-error {{must be the last operation}}
  return
}

// -----

func.func @branch_types(%x: i32) {
  cf.br ^next(%x : i32)
  // expected-error-re @above {{type mismatch for bb argument #{{[0-9]+}}}}
^next(%y: i64):
  return
}

// -----

func.func @isolation(%x: i32) {
  "builtin.module"() ({
    // expected-error @below {{using value defined outside the region}}
    "unknown.use"(%x) : (i32) -> ()
  }) : () -> ()
  return
}

// -----

func.func private @twice() // expected-note {{existing symbol}}
func.func private @twice() // expected-error {{redefinition of symbol named 'twice'}}

// -----

func.func @missing_callee() {
  call @nobody() : () -> () // expected-error {{does not reference a valid function}}
  return
}
