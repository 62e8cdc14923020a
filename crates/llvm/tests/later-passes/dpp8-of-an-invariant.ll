; RUN: %mirfold audit --plugin=%plugin -mcpu=gfx1100 %s -- -global-isel
; RUN: %mirfold audit --plugin=%plugin -mcpu=gfx1100 -mattr=+wavefrontsize64 %s -- -global-isel
; RUN: env MIRFOLD_DISABLE_RULE=dpp8-of-an-invariant not %mirfold audit --plugin=%plugin -mcpu=gfx1100 %s -- -global-isel | FileCheck-22 %s

; Lanes leave the loop at different times, and the move gives 0 where it reads a lane that has left.

; CHECK: early-machinelicm{{.*}} is the first pass that changes what it does

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @shuffle_in_loop(ptr addrspace(1) %buffer) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [64 x i8], ptr addrspace(1) %buffer, i32 %id
  %flag = getelementptr i8, ptr addrspace(1) %own, i32 16
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %constant = call i32 @llvm.amdgcn.readfirstlane(i32 1056964608)
  %moved = call i32 @llvm.amdgcn.mov.dpp8(i32 %constant, i32 10487841)
  store volatile i32 %moved, ptr addrspace(1) %own
  %word = load i32, ptr addrspace(1) %flag
  %early = trunc i32 %word to i1
  %next = add i32 %trip, 1
  %late = icmp uge i32 %trip, 2
  %done = or i1 %late, %early
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
