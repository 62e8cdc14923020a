; DEFINE: %{compile} = llc-22 -load=%plugin -mcpu=gfx1200 -mattr=+wavefrontsize64,+real-true16 -O3 %s -o -
; RUN: %{compile} | FileCheck-22 %s
; RUN: env MIRFOLD_DISABLE_RULE=whole-wave-value-in-a-phi %{compile} | not FileCheck-22 %s

; set.inactive needs its constant in all lanes. The PHI must get that constant only in the lanes that took the branch.

; CHECK: s_or_saveexec_b64
; CHECK: s_mov_b64 exec,
; CHECK: v_bfrev_b32_e32 v{{[0-9]+}}, 1
; CHECK: %join23

target triple = "amdgcn-amd-amdhsa"

define void @inactive_value_into_a_phi(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) %own, i32 %a0, i32 %a1, float %a2) {
entry:
  %v8 = call i1 @llvm.amdgcn.inverse.ballot(i64 274877907008)
  br i1 %v8, label %then23, label %join23
then23:
  %v19.all = call i32 @llvm.amdgcn.set.inactive(i32 zeroinitializer, i32 -2147483648)
  %v19.moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %v19.all, i32 177, i32 15, i32 15, i1 false)
  %v19.both = or i32 %v19.all, %v19.moved
  %v19 = call i32 @llvm.amdgcn.strict.wwm(i32 %v19.both)
  %v21.at = getelementptr i8, ptr addrspace(1) %own, i32 132
  store volatile i32 %v19, ptr addrspace(1) %v21.at, align 4
  br label %join23
join23:
  %v22 = phi i32 [ -2147483648, %then23 ], [ zeroinitializer, %entry ]
  %v24.low = zext i32 zeroinitializer to i64
  %v24.wide = zext i32 %v22 to i64
  %v24.high = shl i64 %v24.wide, 32
  %v24 = or i64 %v24.high, %v24.low
  %v27.at = getelementptr i8, ptr addrspace(1) %own, i32 152
  store volatile i64 %v24, ptr addrspace(1) %v27.at, align 4
  ret void
}
