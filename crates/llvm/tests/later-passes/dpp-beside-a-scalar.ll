; RUN: %llc -mcpu=gfx1100 -o %t.s %s
; RUN: llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -o /dev/null %t.s
; RUN: FileCheck-22 %s < %t.s
; RUN: env MIRFOLD_DISABLE_RULE=dpp-beside-a-scalar %llc -mcpu=gfx1100 -o %t.s %s
; RUN: not llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -o /dev/null %t.s

; Each shuffle becomes a DPP move, which may merge only with a reader whose other source is a vector register.

; CHECK-LABEL: {{^}}scalar:
; CHECK: v_mov_b32_dpp
; CHECK-LABEL: {{^}}constant:
; CHECK: v_mov_b32_dpp
; CHECK-LABEL: {{^}}vector:
; CHECK: v_xor_b32_dpp

define i32 @scalar(i32 %a, i32 inreg %b) {
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %other = xor i32 %lane, 1
  %at = shl i32 %other, 2
  %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %at, i32 %a)
  %less = icmp ult i32 %moved, %b
  %r = zext i1 %less to i32
  ret i32 %r
}

define i32 @constant(i32 %a) {
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %other = xor i32 %lane, 1
  %at = shl i32 %other, 2
  %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %at, i32 %a)
  %less = icmp ult i32 %moved, 2
  %r = zext i1 %less to i32
  ret i32 %r
}

define i32 @vector(i32 %a, i32 %b) {
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %other = xor i32 %lane, 1
  %at = shl i32 %other, 2
  %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %at, i32 %a)
  %r = xor i32 %moved, %b
  ret i32 %r
}
