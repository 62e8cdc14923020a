// rocPRIM's block-wide scans, reductions, sorts and histograms, which use DPP, local memory and atomics.
#include <hip/hip_runtime.h>
#include <rocprim/block/block_histogram.hpp>
#include <rocprim/block/block_radix_sort.hpp>
#include <rocprim/block/block_reduce.hpp>
#include <rocprim/block/block_scan.hpp>
#include <rocprim/block/block_sort.hpp>

// Debian's headers call this, and its device libraries lack it.
extern "C" __device__ void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order, __memory_scope) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}

constexpr unsigned THREADS = 256, ITEMS = 4;

#define IN_PLACE(name, Value, ...)                                                                                     \
  extern "C" __global__ __launch_bounds__(THREADS) void name(Value *data) {                                            \
    using T = Value;                                                                                                   \
    T items[ITEMS], *own = data + (blockIdx.x * THREADS + threadIdx.x) * ITEMS;                                        \
    for (unsigned index = 0; index < ITEMS; index++)                                                                   \
      items[index] = own[index];                                                                                       \
    __VA_ARGS__;                                                                                                       \
    for (unsigned index = 0; index < ITEMS; index++)                                                                   \
      own[index] = items[index];                                                                                       \
  }

#define PRIMITIVES(name, Value)                                                                                        \
  IN_PLACE(scan_##name, Value, rocprim::block_scan<T, THREADS>().inclusive_scan(items, items))                         \
  IN_PLACE(reduce_##name, Value, rocprim::block_reduce<T, THREADS>().reduce(items, items[0], rocprim::maximum<T>()))   \
  IN_PLACE(radix_sort_##name, Value, rocprim::block_radix_sort<T, THREADS, ITEMS>().sort(items))                       \
  IN_PLACE(sort_##name, Value, rocprim::block_sort<T, THREADS>().sort(items[0]))

PRIMITIVES(byte, unsigned char)
PRIMITIVES(int, int)
PRIMITIVES(long, long long)
PRIMITIVES(float, float)
PRIMITIVES(double, double)
IN_PLACE(histogram, unsigned, __shared__ T bins[THREADS];
         rocprim::block_histogram<T, THREADS, ITEMS, THREADS>().histogram(items, bins); items[0] = bins[threadIdx.x])
