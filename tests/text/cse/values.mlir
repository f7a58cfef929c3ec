// run: --passes cse --split-input-file --stats

// Commuted operands merge only where the operation commutes. Unused operations go, with what fed them.
func.func @commuted(%x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %a = arith.muli %x, %y : i32
  %b = arith.muli %y, %x : i32
  %c = arith.subi %a, %y : i32
  %d = arith.subi %y, %b : i32
  %feeds = arith.xori %c, %d : i32
  %unused = arith.addi %feeds, %feeds : i32
  return %a, %b, %c, %d : i32, i32, i32, i32
}

// -----

// Flags, attributes and allocations tell operations apart.
func.func @distinct(%x: i32) -> (i32, i32, i32, memref<i32>, memref<i32>) {
  %a = arith.addi %x, %x : i32
  %b = arith.addi %x, %x overflow<nsw> : i32
  %c = arith.addi %x, %x {tag} : i32
  %m = memref.alloc() : memref<i32>
  %n = memref.alloc() : memref<i32>
  return %a, %b, %c, %m, %n : i32, i32, i32, memref<i32>, memref<i32>
}

// -----

// Nothing comes from a sibling block, or into the region of an operation that nothing describes.
func.func @scopes(%c: i1, %x: i32) -> i32 {
  %outer = arith.addi %x, %x : i32
  "unknown.region"(%outer) ({
    %inner = arith.addi %x, %x : i32
    %again = arith.addi %x, %x : i32
    "unknown.use"(%inner, %again) : (i32, i32) -> ()
  }) : (i32) -> ()
  cf.cond_br %c, ^left, ^right
^left:
  %l = arith.muli %x, %x : i32
  return %l : i32
^right:
  %r = arith.muli %x, %x : i32
  return %r : i32
}

// -----

// Loops that may never end stay, although nothing uses them.
func.func @endless(%c: i1) {
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  scf.execute_region {
    cf.br ^again
  ^again:
    cf.cond_br %c, ^again, ^done
  ^done:
    scf.yield
  }
  %goes = scf.execute_region -> i1 {
    scf.yield %c : i1
  }
  return
}

// -----

// Code outside of functions.
%a = arith.constant 1 : i32
%b = arith.constant 1 : i32
"unknown.use"(%a, %b) : (i32, i32) -> ()
