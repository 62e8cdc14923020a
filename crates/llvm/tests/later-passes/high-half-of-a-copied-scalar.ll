; RUN: llc-22 -load=%plugin -mcpu=gfx1250 -mattr=+real-true16 -O3 -verify-machineinstrs -filetype=obj -o /dev/null %s
; RUN: env MIRFOLD_DISABLE_RULE=half-tuple llc-22 -load=%plugin -mcpu=gfx1250 -mattr=+real-true16 -O3 -verify-machineinstrs -filetype=obj -o /dev/null %s
; RUN: env MIRFOLD_DISABLE_RULE=half-tuple,high-half-of-a-copied-scalar not --crash llc-22 -load=%plugin -mcpu=gfx1250 -mattr=+real-true16 -O3 -verify-machineinstrs -filetype=obj -o /dev/null %s

; Here `half-tuple` happens to remove the shape, so it is turned off to show the fault.

; The sum folds to a copy of the ballot, and the shift after it takes the high half of that copy.

target triple = "amdgcn-amd-amdhsa"

define void @high_half_of_a_ballot(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) %own, i32 %a0, i32 %a1, float %a2) {
entry:
  %v1.at = getelementptr i8, ptr addrspace(1) %own, i32 8
  %v1.word = load i32, ptr addrspace(1) %v1.at
  %v1 = trunc i32 %v1.word to i1
  %v2 = call i32 @llvm.amdgcn.ballot(i1 %v1)
  %v3 = call i32 @llvm.amdgcn.readfirstlane(i32 0)
  %v4 = call i32 @llvm.fshr(i32 %a0, i32 %v3, i32 11)
  %v5.up = shl i32 %v4, 6
  %v5.some = and i32 %v5.up, 4080
  %v5 = add i32 %v5.some, %v2
  %v6 = lshr i32 %v5, 16
  %v11.at = getelementptr i8, ptr addrspace(1) %own, i32 88
  %v11 = load <2 x half>, ptr addrspace(1) %v11.at, align 4
  %v12 = icmp ult i32 %v4, 63
  %v13.at = getelementptr i8, ptr addrspace(4) %table, i32 0
  %v13 = load i16, ptr addrspace(4) %v13.at, align 4
  %v14 = select i1 %v12, i16 %v13, i16 256
  %v15.word = bitcast <2 x half> %v11 to i32
  %v15.made = add i16 %v14, %v14
  %v15.placed = shl i16 %v15.made, 8
  %v15.part = zext i16 %v15.placed to i32
  %v15 = or i32 %v15.word, %v15.part
  %v16 = sub i32 %v6, %v15
  %v17.at = getelementptr i8, ptr addrspace(1) %own, i32 128
  store volatile i32 %v16, ptr addrspace(1) %v17.at, align 4
  ret void
}
