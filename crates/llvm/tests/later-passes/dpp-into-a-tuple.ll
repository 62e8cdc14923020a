; DEFINE: %{audit} = %mirfold audit --plugin %plugin -mcpu=gfx90a %s
; RUN: %{audit}
; RUN: env MIRFOLD_DISABLE_RULE=dpp-into-a-tuple not %{audit} | FileCheck-22 %s --check-prefix=TUPLE
; RUN: env MIRFOLD_DISABLE_RULE=wide-dpp-read-in-pieces not %{audit} | FileCheck-22 %s --check-prefix=WIDE
; RUN: %llc -mcpu=gfx90a -o - %s | FileCheck-22 %s

; TUPLE: stored_in_a_pair: gcn-dpp-combine is the first pass that changes
define void @stored_in_a_pair(ptr addrspace(1) %out, i32 %a) {
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 27, i32 15, i32 15, i1 true)
  %float = uitofp i32 %moved to float
  store float %float, ptr addrspace(1) %out
  %next = getelementptr i8, ptr addrspace(1) %out, i32 4
  store i32 %moved, ptr addrspace(1) %next
  ret void
}

; WIDE: whole_and_in_part: gcn-dpp-combine is the first pass that changes
define void @whole_and_in_part(ptr addrspace(1) %out, i64 %a, i32 %b) {
  %moved = call i64 @llvm.amdgcn.update.dpp.i64(i64 0, i64 %a, i32 337, i32 15, i32 15, i1 true)
  store volatile i64 %moved, ptr addrspace(1) %out
  %low = trunc i64 %moved to i32
  %mixed = xor i32 %low, %b
  store volatile i32 %mixed, ptr addrspace(1) %out
  ret void
}

; Nothing reads the whole, so the move is still merged.
; CHECK-LABEL: only_in_part:
; CHECK: v_xor_b32_dpp
define i32 @only_in_part(i64 %a, i32 %b) {
  %moved = call i64 @llvm.amdgcn.update.dpp.i64(i64 0, i64 %a, i32 337, i32 15, i32 15, i1 true)
  %low = trunc i64 %moved to i32
  %mixed = xor i32 %low, %b
  ret i32 %mixed
}
