// Uses all that ABI level 2 adds, on tour.ll: each function, each query of the standard analyses, and an analysis of
// its own. An answer that is not as the level promises fails the pass.

#include "dynpass.h"

#define EXPECT(condition) \
  if (!(condition)) dynpass->fail(unit, dynpass_text("expected " #condition))

// Calls a query of a result.
#define ASK(result, Table, query, ...) \
  ((const Table *)(result)->table)->query((result)->state, unit, ##__VA_ARGS__)

// ---- An analysis: how many operations the top level has

typedef struct {
  uint32_t (*count)(void *state, DynpassUnit *unit);
} Census;

static void *summarize_census(DynpassUnit *module) { return (void *)(uintptr_t)dynpass->tables(module)->ops.len; }
static void *compute_census(void *summary, DynpassUnit *function) { return (void)function, summary; }
static void forget(void *number) { (void)number; }
static uint64_t digest_census(void *summary, DynpassOpId symbol) { return (void)summary, symbol; }
static uint32_t count(void *state, DynpassUnit *unit) { return (void)unit, (uint32_t)(uintptr_t)state; }

static const Census census_queries = {count};
DYNPASS_ANALYSIS(census, "census@1", "Counts the top level.", census_queries, .compute = compute_census,
                 .destroy = forget, .summarize = summarize_census, .discard = forget, .digest = digest_census);

// ---- A pass that asks

// The operation of this name that comes after so many others of that name.
static DynpassOpId find(const DynpassTables *ir, const char *name, int earlier) {
  DYNPASS_FOR_EACH_OP(op, ir) if (dynpass_is(ir, op, name) && earlier-- == 0) return op;
  return DYNPASS_NONE;
}

static const DynpassAnalysis *result_of(DynpassUnit *unit, const char *name) {
  return dynpass2->analysis(unit, dynpass_text(name));
}

static void read_in_place(DynpassUnit *unit, DynpassNodeId id) {
  const DynpassNodeRecord *record = dynpass->node(id);
  const DynpassPackedNode *node = dynpass2->nodes()[id >> DYNPASS_NODE_PAGE_BITS][id % (1 << DYNPASS_NODE_PAGE_BITS)];
  const int64_t *integers = (const int64_t *)(node + 1);
  const DynpassNodeId *children = (const DynpassNodeId *)(integers + node->integer_count);
  EXPECT(node->kind == record->key.kind && node->holds == record->holds);
  EXPECT(node->depth == record->depth && node->weight == record->weight);
  EXPECT(node->integer_count == record->key.integers.len && node->child_count == record->key.children.len);
  EXPECT(node->byte_count == record->key.bytes.len);
  EXPECT(!node->byte_count || !memcmp(children + node->child_count, record->key.bytes.data, node->byte_count));
  for (uint32_t index = 0; index < node->integer_count; index++)
    EXPECT(integers[index] == *DYNPASS_AT(int64_t, record->key.integers, index));
  for (uint32_t index = 0; index < node->child_count; index++)
    if (children[index] != DYNPASS_NONE) read_in_place(unit, children[index]);
}

static void ask_about_memory(DynpassUnit *unit, const DynpassTables *ir) {
  DynpassOpId load = find(ir, "ll.load", 0), outer = find(ir, "ll.store", 0), inner = find(ir, "ll.store", 1);
  DynpassValueId pair = dynpass_operands(ir, inner)[1], second = dynpass_operands(ir, load)[0];
  const DynpassAnalysis *alias = result_of(unit, "alias"), *ssa = result_of(unit, "memory-ssa@1");
  EXPECT(alias->table_size >= sizeof(DynpassAliasQueries));

  DynpassSlice accesses = ASK(alias, DynpassAliasQueries, accesses, load);
  DynpassMemoryAccess read = *DYNPASS_AT(DynpassMemoryAccess, accesses, 0);
  EXPECT(accesses.len == 1 && read.mod_ref == DYNPASS_ACCESS_READ && read.resource == DYNPASS_RESOURCE_MEMORY);
  EXPECT(read.location.pointer == second && read.location.access == load && read.location.size == 4 && read.groups);
  DynpassMemoryLocation first = {pair, DYNPASS_NONE, 4}, all = {pair, DYNPASS_NONE, DYNPASS_SIZE_ONWARD};
  EXPECT(ASK(alias, DynpassAliasQueries, alias, first, read.location) == DYNPASS_ALIAS_NO);
  EXPECT(ASK(alias, DynpassAliasQueries, alias, all, read.location) == DYNPASS_ALIAS_MAY);
  EXPECT(ASK(alias, DynpassAliasQueries, alias, first, first) == DYNPASS_ALIAS_MUST);
  DynpassAddress address = ASK(alias, DynpassAliasQueries, address, second);
  EXPECT(address.base == pair && address.index == DYNPASS_NONE && address.offset == 4);
  DynpassMemoryObject object = ASK(alias, DynpassAliasQueries, object, second);
  EXPECT(object.value == pair && object.is_identified && object.dies_on_return && object.dies_on_unwind && object.size == 8);

  uint32_t written = ASK(ssa, DynpassMemorySsaQueries, after, outer), phi = ASK(ssa, DynpassMemorySsaQueries, before, inner);
  DynpassMemoryState state = *DYNPASS_AT(DynpassMemoryState, ASK(ssa, DynpassMemorySsaQueries, states), written);
  EXPECT(state.writer == outer && state.block == dynpass_op(ir, outer)->block && state.parent == 0);
  EXPECT(ASK(ssa, DynpassMemorySsaQueries, incoming, phi).len == 2);
  EXPECT(ASK(ssa, DynpassMemorySsaQueries, clobber, load) == written);
  EXPECT(ASK(ssa, DynpassMemorySsaQueries, clobber_between, read, phi, 0) == written);
  dynpass2->release(alias);
  dynpass2->release(ssa);

  const DynpassInterfaceRecord *interface = DYNPASS_AT(DynpassInterfaceRecord, dynpass_op(ir, load)->description->interfaces, 0);
  EXPECT(interface->name == dynpass_string("load"));
  EXPECT(*DYNPASS_AT(DynpassNodeId, interface->arguments, 0) == dynpass_string("pointer"));
}

static void ask_about_control(DynpassUnit *unit, const DynpassTables *ir) {
  DynpassOpId call = find(ir, "ll.call", 0), self = dynpass->declaration(unit);
  DynpassBlockId entry = dynpass_op(ir, find(ir, "ll.br", 0))->block, body = dynpass_op(ir, find(ir, "ll.load", 0))->block;
  const DynpassAnalysis *loops = result_of(unit, "loops"), *trees = result_of(unit, "post-dominators");
  const DynpassAnalysis *graph = result_of(unit, "call-graph");

  DynpassLoop loop = *DYNPASS_AT(DynpassLoop, ASK(loops, DynpassLoopQueries, loops), 0);
  EXPECT(loop.header == body && loop.preheader == entry && loop.parent == DYNPASS_NONE && loop.depth == 1);
  EXPECT(ASK(loops, DynpassLoopQueries, blocks, 0).len == 1 && ASK(loops, DynpassLoopQueries, innermost, body) == 0);
  EXPECT(!ASK(loops, DynpassLoopQueries, contains, 0, entry));

  DynpassPostDominatorNode node = *DYNPASS_AT(DynpassPostDominatorNode, ASK(trees, DynpassPostDominatorQueries, nodes), body);
  EXPECT(node.parent == dynpass_op(ir, call)->block && node.end == node.start + 2);
  EXPECT(*DYNPASS_AT(DynpassBlockId, ASK(trees, DynpassPostDominatorQueries, preorder), node.start) == body);

  DynpassOpId leaf = *DYNPASS_AT(DynpassOpId, ASK(graph, DynpassCallGraphQueries, callees, self), 0);
  EXPECT(leaf == dynpass->resolve(unit, call, dynpass_symbol("leaf")));
  EXPECT(*DYNPASS_AT(DynpassOpId, ASK(graph, DynpassCallGraphQueries, callers, leaf), 0) == self);
  EXPECT(ASK(graph, DynpassCallGraphQueries, bottom_up).len >= 3);
  EXPECT(!ASK(graph, DynpassCallGraphQueries, is_recursive, self) && !ASK(graph, DynpassCallGraphQueries, calls_indirectly, self));
  dynpass2->release(loops);
  dynpass2->release(trees);
  dynpass2->release(graph);
}

// Warns of each word of its option, in `main`.
static void ask(void *state, void *summary, DynpassUnit *unit) {
  const DynpassTables *ir = dynpass->tables(unit);
  const DynpassOptionValue *words = (const DynpassOptionValue *)state;
  (void)summary;
  EXPECT(dynpass_attr(ir, ir->root, "sym_name") != dynpass_string("untouched"));
  read_in_place(unit, dynpass_op(ir, ir->root)->properties);
  const DynpassAnalysis *own = result_of(unit, "census");
  EXPECT(ASK(own, Census, count) == dynpass->top_level(unit)->ops.len);
  dynpass2->release(own);
  if (dynpass_attr(ir, ir->root, "sym_name") == dynpass_string("main")) {
    ask_about_memory(unit, ir);
    ask_about_control(unit, ir);
    const char *word = words->text;
    for (int64_t index = 0; index < words->integer; index++, word += strlen(word) + 1)
      dynpass_emit(unit, DYNPASS_SEVERITY_WARNING, ir->root, word);
  }
  dynpass2->mark_fixpoint(unit);
}

static const DynpassOptionDescriptor ask_options[] = {{"words", "What to say.", DYNPASS_OPTION_LIST, "one,two", NULL}};
DYNPASS_PASS(ask_pass, "ask", .summary = "Asks every query.", .flags = DYNPASS_PASS_READ_ONLY | DYNPASS_PASS_OPTIMIZES,
             .options = DYNPASS_LIST(ask_options), .run = ask);
DYNPASS_REQUIRES(ask_pass, "ask", "alias memory-ssa loops post-dominators call-graph census");

// ---- A pass that edits

// Names the entry block, and asks for a variable.
static void edit_function(void *data, DynpassUnit *unit, DynpassOpId declaration) {
  const DynpassTables *ir = dynpass->tables(unit);
  EXPECT(declaration == dynpass->declaration(unit));
  dynpass->set_block_name(unit, dynpass_region(ir, dynpass_regions(ir, ir->root)[0])->first, dynpass_text((const char *)data));
  DynpassNodeId i32 = dynpass->parse_type(unit, dynpass_text("i32"));
  DynpassOpSpec spec = dynpass_spec("ll.global");
  spec.properties = dynpass_with(spec.properties, "sym_name", dynpass_string("requested"));
  spec.properties = dynpass_with(spec.properties, "linkage", dynpass_string("external"));
  spec.properties = dynpass_with(spec.properties, "type", dynpass_make(DYNPASS_NODE_TYPE, DYNPASS_SLICE(&i32, 1), dynpass_slice(NULL, 0, 0), ""));
  EXPECT(dynpass2->request_symbol(unit, &spec, false) == dynpass_symbol("requested"));
}

static void edit(void *state, void *summary, DynpassUnit *module) {
  (void)state, (void)summary;
  const DynpassTables *top = dynpass->tables(module);
  DynpassOpId functions[] = {find(top, "ll.func", 0), find(top, "ll.func", 1)};
  dynpass2->edit_functions(module, DYNPASS_SLICE(functions, 2), edit_function, (void *)"start");
}

DYNPASS_PASS(edit_pass, "edit", .summary = "Edits two functions at once.", .finish = edit);

DYNPASS_PLUGIN_WITH_ANALYSES("tour", "2.0.0", (census), ask_pass, edit_pass)
