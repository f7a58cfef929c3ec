// A pass that erases one constant in each run, so that a function decides how many rounds a fixpoint takes.

#include "dynpass.h"

static void run(void *options, void *summary, DynpassUnit *function) {
  (void)options, (void)summary;
  const DynpassTables *ir = dynpass->tables(function);
  DynpassOpId first = dynpass_next(ir, ir->root);
  if (dynpass_is(ir, first, "arith.constant")) dynpass_erase(function, first);
}

DYNPASS_PASS(nibble, "nibble", .summary = "Erases the first constant.", .run = run);
DYNPASS_PLUGIN("nibble", "1.0.0", nibble)
