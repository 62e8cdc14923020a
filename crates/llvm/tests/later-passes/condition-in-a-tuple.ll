; RUN: llc-22 -load=%plugin -mcpu=gfx1030 -O3 -global-isel -global-isel-abort=0 -verify-machineinstrs -filetype=obj -o /dev/null %s
; RUN: env MIRFOLD_DISABLE_RULE=carry-in-a-tuple not --crash llc-22 -load=%plugin -mcpu=gfx1030 -O3 -global-isel -global-isel-abort=0 -verify-machineinstrs -filetype=obj -o /dev/null %s

; The copy of SCC and a zero form the tuple that is stored.

target triple = "amdgcn-amd-amdhsa"

define void @condition_in_a_tuple(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) %own, i32 %a0, i32 %a1, float %a2) {
entry:
  br label %loop3
loop3:
  %v3 = phi i32 [ 0, %entry ], [ %v3.next, %latch3 ]
  %v7.mask = call i32 @llvm.amdgcn.ballot(i1 false)
  %v7 = add i32 %v7.mask, 2
  %v10 = icmp ult i32 zeroinitializer, 35
  %v16.at = getelementptr i8, ptr addrspace(1) %own, i32 0
  %v16.word = load i32, ptr addrspace(1) %v16.at
  %v16 = trunc i32 %v16.word to i1
  br i1 %v16, label %exit3, label %rest3
rest3:
  br label %latch3
latch3:
  %v3.next = add i32 %v3, 1
  %v19.late = icmp uge i32 %v3, 2
  %v19 = or i1 %v19.late, %v10
  br i1 %v19, label %exit3, label %loop3
exit3:
  %v28 = icmp ult i32 %v7, 6
  %v29 = zext i1 %v28 to i32
  %v30.at = getelementptr i8, ptr addrspace(1) %own, i32 144
  store i32 %v29, ptr addrspace(1) %v30.at, align 4
  %v32.at = getelementptr i8, ptr addrspace(1) %own, i32 148
  store i32 zeroinitializer, ptr addrspace(1) %v32.at, align 4
  ret void
}
