int area(int width, int height) {
  int perimeter = 2 * (width + height);
  (void)perimeter;
  return width * height;
}
