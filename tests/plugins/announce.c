// A plugin whose one pass says which plugin it is. NAME, VERSION and PASS are given with -D, and so may be
// LEVEL, and SPARE for a descriptor that is too long. It is also compiled as C++.

#include "dynpass.h"

#ifdef LEVEL
#undef DYNPASS_ABI_LEVEL
#define DYNPASS_ABI_LEVEL LEVEL
#endif

static void run(void *options, void *summary, DynpassUnit *function) {
  (void)options, (void)summary;
  dynpass_emit(function, DYNPASS_SEVERITY_WARNING, dynpass->tables(function)->root, "ran " NAME " " VERSION);
}

#ifdef SPARE
static const char options[1][sizeof(DynpassOptionDescriptor) + SPARE] = {{0}};
DYNPASS_PASS(announce, PASS, .options = DYNPASS_LIST(options), .run = run);
#else
DYNPASS_PASS(announce, PASS, .summary = "Says which plugin it is.", .run = run);
#endif
DYNPASS_PLUGIN(NAME, VERSION, announce)
