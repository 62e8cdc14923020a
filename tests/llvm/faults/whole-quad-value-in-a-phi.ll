; -mcpu=gfx1100 -O2
; blames: si-wqm
; ends as: s_wqm_b32 exec_lo, exec_lo; ... v_dual_mov_b32 v3, 0 :: v_dual_mov_b32 v4, 4.0
;
; The 4.0 is made in whole quads for the export, in the register of %r. Lanes that skip the branch lose their zeros.

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @fault(ptr addrspace(1) %out, i32 %x) {
entry:
  %is.odd = trunc i32 %x to i1
  br i1 %is.odd, label %then, label %join
then:
  call void @llvm.amdgcn.exp(i32 21, i32 1, float 0.0, float poison, float poison, float poison, i1 false, i1 true)
  call void @llvm.amdgcn.exp(i32 22, i32 1, float 4.0, float poison, float poison, float poison, i1 false, i1 true)
  br label %join
join:
  %r = phi <4 x float> [ splat (float 4.0), %then ], [ zeroinitializer, %entry ]
  store volatile <4 x float> %r, ptr addrspace(1) %out
  ret void
}
