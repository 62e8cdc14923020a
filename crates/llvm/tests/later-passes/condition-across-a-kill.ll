; RUN: %mirfold audit --plugin=%plugin -mcpu=gfx908 %s -- -O1 -global-isel -global-isel-abort=0 | FileCheck-22 %s

; The compare of the select stands before the float kill, and the plain kill in its place writes SCC.

; CHECK: 0 different, 0 undecided

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps float @select_after_a_kill(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) inreg %buffer, i32 %a0, i32 %a1, float %a2) {
entry:
  %below = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %below)
  %id = and i32 %lane, 63
  %own = getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id
  br label %loop12
loop12:
  %v12 = phi i32 [ 0, %entry ], [ %v12.next, %latch12 ]
  %v18 = icmp ule i32 %v12, -65536
  %v21.at = getelementptr i8, ptr addrspace(1) %own, i32 40
  %v21 = load float, ptr addrspace(1) %v21.at, align 4
  %v22.stays = fcmp ult float %v21, 0xC000000000000000
  call void @llvm.amdgcn.kill(i1 %v22.stays)
  %v25 = select i1 %v18, i32 2, i32 -65536
  %v26.at = getelementptr i8, ptr addrspace(1) %own, i32 200
  store i32 %v25, ptr addrspace(1) %v26.at, align 4
  %v29 = icmp ult i32 %v12, 31
  br i1 %v29, label %exit12, label %rest12
rest12:
  br label %latch12
latch12:
  %v12.next = add i32 %v12, 1
  %v30.last = and i32 %v12, 3
  %v30 = icmp uge i32 %v12, %v30.last
  br i1 %v30, label %exit12, label %loop12
exit12:
  ret float %v21
}
