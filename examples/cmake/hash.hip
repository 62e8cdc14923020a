#include "kernels.h"

namespace kernels {

template <int Shift> __global__ void mix(unsigned *words, int rounds) {
  unsigned long state = words[itemNumber()];
  for (int round = 0; round < rounds; ++round) {
    state ^= (state >> Shift | state << (64 - Shift)) ^ state >> 7;
    state += 0x9E3779B97F4A7C15;
  }
  words[itemNumber()] = state >> 32;
}

} // namespace kernels

void hash(unsigned *words, int count, int rounds) {
  kernels::mix<19><<<count / WorkgroupSize, WorkgroupSize>>>(words, rounds);
  kernels::mix<41><<<count / WorkgroupSize, WorkgroupSize>>>(words, rounds);
}
