; -mcpu=gfx900 -O2
; blames: gcn-dpp-combine
; ends as: v_mul_u32_u24_dpp v1, v0, v1 quad_perm:[1,0,3,2]
;
; A lane whose neighbour is inactive multiplies by 1, which keeps 24 bits of %y. llc takes 1 for an identity, and leaves
; all 32 bits there.

target triple = "amdgcn-amd-amdhsa"

define i32 @fault(i32 %x, i32 %y) {
  %other = call i32 @llvm.amdgcn.update.dpp(i32 1, i32 %x, i32 177, i32 15, i32 15, i1 false)
  %r = call i32 @llvm.amdgcn.mul.u24(i32 %other, i32 %y)
  ret i32 %r
}
