// A kernel is left to LLVM by a pattern in the environment, or by an annotation.

// DEFINE: %{clang} = clang++-22 -x hip -nogpulib -nogpuinc --offload-device-only --offload-arch=gfx90a -O3 -S -cuid=1 %s
// DEFINE: %{counts} = MIRFOLD_STATS=1 %{clang} -fpass-plugin=%plugin -o %t.s 2>&1 | FileCheck-22 %s
// RUN: env %{counts} -DFIRST= -DSECOND=
// RUN: env MIRFOLD_SKIP='ns::mix<19>' %{counts} -DFIRST=', which is left' -DSECOND=
// RUN: env MIRFOLD_SKIP='other<1, 2>, _ZN2ns3mixILi41*' %{counts} -DFIRST= -DSECOND=', which is left'
// RUN: printf '\357\273\277# A list\r\n\r\n ns::mix<*>  # both\r\n' > %t.list
// RUN: env MIRFOLD_SKIP=@%t.list %{counts} -DFIRST=', which is left' -DSECOND=', which is left'
// CHECK:     mirfold: statistics of {{.*}}skip.hip for gfx90a
// CHECK-DAG: {{^ +}}0  rewrites in annotated, which is left to LLVM's pass
// CHECK-DAG: rewrites in ns::mix<19>[[FIRST]]{{( to LLVM's pass)?$}}
// CHECK-DAG: rewrites in ns::mix<41>[[SECOND]]{{( to LLVM's pass)?$}}

// It then gets exactly LLVM's code, and no warning.
// RUN: %{clang} -o %t.plain.s
// RUN: %{clang} -fpass-plugin=%plugin -o - | not diff %t.plain.s -
// RUN: env MIRFOLD_SKIP='*' %{clang} -fpass-plugin=%plugin -o - 2>&1 | diff %t.plain.s -

// RUN: env MIRFOLD_SKIP=@%t.missing not %{clang} -fpass-plugin=%plugin -o %t.s 2>&1 | FileCheck-22 %s --check-prefix=BAD
// RUN: env MIRFOLD_SKIP='[a' not %{clang} -fpass-plugin=%plugin -o %t.s 2>&1 | FileCheck-22 %s --check-prefix=BAD
// BAD: mirfold: error: MIRFOLD_SKIP=

struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

namespace ns {
template <int Shift> __attribute__((global)) void mix(unsigned long *words) {
  unsigned long &word = words[__builtin_amdgcn_workitem_id_x()];
  word ^= (word >> Shift | word << (64 - Shift)) ^ word >> 7;
}
template __attribute__((global)) void mix<19>(unsigned long *);
template __attribute__((global)) void mix<41>(unsigned long *);
} // namespace ns

extern "C" __attribute__((global, annotate("mirfold-skip"))) void annotated(unsigned *words) {
  words[__builtin_amdgcn_workitem_id_x()] *= 7;
}
