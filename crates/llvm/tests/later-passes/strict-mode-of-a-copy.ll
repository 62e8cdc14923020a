; RUN: %llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx908 -o /dev/null %s
; RUN: env MIRFOLD_DISABLE_RULE=strict-mode-of-an-accumulator \
; RUN:   not --crash %llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx908 -o /dev/null %s

; The argument reaches both blocks by way of a copy, and nothing else reads it.

define amdgpu_ps void @in_both_arms(i32 inreg %flag, i32 %bits) {
entry:
  %value = bitcast i32 %bits to float
  %is_set = icmp ne i32 %flag, 0
  br i1 %is_set, label %then, label %else
then:
  %first = call float @llvm.amdgcn.strict.wqm(float %value)
  call void @llvm.amdgcn.exp(i32 1, i32 15, float 1.0, float %first, float 2.0, float 2.0, i1 false, i1 true)
  ret void
else:
  %second = call float @llvm.amdgcn.strict.wqm(float %value)
  call void @llvm.amdgcn.exp(i32 1, i32 1, float %second, float poison, float poison, float poison, i1 false, i1 true)
  ret void
}
