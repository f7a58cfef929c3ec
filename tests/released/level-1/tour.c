// Uses all of ABI level 1 on tour.mlir and tour.ll, and fails wherever the host answers otherwise than at its release.

#include <stdlib.h>

#include "dynpass.h"

#define EXPECT(condition)                                        \
  do {                                                           \
    if (!(condition)) {                                          \
      dynpass->fail(unit, dynpass_text("expected " #condition)); \
      return;                                                    \
    }                                                            \
  } while (0)

#define ONE(variable) DYNPASS_SLICE(&(variable), 1)
#define FIRST(type, slice) DYNPASS_AT(Dynpass##type, slice, 0)

static const DynpassSlice nothing = {NULL, 0, 0};

static DynpassOpId find(const DynpassTables *ir, const char *name) {
  DYNPASS_FOR_EACH_OP(op, ir) if (dynpass_is(ir, op, name)) return op;
  return DYNPASS_NONE;
}

// ---- Nodes ----

static const struct {
  const char *text;
  uint32_t kind, children, integers, bytes;
} nodes[] = {
    {"si8", DYNPASS_NODE_INTEGER_TYPE, 0, 2, 0},
    {"index", DYNPASS_NODE_INDEX_TYPE, 0, 0, 0},
    {"bf16", DYNPASS_NODE_FLOAT_TYPE, 0, 0, 4},
    {"none", DYNPASS_NODE_NONE_TYPE, 0, 0, 0},
    {"complex<f32>", DYNPASS_NODE_COMPLEX_TYPE, 1, 0, 0},
    {"tuple<i1, i2>", DYNPASS_NODE_TUPLE_TYPE, 2, 0, 0},
    {"(i1, i2) -> i3", DYNPASS_NODE_FUNCTION_TYPE, 3, 2, 0},
    {"vector<2x[4]xi1>", DYNPASS_NODE_VECTOR_TYPE, 1, 2, 2},
    {"tensor<?xi1>", DYNPASS_NODE_TENSOR_TYPE, 2, 1, 0},
    {"tensor<*xi1>", DYNPASS_NODE_UNRANKED_TENSOR_TYPE, 1, 0, 0},
    {"memref<4xi1>", DYNPASS_NODE_MEMREF_TYPE, 3, 1, 0},
    {"memref<*xi1>", DYNPASS_NODE_UNRANKED_MEMREF_TYPE, 2, 0, 0},
    {"!tour.thing", DYNPASS_NODE_OPAQUE_TYPE, 0, 0, 11},
    {"unit", DYNPASS_NODE_UNIT, 0, 0, 0},
    {"18446744073709551616 : i128", DYNPASS_NODE_INTEGER, 1, 2, 0},
    {"1.5 : f32", DYNPASS_NODE_FLOAT, 1, 2, 0},
    {"\"abc\"", DYNPASS_NODE_STRING, 0, 0, 3},
    {"[1, 2, 3]", DYNPASS_NODE_ARRAY, 3, 0, 0},
    {"{a, b}", DYNPASS_NODE_DICTIONARY, 4, 0, 0},
    {"@a::@b", DYNPASS_NODE_SYMBOL, 2, 0, 0},
    {"array<i16: 1, 2>", DYNPASS_NODE_DENSE_ARRAY, 1, 0, 4},
    {"dense<[1, 2]> : tensor<2xi32>", DYNPASS_NODE_DENSE_ELEMENTS, 1, 1, 8},
    {"dense<[\"a\", \"b\"]> : tensor<2x!tour.thing>", DYNPASS_NODE_DENSE_STRINGS, 3, 0, 0},
    {"sparse<[[0]], [1]> : tensor<2xi32>", DYNPASS_NODE_SPARSE_ELEMENTS, 3, 0, 0},
    {"dense_resource<blob> : tensor<2xi32>", DYNPASS_NODE_DENSE_RESOURCE, 2, 0, 0},
    {"strided<[4, 1], offset: ?>", DYNPASS_NODE_STRIDED_LAYOUT, 0, 3, 0},
    {"affine_map<(d0)[s0] -> (d0, s0, 7, d0 mod 2)>", DYNPASS_NODE_AFFINE_MAP, 4, 2, 0},
    {"affine_set<(d0) : (d0 == 0)>", DYNPASS_NODE_INTEGER_SET, 1, 2, 1},
    {"distinct[0]<unit>", DYNPASS_NODE_DISTINCT, 1, 1, 0},
    {"#tour.mark", DYNPASS_NODE_OPAQUE, 1, 0, 10},
    {"loc(unknown)", DYNPASS_NODE_UNKNOWN_LOCATION, 0, 0, 0},
    {"loc(\"a\":1:2)", DYNPASS_NODE_FILE_LOCATION, 1, 2, 0},
    {"loc(\"a\")", DYNPASS_NODE_NAMED_LOCATION, 2, 0, 0},
    {"loc(callsite(\"a\" at \"b\"))", DYNPASS_NODE_CALL_LOCATION, 2, 0, 0},
    {"loc(fused[\"a\", \"b\"])", DYNPASS_NODE_FUSED_LOCATION, 3, 0, 0},
};

static void read_nodes(DynpassUnit *unit) {
  for (size_t index = 0; index < sizeof nodes / sizeof *nodes; index++) {
    DynpassText text = dynpass_text(nodes[index].text);
    bool is_type = nodes[index].kind < DYNPASS_NODE_UNIT;
    DynpassNodeId id = is_type ? dynpass->parse_type(unit, text) : dynpass->parse_attribute(unit, text);
    const DynpassNodeRecord *node = dynpass->node(id);
    if (!node || node->key.kind != nodes[index].kind || node->key.children.len != nodes[index].children ||
        node->key.integers.len != nodes[index].integers || node->key.bytes.len != nodes[index].bytes ||
        dynpass->intern(&node->key) != id)
      dynpass->fail(unit, text);
  }
  DynpassNodeId list = dynpass->parse_attribute(unit, dynpass_text("[@a, @a]"));
  const DynpassNodeRecord *node = dynpass->node(list);
  EXPECT(node->holds & DYNPASS_HOLDS_SYMBOL && node->depth == 3 && node->weight == 5);
  EXPECT(dynpass_text_is(dynpass->print_node(unit, list), "[@a, @a]"));

  node = dynpass->node(dynpass->parse_attribute(unit, dynpass_text("affine_map<(d0)[s0] -> (d0, s0, 7, d0 mod 2)>")));
  for (uint32_t index = 0; index < 4; index++) {
    const DynpassNodeKey *result = &dynpass->node(*DYNPASS_AT(uint32_t, node->key.children, index))->key;
    const int64_t numbers[] = {0, 0, 7, 2};
    EXPECT(result->kind == DYNPASS_NODE_AFFINE_DIMENSION + index);
    EXPECT(*DYNPASS_AT(int64_t, result->integers, 0) == numbers[index]);
  }
  EXPECT(dynpass->parse_type(unit, dynpass_text("tensor<")) == DYNPASS_NONE);
  EXPECT(dynpass_make(DYNPASS_NODE_COMPLEX_TYPE, nothing, nothing, "") == DYNPASS_NONE);
}

// ---- Descriptions ----

static const char *const dialects[] = {
    "format = 1\ndialect = 'tour'\n"
    "[ops.view]\noperands = ['source']\nresults = ['same']\neffects = []\nviews = ['same = same(source)']\n"
    "[ops.store]\noperands = ['value', 'to', 'at*']\neffects = ['write to in disk unless dry']\nattributes = ['dry?: unit']\n"
    "[ops.twice]\noperands = ['first']\nresults = ['last']\nregions = ['body']\ntraits = ['recursive-effects']\n"
    "effects = []\nflow = ['first, body -> body, last']\ncontrol = ['parent -> body', 'body -> body, parent']\n"
    "[ops.yield]\noperands = ['values*']\ntraits = ['terminator', 'return-like']\neffects = []\n"
    "[ops.jump]\noperands = ['values*']\nsuccessors = ['to']\ntraits = ['terminator']\neffects = []\n"
    "branches = ['values -> to']\n",
};

static void read_descriptions(DynpassUnit *unit) {
  const DynpassOpDescription *store = dynpass->describe(unit, dynpass_text("tour.store"));
  const DynpassGroupRecord *at = DYNPASS_AT(DynpassGroupRecord, store->operands, 2);
  EXPECT(store->traits == (DYNPASS_TRAIT_DESCRIBED | DYNPASS_TRAIT_KNOWN_EFFECTS) && store->operands.len == 3);
  EXPECT(at->name == dynpass_string("at") && at->arity == DYNPASS_ARITY_VARIADIC && at->sizes == DYNPASS_NONE);
  const DynpassEffectRecord *effect = FIRST(EffectRecord, store->effects);
  EXPECT(effect->kind == DYNPASS_EFFECT_WRITE && effect->target == DYNPASS_TARGET_OPERANDS && effect->group == 1);
  EXPECT(effect->resource == dynpass_string("disk"));
  EXPECT(effect->condition == DYNPASS_WHEN_ABSENT && effect->property == dynpass_string("dry"));

  const DynpassViewRecord *view = FIRST(ViewRecord, dynpass->describe(unit, dynpass_text("tour.view"))->views);
  EXPECT(view->kind == DYNPASS_VIEW_SAME && view->result == 0 && view->operand == 0);
  const DynpassOpDescription *jump = dynpass->describe(unit, dynpass_text("tour.jump"));
  EXPECT(jump->successors.len == 1 && jump->branches.len == 1 && FIRST(BranchRecord, jump->branches)->operand == 0);

  const DynpassOpDescription *twice = dynpass->describe(unit, dynpass_text("tour.twice"));
  EXPECT(twice->results.len == 1 && twice->regions.len == 1 && twice->flows.len == 4 && twice->edges.len == 3);
  uint32_t kinds = 0, from_start = 0;
  for (uint32_t index = 0; index < 4; index++) kinds |= 1u << DYNPASS_AT(DynpassFlowRecord, twice->flows, index)->kind;
  for (uint32_t index = 0; index < 3; index++)
    from_start += DYNPASS_AT(DynpassEdgeRecord, twice->edges, index)->from == DYNPASS_NONE;
  EXPECT(kinds == 0xF && from_start == 1);
  EXPECT(dynpass->describe(unit, dynpass_text("other.op"))->traits == 0);
}

// ---- The pass `read` ----

static const DynpassOptionDescriptor options[] = {
    {"flag", "A flag.", DYNPASS_OPTION_FLAG, "true", NULL},
    {"integer", "A whole number.", DYNPASS_OPTION_INTEGER, "-3", NULL},
    {"count", "A count.", DYNPASS_OPTION_COUNT, NULL, NULL},
    {"real", "A number.", DYNPASS_OPTION_REAL, "0.5", NULL},
    {"text", "What to say.", DYNPASS_OPTION_TEXT, "read it all", NULL},
    {"choice", "A word.", DYNPASS_OPTION_CHOICE, "second", "first,second"},
};

static void create(DynpassSlice given, DynpassPassInstance *instance) {
  const DynpassOptionValue *values = FIRST(OptionValue, given);
  if (values[0].integer != 1 || values[1].integer != -3 || values[2].is_set || values[3].real != 0.5 ||
      values[5].integer != 1 || strcmp(values[5].text, "second") != 0) {
    instance->error = "only `text` may be changed";
    return;
  }
  instance->state = strcpy(malloc(strlen(values[4].text) + 1), values[4].text);
  instance->assumptions = DYNPASS_ASSUMES_DISTINCT_ARGUMENTS;
}

static void visit(void *visits, DynpassUnit *unit, DynpassOpId op) {
  __atomic_add_fetch((uint32_t *)visits, dynpass->declaration(unit) == op, __ATOMIC_RELAXED);
}

static void *summarize(void *state, DynpassUnit *module) {
  (void)state;
  uint32_t *visits = calloc(1, sizeof *visits);
  dynpass->visit_functions(module, visit, visits);
  return visits;
}

static void read_function(void *text, void *visits, DynpassUnit *unit) {
  read_nodes(unit);
  read_descriptions(unit);
  const DynpassTables *ir = dynpass->tables(unit), *top = dynpass->top_level(unit);
  DynpassOpId store = find(ir, "tour.store"), twice = find(ir, "tour.twice"), jump = find(ir, "tour.jump");
  EXPECT(*(uint32_t *)visits > 0 && dynpass_has(ir, ir->root, DYNPASS_TRAIT_FUNCTION));
  EXPECT(dynpass_op(top, dynpass->declaration(unit))->flags & DYNPASS_OP_OUTLINED);
  EXPECT(dynpass->resolve(unit, store, dynpass_symbol("declared")) == find(top, "func.func"));
  EXPECT(dynpass->is_selected(unit, dynpass->declaration(unit)));

  const DynpassOpRecord *record = dynpass_op(ir, store);
  EXPECT(record->description == dynpass->describe(unit, dynpass_text("tour.store")));
  EXPECT(record->previous == find(ir, "tour.view") && record->next == twice && record->position != DYNPASS_NONE);
  EXPECT(record->properties == DYNPASS_EMPTY_DICTIONARY && dynpass_get(record->attributes, "note") == dynpass_string("n"));
  EXPECT(dynpass->node(record->location)->key.kind == DYNPASS_NODE_FILE_LOCATION);
  const DynpassBlockRecord *entry = dynpass_block(ir, record->block);
  EXPECT(entry->last == jump && entry->argument_count == 2 && entry->next == dynpass_successors(ir, jump)[0]);
  EXPECT(dynpass_region(ir, entry->region)->op == ir->root && dynpass_region(ir, entry->region)->last == entry->next);

  DynpassValueId stored = dynpass_operands(ir, store)[0];
  const DynpassValueRecord *value = dynpass_value(ir, stored);
  EXPECT(value->kind == DYNPASS_VALUE_ARGUMENT && value->owner == record->block && value->index == 1);
  EXPECT(dynpass->uses(unit, stored).len == 2);
  const DynpassUseRecord *use = FIRST(UseRecord, dynpass->uses(unit, dynpass_operands(ir, store)[1]));
  EXPECT(use->op == store && use->index == 1);

  EXPECT(dynpass->is_heard(unit, DYNPASS_SEVERITY_WARNING) && dynpass->fault(unit).len == 0);
  dynpass_emit(unit, DYNPASS_SEVERITY_WARNING, store, text);
  dynpass->emit_at_value(unit, DYNPASS_SEVERITY_NOTE, stored, dynpass_text("from here"));
  dynpass_count(unit, "functions", 1);
  if (dynpass->wants_graphs(unit)) dynpass->add_graph(unit, dynpass_text("Tour"), dynpass_text("digraph { a -> b }"));
}

// ---- The pass `edit` ----

static void edit_mlir(DynpassUnit *unit) {
  const DynpassTables *ir = dynpass->tables(unit);
  DynpassOpId view = find(ir, "tour.view"), store = find(ir, "tour.store"), twice = find(ir, "tour.twice");
  DynpassOpId jump = find(ir, "tour.jump");
  DynpassValueId x = dynpass_operands(ir, store)[0];
  DynpassNodeId i32 = dynpass_value(ir, x)->type_id, i8 = dynpass->parse_type(unit, dynpass_text("i8"));

  EXPECT(dynpass_replace(unit, dynpass_results(ir, view)[0], dynpass_operands(ir, view)[0]));
  EXPECT(dynpass_erase(unit, view) && dynpass_op(ir, view)->flags & DYNPASS_OP_ERASED);
  DynpassReplacement mapping = {x, dynpass_results(ir, twice)[0]};
  DynpassOpId copy = *FIRST(OpId, dynpass->clone_ops(unit, unit, ONE(store), ONE(mapping), dynpass_after(ir, twice)));
  EXPECT(dynpass->set_properties(unit, copy, dynpass_with(DYNPASS_EMPTY_DICTIONARY, "dry", dynpass_make(DYNPASS_NODE_UNIT, nothing, nothing, ""))));
  EXPECT(dynpass->set_attributes(unit, copy, dynpass_with(dynpass_op(ir, copy)->attributes, "note", DYNPASS_NONE)));
  EXPECT(dynpass->set_location(unit, copy, DYNPASS_NONE) && dynpass->move_ops(unit, ONE(store), dynpass_before(ir, jump)));

  DynpassOpSpec spec = dynpass_spec("other.op");
  spec.result_types = ONE(i32), spec.region_count = 1;
  DynpassOpId made = dynpass->create_op(unit, &spec, dynpass_before(ir, store));
  EXPECT(dynpass->clone_region(unit, unit, dynpass_regions(ir, twice)[0], nothing, dynpass_regions(ir, made)[0]));
  DynpassValueId first = dynpass_results(ir, made)[0], second = dynpass->add_result(unit, made, 1, i32);
  EXPECT(dynpass->set_type(unit, second, i8) && dynpass->erase_values(unit, ONE(first)));
  EXPECT(dynpass->set_operand(unit, store, 0, second));

  // A new block on the way to the old successor, and one that goes again.
  DynpassBlockId old = dynpass_successors(ir, jump)[0];
  DynpassRegionId region = dynpass_block(ir, old)->region;
  DynpassBlockId stop = dynpass->create_block(unit, region, DYNPASS_NONE), spare = dynpass->create_block(unit, region, old);
  DynpassValueId passed = dynpass->add_argument(unit, stop, 0, i32);
  spec = dynpass_spec("tour.jump");
  spec.operands = ONE(passed), spec.successors = ONE(old);
  EXPECT(dynpass->create_op(unit, &spec, dynpass_end_of(stop)) != DYNPASS_NONE);
  EXPECT(dynpass->set_successors(unit, jump, ONE(stop)) && dynpass->set_operands(unit, jump, ONE(x)));
  EXPECT(dynpass->move_block(unit, stop, region, old) && dynpass->erase_blocks(unit, ONE(spare)));
}

static void edit_llvm(DynpassUnit *unit) {
  const DynpassTables *ir = dynpass->tables(unit);
  DynpassOpId add = find(ir, "ll.add"), phi = find(ir, "ll.phi");
  DynpassValueId sum = dynpass_results(ir, add)[0];
  DynpassNodeId type = dynpass_value(ir, sum)->type_id;
  EXPECT(strcmp(DYNPASS_AT(char, ir->names, dynpass_value(ir, sum)->name), "sum") == 0);
  EXPECT(dynpass_constant(ir, dynpass_operands(ir, add)[1]) == dynpass_integer(type, 1));
  EXPECT(dynpass_has(ir, phi, DYNPASS_TRAIT_PHI) && dynpass_successors(ir, phi)[0] == dynpass_op(ir, add)->block);
  EXPECT(dynpass->node(dynpass->parse_type(unit, dynpass_text("ptr")))->key.kind == DYNPASS_NODE_POINTER_TYPE);
  EXPECT(dynpass->node(dynpass->parse_type(unit, dynpass_text("[2 x i8]")))->key.kind == DYNPASS_NODE_ARRAY_TYPE);
  EXPECT(dynpass->node(dynpass->parse_type(unit, dynpass_text("{ i8 }")))->key.kind == DYNPASS_NODE_STRUCT_TYPE);

  DynpassNodeId poison = dynpass_make(DYNPASS_NODE_TAGGED, nothing, nothing, "poison");
  EXPECT(dynpass->set_operand(unit, add, 1, dynpass->constant(unit, type, poison)));
  EXPECT(dynpass->set_value_name(unit, sum, dynpass_text("total")));
  EXPECT(dynpass->set_block_name(unit, dynpass_op(ir, phi)->block, dynpass_text("end")));
}

static void edit_module(void *state, void *summary, DynpassUnit *module) {
  (void)state, (void)summary;
  const DynpassTables *top = dynpass->tables(module);
  DYNPASS_FOR_EACH_OP(op, top)
    if (dynpass_attr(top, op, "sym_name") == dynpass_string("main"))
      (dynpass_is(top, op, "ll.func") ? edit_llvm : edit_mlir)(dynpass->function(module, op));
}

// ---- The pass `give-up` ----

static void give_up(void *state, void *summary, DynpassUnit *unit) {
  (void)state, (void)summary;
  dynpass->fail(unit, dynpass_text("gave up"));
}

DYNPASS_PASS(reader, "read", .summary = "Reads all that level 1 shows.", .flags = DYNPASS_PASS_READ_ONLY, .before = "edit",
             .options = DYNPASS_LIST(options), .create = create, .destroy = free, .summarize = summarize,
             .run = read_function, .discard = free);
DYNPASS_PASS(editor, "edit", .summary = "Makes every edit of level 1.", .after = "read", .finish = edit_module);
DYNPASS_PASS(quitter, "give-up", .summary = "Fails.", .flags = DYNPASS_PASS_TOP_LEVEL, .run = give_up);
DYNPASS_PLUGIN_WITH_DIALECTS("tour", "1.0.0", dialects, reader, editor, quitter)
