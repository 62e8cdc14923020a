; RUN: llc-22 -load=%plugin -mcpu=gfx1100 -verify-machineinstrs %s -o - | FileCheck-22 %s
; RUN: env MIRFOLD_DISABLE_RULE=whole-wave-value-in-a-phi llc-22 -load=%plugin -mcpu=gfx1100 %s -o - | not FileCheck-22 %s

; The exports of two sources need their value in strict whole-quad mode. The loop stores that value first, and then 0.

; CHECK: Loop Header
; CHECK: global_store_b32 {{v\[[0-9:]+\]}}, [[VALUE:v[0-9]+]],
; CHECK: v_mov_b32_e32 [[VALUE]], 0
; CHECK: s_cbranch

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @shader(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) inreg %buffer, i32 %a0, i32 %a1, float %a2) {
entry:
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %id = and i32 %lane, 63
  %own = getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id
  %v5.at = getelementptr i8, ptr addrspace(1) %own, i32 40
  %v5 = load float, ptr addrspace(1) %v5.at, align 4
  call void @llvm.amdgcn.exp(i32 21, i32 1, float %v5, float poison, float poison, float poison, i1 false, i1 true)
  call void @llvm.amdgcn.exp(i32 22, i32 1, float zeroinitializer, float poison, float poison, float poison, i1 false, i1 true)
  br label %loop14
loop14:
  %v14 = phi i32 [ 0, %entry ], [ %v14.next, %latch14 ]
  %v21 = phi float [ %v5, %entry ], [ %v25, %latch14 ]
  %v24.at = getelementptr i8, ptr addrspace(1) %own, i32 132
  store volatile float %v21, ptr addrspace(1) %v24.at, align 4
  %v25 = call float @llvm.amdgcn.readfirstlane(float 0x0000000000000000)
  br label %latch14
latch14:
  %v14.next = add i32 %v14, 1
  %v26.last = and i32 %s0, 3
  %v26 = icmp uge i32 %v14, %v26.last
  br i1 %v26, label %exit14, label %loop14
exit14:
  ret void
}
