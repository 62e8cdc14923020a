// OpenCL through clang, and through lld's two kinds of LTO.

// DEFINE: %{clang} = env MIRFOLD_STATS=1 clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -Werror \
// DEFINE:   -cl-no-stdinc -fpass-plugin=%plugin %s
// DEFINE: %{folds} = FileCheck-22 %s --implicit-check-not=warning
// RUN: %{clang} -O2 -g -mllvm -verify-machineinstrs -S -o %t.s 2>&1 | %{folds}
// RUN: %{clang} -Os -mllvm -global-isel -mllvm -verify-machineinstrs -S -o %t.s 2>&1 | %{folds}
// RUN: %{clang} -O0 -S -o %t.s 2>&1 | count 0

// DEFINE: %{lld} = env MIRFOLD_STATS=1 ld.lld-22 --load-pass-plugin=%plugin -shared %t.o -o %t.so
// RUN: %{clang} -O2 -flto -c -o %t.o
// RUN: %{lld} 2>&1 | %{folds}
// RUN: %{lld} --lto-partitions=2 2>&1 | %{folds}
// RUN: %{clang} -O2 -flto=thin -c -o %t.o
// RUN: %{lld} 2>&1 | %{folds}

// CHECK:      mirfold: statistics
// CHECK-NEXT: {{^ +[1-9][0-9]*}} runs on a function
// CHECK-NEXT: {{^ +0}} runs left to LLVM's pass
// CHECK:      dead-move

// RUN: %{clang} -O2 -gline-tables-only -Rpass=mirfold -Rpass-missed=mirfold -S -o %t.s 2>&1 \
// RUN:   | FileCheck-22 %s --check-prefix=REMARK

kernel void scale(global int *data) {
  global int *own = data + __builtin_amdgcn_workitem_id_x();
  // REMARK-DAG: opencl.cl:[[#@LINE+1]]:{{[0-9]+}}: remark: inline-constant
  int sum = *own ^ 7;
  // REMARK-DAG: opencl.cl:[[#@LINE+1]]:{{[0-9]+}}: remark: %{{[0-9]+}} stays: {{.*}}no literal on gfx90a
  *own = sum * 1000;
}

kernel void pick(global float *data, int index) {
  volatile float table[20];
  table[index] = data[0] + 2.0f;
  data[1] = table[3];
}
