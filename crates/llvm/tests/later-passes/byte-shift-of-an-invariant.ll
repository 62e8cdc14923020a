; RUN: llc-22 -load=%plugin -mcpu=gfx1030 -verify-machineinstrs %s -o /dev/null
; RUN: env MIRFOLD_DISABLE_RULE=shift-of-an-invariant not --crash llc-22 -load=%plugin -mcpu=gfx1030 -verify-machineinstrs %s -o /dev/null 2>&1 | FileCheck-22 %s

; The lane read hides the count of 24 until the fold, so the shift has not been hoisted with its source.

; CHECK: killed in block, but needed live out

target triple = "amdgcn-amd-amdpal"

define amdgpu_gfx void @f(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) %own, i32 %a0, i32 %a1, float %a2) {
entry:
  %v7 = call i32 @llvm.amdgcn.ubfe(i32 255, i32 0, i32 24)
  br label %loop1
loop1:
  %v1 = phi i32 [ 0, %entry ], [ %v1.next, %latch1 ]
  %v2.at = getelementptr i8, ptr addrspace(1) %own, i32 8
  %v2 = load <2 x half>, ptr addrspace(1) %v2.at, align 4
  %v3 = fneg <2 x half> %v2
  %v4 = call i32 @llvm.amdgcn.readfirstlane(i32 24)
  %v5.word = bitcast <2 x half> %v3 to i32
  %v5 = shl i32 %v5.word, %v4
  %v6 = ashr i32 %v5, 24
  %v8.low = lshr i32 %v6, 11
  %v8 = and i32 %v8.low, %v7
  %v10 = icmp ult i32 %v8, 2
  %v11.mask = call i32 @llvm.amdgcn.ballot(i1 %v10)
  %v11 = add i32 %v11.mask, 0
  %v12.at = getelementptr i8, ptr addrspace(1) %own, i32 128
  store volatile i32 %v11, ptr addrspace(1) %v12.at, align 4
  br label %latch1
latch1:
  %v1.next = add i32 %v1, 1
  %v13 = icmp uge i32 %v1, 1
  br i1 %v13, label %exit1, label %loop1
exit1:
  %v15.bits = and i32 %v6, 2
  %v15 = icmp ne i32 %v15.bits, 0
  br i1 %v15, label %then20, label %join20
then20:
  %v17.at = getelementptr i8, ptr addrspace(1) %own, i32 132
  store volatile i32 zeroinitializer, ptr addrspace(1) %v17.at, align 4
  br label %join20
join20:
  ret void
}
