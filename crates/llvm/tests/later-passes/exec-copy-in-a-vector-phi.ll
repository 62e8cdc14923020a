; RUN: %mirfold audit --plugin %plugin -mcpu=gfx1030 %s
; RUN: env MIRFOLD_DISABLE_RULE=exec-copy-in-phi not %mirfold audit --plugin %plugin -mcpu=gfx1030 %s | FileCheck-22 %s

; The ballot is of all lanes, and so a copy of exec. It reaches the PHI by way of a copy to a vector register.

; CHECK: si-optimize-exec-masking-pre-ra is the first pass that changes

define void @ballot_round_a_loop(ptr addrspace(1) %own) {
entry:
  %hidden = call i32 @llvm.amdgcn.readfirstlane(i32 65)
  %holds = icmp uge i32 %hidden, 62
  %lanes = call i32 @llvm.amdgcn.ballot(i1 %holds)
  %first = load i32, ptr addrspace(1) %own
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = phi i32 [ %first, %entry ], [ %lanes, %loop ]
  %is_small = icmp ult i32 %value, 30
  %small = call i32 @llvm.amdgcn.ballot(i1 %is_small)
  store i32 %small, ptr addrspace(1) %own
  %next = add i32 %trip, 1
  %last = and i32 %hidden, 3
  %is_done = icmp uge i32 %trip, %last
  br i1 %is_done, label %exit, label %loop
exit:
  ret void
}
