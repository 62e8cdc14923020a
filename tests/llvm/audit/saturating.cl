// For gfx803, llc drops the saturation.
kernel void lower(global uint *out, global const uint *in) {
  uint i = __builtin_amdgcn_workitem_id_x();
  out[i] = __builtin_elementwise_sub_sat(LIMIT, in[i] * 3) + 1;
}
