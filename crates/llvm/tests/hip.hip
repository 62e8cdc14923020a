// HIP through clang, without ROCm: templates, atomics, calls, inline assembly, shared memory, whole-wave operations.

// DEFINE: %{hip} = env MIRFOLD_STATS=1 clang++-22 -x hip -nogpulib -nogpuinc -Werror -fpass-plugin=%plugin %s
// DEFINE: %{device} = %{hip} --offload-device-only --no-gpu-bundle-output
// DEFINE: %{folds} = FileCheck-22 %s --implicit-check-not=warning

// RUN: %{device} --offload-arch=gfx90a -O3 -mllvm -verify-machineinstrs -S -o %t.s 2>&1 | %{folds}
// RUN: %{device} --offload-arch=gfx1100 -O2 -g -mllvm -verify-machineinstrs -S -o %t.s 2>&1 | %{folds}

// The host's code generator is left alone.
// RUN: %{hip} --offload-host-only --offload-arch=gfx90a -O2 -S -o %t.s 2>&1 | count 0

// With -fgpu-rdc, lld generates the code.
// RUN: %{device} --offload-arch=gfx942 -O2 -fgpu-rdc -c -o %t.bc 2>&1 | count 0
// RUN: env MIRFOLD_STATS=1 ld.lld-22 --load-pass-plugin=%plugin --fatal-warnings -shared -plugin-opt=mcpu=gfx942 \
// RUN:   -mllvm -verify-machineinstrs %t.bc -o %t.so 2>&1 | %{folds}

// CHECK:      mirfold: statistics
// CHECK-NEXT: {{^ +[1-9][0-9]*}} runs on a function
// CHECK-NEXT: {{^ +0}} runs left to LLVM's pass
// CHECK:      inline-constant

#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

struct Table {
  int entries[40];
};

__device__ int counter;
__attribute__((constant)) float weights[4] = {0.5f, 3.0f, -4.0f, 1000.0f};

// The table is passed on the stack.
__device__ __attribute__((noinline)) int lookUp(Table table, int index) { return table.entries[index & 31] + 1000; }
__device__ __attribute__((noinline)) int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1) + counter; }

struct Shape {
  __device__ virtual float area(float scale) const { return 2.0f * scale; }
};
struct Square : Shape {
  __device__ float area(float scale) const override { return -scale * scale + 0.5f; }
};

template <class T, int Size> __global__ void reduce(T *out, const T *in, int n) {
  __shared__ T partial[Size];
  unsigned lane = __builtin_amdgcn_workitem_id_x();
  T sum = 0;
  for (int i = lane; i < n; i += Size)
    sum += in[i] * T(weights[i & 3]) + T(7);
  partial[lane] = sum;
  for (int step = Size / 2; step > 0; step /= 2) {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    if (lane < step)
      partial[lane] += partial[lane + step];
  }
  out[__builtin_amdgcn_workgroup_id_x()] = partial[0];
}

template __global__ void reduce<float, 64>(float *, const float *, int);
template __global__ void reduce<double, 4>(double *, const double *, int);
template __global__ void reduce<_Float16, 4>(_Float16 *, const _Float16 *, int);
template __global__ void reduce<long, 4>(long *, const long *, int);

// LLVM sums the lanes of an atomic addition in whole-wave mode.
__attribute__((visibility("default"))) __global__ void atomics(int *data, float *total, unsigned long *wide) {
  int lane = __builtin_amdgcn_workitem_id_x(), expected = 5;
  data[lane + 64] = __atomic_fetch_add(&counter, data[lane] + 3, __ATOMIC_RELAXED);
  __atomic_compare_exchange_n(data, &expected, lane, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  __hip_atomic_fetch_add(total, 1.5f, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __atomic_fetch_max(wide, 1UL << 40 | lane, __ATOMIC_SEQ_CST);
  (void)__atomic_load_n(data + 1, __ATOMIC_ACQUIRE);
}

__global__ void calls(int *data, const Table *table, float *area) {
  int lane = __builtin_amdgcn_workitem_id_x();
  Shape shape;
  Square square;
  data[lane] = lookUp(*table, lane) + factorial(data[lane]);
  area[lane] = (lane & 1 ? &shape : &square)->area(area[lane]);
}

__global__ void assembly(int *data, int uniform) {
  int lane = __builtin_amdgcn_workitem_id_x(), tied = 9, early;
  asm volatile("v_xor_b32 %1, %0, %2 ; %3 %4" : "+v"(tied), "=&v"(early) : "v"(lane * 4), "s"(1000), "n"(3) : "vcc");
  data[lane] = __builtin_amdgcn_update_dpp(0, tied + early, 0x111, 0xF, 0xF, false) +
               __builtin_amdgcn_readfirstlane(uniform | 16) + (int)__builtin_amdgcn_ballot_w64(lane > 3);
}
