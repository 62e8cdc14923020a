; -mcpu=gfx90a -O2
; blames: si-fix-sgpr-copies
; ends as: s_cbranch_scc1 .LBB0_2; ... v_mov_b32_e32 v2, 0xff
;
; The constants for %r are moved into its registers after the jump, so the edge that needs them gets none.

target triple = "amdgcn-amd-amdhsa"

define void @fault(i32 inreg %x, ptr addrspace(1) %p) {
entry:
  callbr void asm sideeffect "s_bitcmp1_b32 $0, 0\0As_cbranch_scc1 ${1:l}", "s,!i,~{scc}"(i32 %x) to label %then [label %join]
then:
  %loaded = load volatile <4 x i8>, ptr addrspace(1) %p
  br label %join
join:
  %r = phi <4 x i8> [ %loaded, %then ], [ splat (i8 -1), %entry ]
  store volatile <4 x i8> %r, ptr addrspace(1) %p
  ret void
}
