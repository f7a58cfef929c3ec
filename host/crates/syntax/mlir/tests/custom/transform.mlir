module attributes {transform.with_named_sequence} {
  transform.named_sequence @external(!transform.any_op {transform.consumed})
  transform.named_sequence @match(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    %0:2 = transform.match.structured failures(propagate) %op : (!transform.any_op) -> (!transform.any_op, !transform.param<i64>) {
    ^bb0(%s: !transform.any_op):
      %r = transform.match.structured.rank %s : (!transform.any_op) -> !transform.param<i64>
      transform.match.structured.dim %s[all] {parallel} : !transform.any_op
      transform.match.structured.input %s[except(0, -1)] {permutation} : !transform.any_op
      %d = transform.match.structured.dim %s[1, 2] : (!transform.any_op) -> !transform.param<i64>
      transform.match.structured.yield %s, %r : !transform.any_op, !transform.param<i64>
    }
    transform.yield %0#0 : !transform.any_op
  }
  transform.named_sequence @other(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @act(%op: !transform.any_op {transform.readonly}) {
    transform.yield
  }
  transform.named_sequence @main(%root: !transform.any_op {transform.consumed}, %p: !transform.param<i64> {transform.readonly}) {
    %0 = transform.foreach_match restrict_root in %root @match -> @act, @other -> @act : (!transform.any_op) -> !transform.any_op
    %1 = transform.structured.match ops{["linalg.matmul"]} interface{LinalgOp} attributes {a} in %0 : (!transform.any_op) -> !transform.any_op
    %2:3 = transform.structured.tile_using_for %1 tile_sizes [[4], %p] interchange = [1, 0] : (!transform.any_op, !transform.param<i64>) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %3:2 = transform.structured.tile_using_forall %2#0 num_threads *(%p) (mapping = [#gpu.block<x>]) : (!transform.any_op, !transform.param<i64>) -> (!transform.any_op, !transform.any_op)
    %4:2 = transform.structured.tile_using_forall %3#0 tile_sizes [2, %p] : (!transform.any_op, !transform.param<i64>) -> (!transform.any_op, !transform.any_op)
    %5:3 = transform.structured.multitile_sizes %4#0 {dimension = 0, target_size = 3} : (!transform.any_op) -> !transform.param<i64>
    %m:3 = transform.structured.multitile_sizes %4#0 {dimension = 0, target_size = 3, divisor = 2} : (!transform.any_op) -> !transform.any_op
    %6:2 = transform.structured.continuous_tile_sizes %4#0 {dimension = 0, target_size = 9} : (!transform.any_op) -> !transform.any_op
    %7 = transform.structured.split %4#0 after 4 {dimension = 1} : !transform.any_op
    %8 = transform.structured.split %7 after %p {dimension = 1, multiway} : !transform.any_op, !transform.param<i64>
    %9 = transform.apply_registered_pass "cse" with options = {"a b" = 1, top = %p, list = [%p, "x", true]} to %8 : (!transform.any_op, !transform.param<i64>, !transform.param<i64>) -> !transform.any_op
    %10 = transform.apply_registered_pass "cse" to %9 : (!transform.any_op) -> !transform.any_op
    %11 = transform.structured.generalize %10 : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %11 vector_sizes [4, [8]] : !transform.any_op
    transform.apply_patterns to %0 {
      transform.apply_patterns.canonicalization
      transform.apply_patterns.vector.lower_contraction lowering_strategy = "outerproduct"
      transform.apply_patterns.vector.lower_transpose avx2_lowering_strategy = true lowering_strategy = shuffle_1d
      transform.apply_patterns.vector.lower_transfer max_transfer_rank = 1
    } {apply_cse} : !transform.any_op
    transform.apply_patterns to %0 {
    } : !transform.any_op
    transform.print
    transform.print %0 {name = "x"} : !transform.any_op
    %12 = transform.tune.alternatives<"choice"> selected_region = 1 -> !transform.any_op {
      transform.yield %0 : !transform.any_op
    }, {
      transform.yield %0 : !transform.any_op
    }
    transform.tune.alternatives<"choice"> selected_region = %p : !transform.param<i64> {
    }
    transform.sequence %0, %p : (!transform.any_op, !transform.param<i64>) failures(suppress) {
    ^bb0(%a: !transform.any_op, %b: !transform.param<i64>):
      transform.foreach %a : !transform.any_op {
      ^bb1(%c: !transform.any_op):
        transform.include @external failures(propagate) (%c) : (!transform.any_op) -> ()
      }
    }
    transform.yield
  }
  transform.with_pdl_patterns {
  ^bb0(%root: !transform.any_op):
    pdl.pattern @any : benefit(1) {
      %0 = operands
      %1 = types
      %2 = attribute = 4 : i32
      %t = type : i32
      %3 = operation "a.b"(%0 : !pdl.range<value>) {"x" = %2} -> (%1, %t : !pdl.range<type>, !pdl.type)
      %4 = results 1 of %3 -> !pdl.value
      %5 = results of %3
      %6 = operation(%4, %5 : !pdl.value, !pdl.range<value>)
      rewrite %6 {
        %7 = range %4, %5 : !pdl.value, !pdl.range<value>
        %8 = range : !pdl.range<type>
        replace %6 with (%7 : !pdl.range<value>)
      }
    }
    pdl.pattern : benefit(2) {
      %0 = operation
      rewrite %0 with "transform.dialect"
    }
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%a: !transform.any_op):
      %0 = pdl_match @any in %a : (!transform.any_op) -> !transform.any_op
    }
  }
  transform.sequence failures(propagate) {
  ^bb0(%a: !transform.any_op):
  }
}
