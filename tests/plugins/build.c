// A pass in C that adds a constant to what each function returns, with an operation of its own dialect.

#include <stdio.h>

#include "dynpass.h"

static DynpassValueId create(DynpassUnit *function, DynpassOpSpec spec, DynpassNodeId type, DynpassOpId before) {
  const DynpassTables *ir = dynpass->tables(function);
  spec.result_types = DYNPASS_SLICE(&type, 1);
  return dynpass_results(ir, dynpass->create_op(function, &spec, dynpass_before(ir, before)))[0];
}

static void run(void *options, void *summary, DynpassUnit *function) {
  (void)summary;
  const DynpassTables *ir = dynpass->tables(function);
  DYNPASS_FOR_EACH_OP(op, ir) {
    if (!dynpass_has(ir, op, DYNPASS_TRAIT_RETURN_LIKE)) continue;
    DynpassValueId operands[2] = {dynpass_operands(ir, op)[0]};
    DynpassNodeId type = dynpass_value(ir, operands[0])->type_id;

    DynpassOpSpec constant = dynpass_spec("arith.constant");
    int64_t by = ((const DynpassOptionValue *)options)[0].integer;
    constant.properties = dynpass_with(constant.properties, "value", dynpass_integer(type, by));
    operands[1] = create(function, constant, type, op);

    char spelling[32];
    DynpassText printed = dynpass->print_node(function, type);
    snprintf(spelling, sizeof spelling, "%.*s", (int)printed.len, printed.data);
    DynpassOpSpec sum = dynpass_spec("tally.add");
    sum.operands = DYNPASS_SLICE(operands, 2);
    sum.attributes = dynpass_with(dynpass_with(sum.attributes, "second", dynpass_string(spelling)), "first", dynpass_symbol("f"));
    dynpass->set_operand(function, op, 0, create(function, sum, type, op));

    dynpass_emit(function, DYNPASS_SEVERITY_WARNING, op, "offset here");
    dynpass->emit_at_value(function, DYNPASS_SEVERITY_NOTE, operands[0], dynpass_text("to this"));
    dynpass_count(function, "returns", 1);
  }
}

static const DynpassOptionDescriptor options[] = {{"by", "What to add.", DYNPASS_OPTION_INTEGER, "1", NULL}};
static const char *const dialects[] = {
    "format = 1\ndialect = 'tally'\n[ops.add]\noperands = ['lhs', 'rhs']\nresults = ['sum']\neffects = []\n",
};

DYNPASS_PASS(offset, "offset", .summary = "Adds to results.", .options = DYNPASS_LIST(options), .run = run);
DYNPASS_PLUGIN_WITH_DIALECTS("tally", "1.0.0", dialects, offset)
