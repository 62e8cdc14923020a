#include "kernels.h"

namespace kernels {

__global__ void toFloat(float *values, const unsigned *words) {
  unsigned word = words[itemNumber()];
  values[itemNumber()] = float((word >> 8 & 0xFFFF) * 7) * 0.25f + 1000.0f;
}

} // namespace kernels

void scale(float *values, const unsigned *words, int count) {
  kernels::toFloat<<<count / WorkgroupSize, WorkgroupSize>>>(values, words);
}
