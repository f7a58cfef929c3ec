// One pass for each kind of fault that `plugin check` looks for.

#include <unistd.h>

#include "dynpass.h"

static void erase(void *options, void *summary, DynpassUnit *function) {
  const DynpassTables *ir = dynpass->tables(function);
  dynpass_erase(function, dynpass_next(ir, ir->root));
}

static void stamp(void *options, void *summary, DynpassUnit *function) {
  const DynpassTables *ir = dynpass->tables(function);
  if (!dynpass_is(ir, ir->root, "func.func")) return;
  DynpassNodeId process = dynpass_integer(dynpass->parse_type(function, dynpass_text("i64")), getpid());
  dynpass->set_attributes(function, ir->root, dynpass_with(DYNPASS_EMPTY_DICTIONARY, "process", process));
}

static void swap(void *options, void *summary, DynpassUnit *function) {
  const DynpassTables *ir = dynpass->tables(function);
  DYNPASS_FOR_EACH_OP(op, ir) {
    if (!dynpass_is(ir, op, "arith.subi")) continue;
    DynpassValueId swapped[] = {dynpass_operands(ir, op)[1], dynpass_operands(ir, op)[0]};
    dynpass->set_operands(function, op, DYNPASS_SLICE(swapped, 2));
  }
}

DYNPASS_PASS(erasing, "erase", .summary = "Erases what is still used.", .run = erase);
DYNPASS_PASS(stamping, "stamp", .summary = "Gives another result each time.", .run = stamp);
DYNPASS_PASS(swapping, "swap", .run = swap);
DYNPASS_PLUGIN("flawed", "1.0.0", erasing, stamping, swapping)
