; RUN: llc-22 -load=%plugin -mcpu=gfx942 -verify-machineinstrs %s -o /dev/null
; RUN: env MIRFOLD_DISABLE_RULE=masked-branch-condition not --crash llc-22 -load=%plugin -mcpu=gfx942 -verify-machineinstrs %s -o /dev/null 2>&1 | FileCheck-22 %s

; The second branch is on a ballot of the first one's condition, which the fold turns into an and with exec.

; CHECK: Kill missing from LiveVariables

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(4) %table, i32 %s0, i32 %s1, float %s2, ptr addrspace(1) %buffer) "amdgpu-flat-work-group-size"="1,256" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id
  %v4.at = getelementptr i8, ptr addrspace(1) %own, i32 32
  %v4.word = load i32, ptr addrspace(1) %v4.at
  %v4 = trunc i32 %v4.word to i1
  br i1 %v4, label %then10, label %join10
then10:
  %v6.at = getelementptr i8, ptr addrspace(1) %own, i32 128
  store volatile i32 zeroinitializer, ptr addrspace(1) %v6.at, align 4
  br label %join10
join10:
  %v13.mask = call i64 @llvm.amdgcn.ballot(i1 %v4)
  %v13.some = shl i64 %v13.mask, 0
  %v13 = call i1 @llvm.amdgcn.inverse.ballot(i64 %v13.some)
  br i1 %v13, label %then19, label %join19
then19:
  %v16.at = getelementptr i8, ptr addrspace(1) %own, i32 136
  store volatile float zeroinitializer, ptr addrspace(1) %v16.at, align 4
  br label %join19
join19:
  ret void
}
