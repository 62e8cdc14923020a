// RUN: clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -fpass-plugin=%plugin -S %s -o - | FileCheck-22 %s
// RUN: env MIRFOLD_DISABLE_RULE=exec-copy-in-phi clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -fpass-plugin=%plugin -S %s -o - | not FileCheck-22 %s

// Every work-item stores four words, so nothing may write exec. If `field < 256` becomes a copy of exec,
// si-optimize-exec-masking-pre-ra puts exec in the place of `ok`, and so also in that of `id < 5`.

// CHECK-LABEL: {{^}}k:
// CHECK-NOT: {{^[[:space:]]+[sv]_[a-z0-9_]+ exec}}
// CHECK: s_endpgm

kernel void k(global uint *out, global const uint *in) {
  uint id = __builtin_amdgcn_workitem_id_x(), x = in[16 * id];
  bool ok = id < 5;
#pragma nounroll
  for (uint i = 0; i < 4; i++) {
    uint field = __builtin_amdgcn_ubfe(x, i, 8);
    out[16 * id + i] = ok && field > 3 ? field : 7;
    ok = field < 256;
  }
}
