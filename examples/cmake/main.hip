#include "kernels.h"
#include <cstdio>

int main() {
  constexpr int Count = 4 * WorkgroupSize;
  unsigned *words = nullptr;
  float *values = nullptr;
  if (hipMalloc(&words, Count * sizeof *words) || hipMalloc(&values, Count * sizeof *values) ||
      hipMemset(words, 1, Count * sizeof *words)) {
    std::fputs("there is no GPU\n", stderr);
    return 1;
  }
  hash(words, Count, 100);
  scale(values, words, Count);
  float first = 0;
  if (hipMemcpy(&first, values, sizeof first, hipMemcpyDeviceToHost))
    return 1;
  std::printf("%g\n", first);
}
