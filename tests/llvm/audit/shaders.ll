; Shaders whose form changes late, though no pass changes what they do.
target triple = "amdgcn-amd-amdpal"

; The results of a load with a status are zeroed first, and tied to it.
define amdgpu_ps float @sparse(<8 x i32> inreg %image, i32 %x) {
  %r = call { float, i32 } @llvm.amdgcn.image.load.1d.sl_f32i32s.i32(i32 1, i32 %x, <8 x i32> %image, i32 1, i32 0)
  %v = extractvalue { float, i32 } %r, 0
  ret float %v
}

; Each return becomes a jump to the end of the code.
define amdgpu_ps float @two_returns(i32 inreg %s, float %a) {
  %c = icmp eq i32 %s, 0
  br i1 %c, label %one, label %other
one:
  ret float 1.0
other:
  %r = fmul float %a, %a
  ret float %r
}

define amdgpu_ps float @demotes(float %a) {
  %keeps = fcmp olt float %a, 1.0
  call void @llvm.amdgcn.wqm.demote(i1 %keeps)
  %is.real = call i1 @llvm.amdgcn.ps.live()
  %r = select i1 %is.real, float %a, float 2.0
  ret float %r
}

define amdgpu_cs void @reduces(ptr addrspace(1) %out, i32 %x) {
  %most = call i32 @llvm.amdgcn.wave.reduce.umax(i32 %x, i32 1)
  store i32 %most, ptr addrspace(1) %out
  ret void
}

define amdgpu_cs_chain void @chains(ptr inreg %next, i32 inreg %s, i32 %v) {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %next, i32 -1, i32 inreg %s, i32 %v, i32 0)
  unreachable
}
