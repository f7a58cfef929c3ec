func.func @loops(%n: index, %k: i32, %x: f32, %c: i1) {
  scf.for %i = %n to %n step %n {
  } {note}
  %0 = scf.for unsigned %i = %k to %k step %k iter_args(%a = %x) -> (f32) : i32 {
    scf.yield %a : f32
  }
  scf.for %i = %k to %k step %k : i32 {
    scf.yield {note}
  }
  %1:2 = scf.while (%a = %x) : (f32) -> (f32, i1) {
    scf.condition(%c) {note} %a, %c : f32, i1
  } do {
  ^bb0(%a: f32, %b: i1):
    scf.yield %a : f32
  } attributes {note}
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}
func.func @conditions(%n: index, %x: f32, %c: i1) {
  scf.if %c {
  } else {
  } {note}
  %0 = scf.if %c -> f32 {
    scf.yield %x : f32
  } else {
    scf.yield %x : f32
  }
  %1 = scf.index_switch %n {note} -> f32
  case 2 {
    scf.yield %x : f32
  }
  case -1 {
    scf.yield %x : f32
  }
  default {
    scf.yield %x : f32
  }
  scf.index_switch %n
  case 1 {
    scf.yield
  }
  default {
  }
  %2 = scf.execute_region -> f32 no_inline {
    cf.br ^bb1
  ^bb1:
    scf.yield %x : f32
  } {note}
  scf.execute_region {
    scf.yield
  }
  return
}
func.func @parallel(%n: index, %x: f32, %t: tensor<8xf32>) {
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  } {note}
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %a : f32
    }
  }
  scf.forall (%i, %j) in (4, %n) {
  } {mapping = [#gpu.thread<x>, #gpu.thread<y>]}
  %1 = scf.forall (%i) = (%n) to (8) step (2) shared_outs(%o = %t) -> (tensor<8xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %o[0] [8] [1] : tensor<8xf32> into tensor<8xf32>
    }
  }
  %2 = scf.forall (%i) in (2) shared_outs(%o = %t) -> tensor<8xf32> {
    scf.forall.in_parallel {
    }
  }
  return
}
