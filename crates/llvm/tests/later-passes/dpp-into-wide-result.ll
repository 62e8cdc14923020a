; RUN: %llc -mcpu=gfx1200 -filetype=obj -o %t %s
; RUN: %llc -mcpu=gfx906 -filetype=obj -o %t %s
; RUN: %llc -mcpu=gfx1250 -filetype=obj -o %t %s
; RUN: %llc -mcpu=gfx1200 -o - %s | FileCheck-22 %s
; RUN: env MIRFOLD_DISABLE_RULE=dpp-into-wide-result not --crash %llc -mcpu=gfx1200 -filetype=obj -o %t %s

; Each shuffle becomes a DPP move, which has to stay apart from its reader.

; CHECK-COUNT-5: v_mov_b32_dpp

define i64 @unsigned_product(i32 %a, i32 %b) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %other = xor i32 %lane, 1
  %at = shl i32 %other, 2
  %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %at, i32 %a)
  %x = zext i32 %moved to i64
  %y = zext i32 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

define i64 @signed_product(i32 %a, i32 %b) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %other = xor i32 %lane, 1
  %at = shl i32 %other, 2
  %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %at, i32 %a)
  %x = sext i32 %moved to i64
  %y = sext i32 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

define double @from_signed(i32 %a, i32 %b) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %other = xor i32 %lane, 1
  %at = shl i32 %other, 2
  %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %at, i32 %a)
  %r = sitofp i32 %moved to double
  ret double %r
}

define double @from_unsigned(i32 %a, i32 %b) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %other = xor i32 %lane, 1
  %at = shl i32 %other, 2
  %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %at, i32 %a)
  %r = uitofp i32 %moved to double
  ret double %r
}

define double @from_float(i32 %a, i32 %b) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %other = xor i32 %lane, 1
  %at = shl i32 %other, 2
  %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %at, i32 %a)
  %x = bitcast i32 %moved to float
  %r = fpext float %x to double
  ret double %r
}
