; -mcpu=gfx942 -O2
; blames: prologepilog
; ends as: s_add_i32 s1, s32, 0x140; ... s_cselect_b32 s0, s0, s1
;
; The 7 goes to %b if %c is 3, and else to %d. llc computes the addresses between the compare and the select.

target triple = "amdgcn-amd-amdhsa"

define void @pick(i32 inreg %c) {
  %a = alloca [64 x i32], addrspace(5)
  %b = alloca [16 x i32], addrspace(5)
  %d = alloca [16 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %a
  %k = icmp eq i32 %c, 3
  %p = select i1 %k, ptr addrspace(5) %b, ptr addrspace(5) %d
  store volatile i32 7, ptr addrspace(5) %p
  ret void
}
