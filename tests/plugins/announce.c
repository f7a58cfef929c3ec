// A plugin whose one pass says which plugin it is. NAME, VERSION and PASS are given with -D, and so may be
// LEVEL. It is also compiled as C++.

#include "dynpass.h"

#ifdef LEVEL
#undef DYNPASS_ABI_LEVEL
#define DYNPASS_ABI_LEVEL LEVEL
#endif

static void run(void *options, void *summary, DynpassUnit *function) {
  (void)options, (void)summary;
  dynpass_emit(function, DYNPASS_SEVERITY_WARNING, dynpass->tables(function)->root, "ran " NAME " " VERSION);
}

DYNPASS_PASS(announce, PASS, .summary = "Says which plugin it is.", .run = run);
DYNPASS_PLUGIN(NAME, VERSION, announce)
