; RUN: llc-22 -load=%plugin -mcpu=gfx803 -global-isel -verify-machineinstrs %s -o /dev/null
; RUN: env MIRFOLD_DISABLE_RULE=carry-in-a-tuple not --crash llc-22 -load=%plugin -mcpu=gfx803 -global-isel -verify-machineinstrs %s -o /dev/null 2>&1 | FileCheck-22 %s

; The compare with 65 takes its short form for the literal, and so leaves its mask in VCC. Both masks form one tuple.

; CHECK: No live segment at use

target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) %own, i32 %a0, i32 %a1, float %a2) {
entry:
  br label %loop1
loop1:
  %v1 = phi i32 [ 0, %entry ], [ %v1.next, %latch1 ]
  %v2 = phi i1 [ true, %entry ], [ false, %latch1 ]
  br label %latch1
latch1:
  %v1.next = add i32 %v1, 1
  %v14 = icmp uge i32 %v1, 2
  br i1 %v14, label %exit1, label %loop1
exit1:
  br label %loop16
loop16:
  %v16 = phi i32 [ 0, %exit1 ], [ %v16.next, %latch16 ]
  %v20.at = getelementptr i8, ptr addrspace(1) %own, i32 32
  %v20 = load i32, ptr addrspace(1) %v20.at, align 4
  %v22.at = getelementptr i8, ptr addrspace(1) %own, i32 48
  %v22 = load i32, ptr addrspace(1) %v22.at, align 4
  %v25.at = getelementptr i8, ptr addrspace(1) %own, i32 140
  store i64 zeroinitializer, ptr addrspace(1) %v25.at, align 4
  br label %latch16
latch16:
  %v16.next = add i32 %v16, 1
  %v27.last = and i32 %v20, 3
  %v27 = icmp uge i32 %v16, %v27.last
  br i1 %v27, label %exit16, label %loop16
exit16:
  %v28 = icmp ule i32 %v22, 65
  %v29.mask = call i64 @llvm.amdgcn.ballot(i1 %v2)
  %v29 = add i64 %v29.mask, 0
  %v30.at = getelementptr i8, ptr addrspace(1) %own, i32 164
  store i64 %v29, ptr addrspace(1) %v30.at, align 4
  %v31.mask = call i64 @llvm.amdgcn.ballot(i1 %v28)
  %v31 = xor i64 %v31.mask, 0
  %v32.at = getelementptr i8, ptr addrspace(1) %own, i32 172
  store i64 %v31, ptr addrspace(1) %v32.at, align 4
  ret void
}
