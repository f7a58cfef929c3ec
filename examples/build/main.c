#include <stdio.h>

int area(int width, int height);

int main(void) {
  printf("%d\n", area(6, 7));
}
