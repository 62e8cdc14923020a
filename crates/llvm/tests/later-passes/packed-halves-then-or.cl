// RUN: clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -fpass-plugin=%plugin -S %s -o - | FileCheck-22 %s
// RUN: env MIRFOLD_DISABLE_RULE=sdwa-result-in-or-or-shift clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -fpass-plugin=%plugin -S %s -o - | not FileCheck-22 %s

// The stored word has the bits of `tag` or-ed in, so the sum and an or have to be there. si-peephole-sdwa takes the or
// for a merge of two SDWA results, though the conversion's low half is occupied, and drops both.

// CHECK-LABEL: {{^}}k:
// CHECK: v_{{(or3?|and_or|lshl_or|bitop3)_b}}
// CHECK: s_endpgm

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global uint *out, global const ushort *in) {
  uint id = __builtin_amdgcn_workitem_id_x();
  ushort a = in[32 * id], b = in[32 * id + 3];
  ushort tag = (ushort)(a + b) << 8;
  float x = in[32 * id + 8] & 255, y = in[32 * id + 12] & 255;
  half2 h = (half2)((half)__builtin_floorf(x * 0.3f), (half)__builtin_floorf(y * 0.7f));
  out[16 * id] = __builtin_astype(h, uint) | tag;
}
