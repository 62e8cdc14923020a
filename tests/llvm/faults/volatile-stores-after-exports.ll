; -mcpu=gfx1100 -O3 -global-isel
; blames: postmisched
; ends as: off offset:136 dlc; ... global_store_b64
;
; llc stores at 136 before it stores at 128.

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @fault(ptr addrspace(1) inreg %buffer, i32 %id) {
  %own = getelementptr i8, ptr addrspace(1) %buffer, i32 %id
  call void @llvm.amdgcn.exp(i32 7, i32 15, float 0.0, float 0.0, float -0.5, float 0.75, i1 false, i1 true)
  %x = load float, ptr addrspace(1) %own
  %sign = call float @llvm.copysign(float 0.0, float %x)
  call void @llvm.amdgcn.exp(i32 3, i32 15, float 0.0, float %sign, float 0.0, float -0.5, i1 false, i1 true)
  %first = getelementptr i8, ptr addrspace(1) %own, i32 128
  store volatile <2 x float> zeroinitializer, ptr addrspace(1) %first
  %second = getelementptr i8, ptr addrspace(1) %own, i32 136
  store volatile float 0.0, ptr addrspace(1) %second
  ret void
}
