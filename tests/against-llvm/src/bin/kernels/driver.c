// Runs a kernel once. Prints the processor time that it took, in seconds, and a hash of its output.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COUNT = SIDE * SIDE };

void kernel(float *first, float *second, float *out);

static float *filled(uint32_t state) {
  float *buffer = malloc(COUNT * sizeof(float));
  if (!buffer) abort();
  for (int i = 0; i < COUNT; i++) {
    state = state * 1664525 + 1013904223;
    buffer[i] = 0.5f + (state >> 16) / 65536.0f;
  }
  return buffer;
}

int main(void) {
  float *first = filled(1), *second = filled(2), *out = filled(3);
  clock_t start = clock();
  kernel(first, second, out);
  double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  uint64_t hash = 0;
  for (int i = 0; i < COUNT; i++) {
    uint32_t bits;
    memcpy(&bits, &out[i], sizeof bits);
    hash = hash * 1000003 + bits;
  }
  printf("%f %llx\n", seconds, (unsigned long long)hash);
}
