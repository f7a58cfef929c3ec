// Strong copies of pointers, whose retains and releases are mostly needless.

void visit(id object);
id make(void);

id identity(id object) { return object; }
id forward(void) { return make(); }
void unused(id a, id b) { id c = a, d = b; }

void nested(id object) {
  id outer = object;
  { id inner = outer; visit(inner); visit(inner); }
  visit(outer);
}

void one_side(id object, int wanted) {
  id copy = object;
  if (wanted) visit(copy);
}

void each_round(id object, int rounds) {
  while (rounds--) { id copy = object; visit(copy); }
  visit(object);
}
