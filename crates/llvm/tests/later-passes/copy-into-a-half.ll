; RUN: %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx1200 -mattr=+real-true16 %s -- -O1
; RUN: env MIRFOLD_DISABLE_RULE=half-tuple %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx1200 -mattr=+real-true16 %s -- -O1
; RUN: env MIRFOLD_DISABLE_RULE=half-tuple,wide-input-of-a-half not %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx1200 -mattr=+real-true16 %s -- -O1

; Here `half-tuple` happens to remove the shape, so it is turned off to show the fault.

; The copysign folds to a copy, whose low half is the low half of the stored word.

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @copy_into_a_half(ptr addrspace(4) %table, i32 %s0, i32 %s1, float %s2, ptr addrspace(1) %buffer) "amdgpu-flat-work-group-size"="1,256" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id
  %v1 = call half @llvm.amdgcn.readfirstlane(half 0xH3C00)
  %v2 = call half @llvm.copysign(half %v1, half %v1)
  %v5.at = getelementptr i8, ptr addrspace(1) %own, i32 40
  %v5 = load half, ptr addrspace(1) %v5.at, align 4
  %v6.one = insertelement <2 x half> poison, half %v2, i32 0
  %v6 = insertelement <2 x half> %v6.one, half %v5, i32 1
  %v28.at = getelementptr i8, ptr addrspace(1) %own, i32 136
  store volatile <2 x half> %v6, ptr addrspace(1) %v28.at, align 4
  ret void
}
