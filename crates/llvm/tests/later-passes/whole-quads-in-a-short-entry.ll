; RUN: llc-22 -load=%plugin -mcpu=gfx1200 -verify-machineinstrs %s -o - | FileCheck-22 %s
; RUN: env MIRFOLD_DISABLE_RULE=short-entry-before-whole-quads llc-22 -load=%plugin -mcpu=gfx1200 %s -o - | not FileCheck-22 %s

; All of the loop's body is hoisted into the entry block. The export there has to run without the helper lanes.

; CHECK: s_mov_b32 [[LIVE:s[0-9]+]], exec_lo
; CHECK: s_wqm_b32
; CHECK: s_and_b32 exec_lo, exec_lo, [[LIVE]]
; CHECK: export

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @shader(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) inreg %buffer, i32 %a0, i32 %a1, float %a2) {
entry:
  br label %loop1
loop1:
  %v1 = phi i32 [ 0, %entry ], [ %v1.next, %latch1 ]
  %v2 = call float @llvm.amdgcn.wqm(float %s2)
  call void @llvm.amdgcn.exp(i32 7, i32 1, float %v2, float poison, float poison, float poison, i1 false, i1 true)
  %v6 = call i32 @llvm.amdgcn.readfirstlane(i32 -2147483648)
  %v7.bits = bitcast float zeroinitializer to i32
  %v7.signed = xor i32 %v7.bits, %v6
  %v7 = bitcast i32 %v7.signed to float
  %v8 = call i1 @llvm.is.fpclass(float %v7, i32 869)
  br i1 %v8, label %exit1, label %rest1
rest1:
  br label %latch1
latch1:
  %v1.next = add i32 %v1, 1
  %v9.late = icmp uge i32 %v1, 2
  %v9 = or i1 %v9.late, %v8
  br i1 %v9, label %exit1, label %loop1
exit1:
  ret void
}
