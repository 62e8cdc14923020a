; -mcpu=gfx600 -O2
; blames: si-wqm
; ends as: s_wqm_b64 exec, exec; ... s_mov_b32 s1, s2; s_waitcnt vmcnt(0); buffer_store_dword
;
; Helper lanes are turned on for the sample. They are still on at the store, which has to leave them out.

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @fault(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %at, ptr addrspace(1) %out) {
  %texel = call float @llvm.amdgcn.image.sample.1d(i32 1, float %at, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  store volatile float %texel, ptr addrspace(1) %out
  ret void
}
