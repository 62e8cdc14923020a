; RUN: llc-22 -load=%plugin -mcpu=gfx942 -global-isel -verify-machineinstrs -filetype=obj %s -o /dev/null
; RUN: llc-22 -load=%plugin -mcpu=gfx942 -global-isel -O1 -verify-machineinstrs -filetype=obj %s -o /dev/null
; RUN: env MIRFOLD_DISABLE_RULE=pair-at-an-odd-register not llc-22 -load=%plugin -mcpu=gfx942 -global-isel -filetype=obj %s -o /dev/null 2>&1 | FileCheck-22 %s

; The fold finds the second value to be 2, and moves that into a pair. The two stores then merge into one of three words.

; CHECK: requires even aligned vector registers

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(4) %table, i32 %s0, i32 %s1, float %s2, ptr addrspace(1) %buffer) "amdgpu-flat-work-group-size"="1,256" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id
  %v25.at = getelementptr i8, ptr addrspace(1) %own, i32 128
  store i32 zeroinitializer, ptr addrspace(1) %v25.at, align 4
  %v26.mask = call i64 @llvm.amdgcn.ballot(i1 false)
  %v26 = xor i64 %v26.mask, 2
  %v27.at = getelementptr i8, ptr addrspace(1) %own, i32 132
  store i64 %v26, ptr addrspace(1) %v27.at, align 4
  ret void
}
