// C whose IR has many kinds of instruction, type and global.

#include <complex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

typedef float Lanes __attribute__((vector_size(16)));
struct __attribute__((packed)) Header { char tag; unsigned size : 20, kind : 4; long double scale; };
union Word { int bits; float real; };
struct Large { long items[8]; };

static const char *const names[] = {"a;b", "tab\t", "\xff\"quote\""};
_Thread_local int depth = 3;
atomic_int counter;
int table[4][4] = {[2] = {1, 2}}, *inside = &table[2][1];
extern int optional(void) __attribute__((weak));

int sum(int count, ...) {
  va_list list;
  va_start(list, count);
  int total = 0;
  while (count--) total += va_arg(list, int);
  va_end(list);
  return total;
}
int total(int, ...) __attribute__((alias("sum")));

__attribute__((constructor)) static void start(void) { depth = optional ? optional() : 0; }

int dispatch(const unsigned char *code) {
  static void *const steps[] = {&&add, &&twice, &&stop};
  int value = 0;
  goto *steps[*code++];
add: value++; goto *steps[*code++];
twice: value *= 2; goto *steps[*code++];
stop: return value;
}

int exchange(volatile int *port, int expected) {
  atomic_fetch_add_explicit(&counter, *port, memory_order_relaxed);
  atomic_thread_fence(memory_order_acquire);
  __asm__ volatile("" : "+r"(expected) : : "memory");
  __asm__ goto("" : : : : out);
  return atomic_compare_exchange_weak(&counter, &expected, 1);
out: return -1;
}

Lanes mix(Lanes a, Lanes b) { return __builtin_shufflevector(a * b, -a, 0, 5, 2, 7); }
double complex turn(double complex z, struct Header *h) { return z * I * h->scale / h->size; }
unsigned __int128 wide(unsigned __int128 a, _BitInt(37) b) { return a / 10 + b; }

struct Large describe(struct Large large, int n, union Word word) {
  char line[n + 1];
  memset(line, '-', n);
  line[n] = 0;
  switch (word.bits & 7) {
  case 0: case 3: puts(line); break;
  case 1: printf("%s %g\n", names[n % 3], word.real + 0.1f); break;
  case 7: __builtin_unreachable();
  }
  for (int i = 0; i < n; i++) large.items[i & 7] += table[i & 3][1];
  return large;
}
