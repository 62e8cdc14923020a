; -mcpu=gfx1100 -O2
; blames: si-lower-control-flow
; ends as: v_readfirstlane_b32 s1, v2; ... s_or_b32 s0, s1, s0
;
; llc takes the result of any vector instruction for a mask of active lanes only. This one is all ones, so every lane
; stores after the loop.

target triple = "amdgcn-amd-amdhsa"

define void @fault(ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %trip, 1
  %is.last = icmp uge i32 %trip, 2
  %all = sext i1 %is.last to i32
  %mask = call i32 @llvm.amdgcn.readfirstlane(i32 %all)
  %none = call i32 @llvm.amdgcn.readfirstlane(i32 0)
  %same = xor i32 %mask, %none
  %leaves = call i1 @llvm.amdgcn.inverse.ballot(i32 %same)
  br i1 %leaves, label %exit, label %loop
exit:
  store volatile i32 0, ptr addrspace(1) %out
  ret void
}
