; -mcpu=gfx803 -O2
; blames: si-optimize-exec-masking-pre-ra
; ends as: s_and_b64 exec, exec, exec
;
; llc reads exec in the place of its copy from before `s_wqm_b64`, so the helper lanes stay on for the export.

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @fault(ptr addrspace(4) inreg %table) {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %latch ]
  %image = load <8 x i32>, ptr addrspace(4) %table, align 4
  %sampler = load <4 x i32>, ptr addrspace(4) %table, align 4
  %texel = call float @llvm.amdgcn.image.sample.1d(i32 1, float 0.0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  br label %latch
latch:
  %next = add i32 %trip, 1
  %is.last = icmp uge i32 %trip, 3
  br i1 %is.last, label %exit, label %loop
exit:
  call void @llvm.amdgcn.exp(i32 5, i32 1, float %texel, float poison, float poison, float poison, i1 false, i1 true)
  ret void
}
