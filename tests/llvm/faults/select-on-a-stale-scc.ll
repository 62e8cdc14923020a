; -mcpu=gfx942 -O2
; blames: si-pre-emit-peephole
; ends as: v_cmp_gt_f32_e32 vcc, s1, v0; s_cselect_b32 s6, s0, s3
;
; The stored value has to be %last. llc removes the `s_and_b64` that sets SCC, so the select reads the overflow of the
; addition.

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fault(ptr addrspace(1) %out, float %start, float %end, i32 %step, i32 %last) {
entry:
  br label %loop
loop:
  %at = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f = phi float [ %start, %entry ], [ %g, %loop ]
  %g = fadd float %f, 1.0
  %sum = add i32 %step, %at
  %more = fcmp olt float %g, %end
  %next = select i1 %more, i32 %sum, i32 %last
  br i1 %more, label %loop, label %done
done:
  store volatile i32 %next, ptr addrspace(1) %out
  ret void
}
