; RUN: %mirfold audit --plugin=%plugin -mcpu=gfx942 %s -- -O3
; RUN: env MIRFOLD_DISABLE_RULE=class-test-under-another-exec not %mirfold audit --plugin=%plugin -mcpu=gfx942 %s -- -O3 | FileCheck-22 %s

; Lanes leave the loop at different times, so each trip stores another ballot, though the class test is invariant.

; CHECK: early-machinelicm,1 is the first pass that changes what it does

target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) %own, i32 %a0, i32 %a1, float %a2) {
entry:
  %below = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %below)
  %id = and i32 %lane, 63
  br label %loop3
loop3:
  %v3 = phi i32 [ 0, %entry ], [ %v3.next, %latch3 ]
  %v9 = call float @llvm.amdgcn.readfirstlane(float 0x3FE0000000000000)
  %v11 = call i1 @llvm.is.fpclass(float %v9, i32 345)
  %v16.mask = call i64 @llvm.amdgcn.ballot(i1 %v11)
  %v16 = xor i64 %v16.mask, 0
  %v17.at = getelementptr i8, ptr addrspace(1) %own, i32 132
  store volatile i64 %v16, ptr addrspace(1) %v17.at, align 4
  br label %latch3
latch3:
  %v3.next = add i32 %v3, 1
  %v18.last = and i32 %id, 3
  %v18 = icmp uge i32 %v3, %v18.last
  br i1 %v18, label %exit3, label %loop3
exit3:
  ret void
}
