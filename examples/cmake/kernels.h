#pragma once

#include <hip/hip_runtime_api.h>

// Each starts a kernel on `count` items in the GPU's memory. `count` is a multiple of the size of a workgroup.
void hash(unsigned *words, int count, int rounds);
void scale(float *values, const unsigned *words, int count);

constexpr int WorkgroupSize = 64;

__device__ inline unsigned itemNumber() {
  return __builtin_amdgcn_workgroup_id_x() * WorkgroupSize + __builtin_amdgcn_workitem_id_x();
}
