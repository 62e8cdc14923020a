; RUN: %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx90a %s -- -O1
; RUN: llc-22 -load=%plugin -mcpu=gfx90a -O1 %s -o - | FileCheck-22 %s

; LLVM swaps the shift's amount out of v7 and back, with operands that it calls undefined. That changes no value.

; CHECK: v_swap_b32

target triple = "amdgcn-amd-amdhsa"

define i32 @wide_shift(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) %own, i32 %a0, i32 %a1, float %a2) {
entry:
  %v2.low = zext i32 %s1 to i64
  %v2.wide = zext i32 32 to i64
  %v2.high = shl i64 %v2.wide, 32
  %v2 = or i64 %v2.high, %v2.low
  %v4.at = getelementptr i8, ptr addrspace(1) %own, i32 32
  %v4.word = load i32, ptr addrspace(1) %v4.at
  %v4 = trunc i32 %v4.word to i1
  %v12.at = getelementptr i8, ptr addrspace(1) %own, i32 56
  %v12 = load i64, ptr addrspace(1) %v12.at, align 4
  %v13.count = and i32 1440571101, 31
  %v13.moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %v13.count, i32 177, i32 15, i32 15, i1 true)
  %v13.same = or i32 %v13.moved, 0
  %v13.wide = zext i32 %v13.same to i64
  %v13 = shl i64 %v12, %v13.wide
  %v14 = and i64 %v2, %v13
  br i1 %v4, label %then22, label %join22
then22:
  %v18 = and i64 %v14, %v2
  %v19.at = getelementptr i8, ptr addrspace(1) %own, i32 80
  %v19 = load i64, ptr addrspace(1) %v19.at, align 4
  %v20.at = getelementptr i8, ptr addrspace(1) %own, i32 128
  store volatile i64 %v18, ptr addrspace(1) %v20.at, align 4
  br label %join22
join22:
  %v21 = phi i64 [ %v19, %then22 ], [ zeroinitializer, %entry ]
  %v23 = and i64 %v14, %v2
  %v24.at = getelementptr i8, ptr addrspace(1) %own, i32 136
  store volatile i64 %v21, ptr addrspace(1) %v24.at, align 4
  %v25.at = getelementptr i8, ptr addrspace(1) %own, i32 144
  store volatile i64 %v23, ptr addrspace(1) %v25.at, align 4
  ret i32 %a0
}
