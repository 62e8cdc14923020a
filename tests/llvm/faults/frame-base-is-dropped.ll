; -mcpu=gfx700 -O2
; blames: prologepilog
; ends as: v_mov_b32_e32 v0, 0; v_mov_b32_e32 v1, 0; buffer_store_dword v1, v0, s[0:3], 0 offen offset:16
;
; The index folds to 0. llc turns its sum with the frame address into a move of that 0.

target triple = "amdgcn-amd-amdhsa"

define void @fault() {
  %array = alloca [16 x i32], addrspace(5)
  %number = call i32 @llvm.amdgcn.readfirstlane(i32 16)
  %index = and i32 %number, 7
  %base = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %index
  %at = getelementptr inbounds i32, ptr addrspace(5) %base, i32 4
  store volatile i32 0, ptr addrspace(5) %at
  ret void
}
