; -mcpu=gfx1200 -O2 -global-isel
; blames: si-fold-operands,1
; ends as: v_add_co_u32_e64_dpp v0, vcc_lo, v0, 24 row_shr:1
;
; Only the first source comes from another lane. llc swaps the sources to fold the 24, so %x is shifted across lanes.

target triple = "amdgcn-amd-amdhsa"

define i64 @fault(i64 %x) {
  %moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 24, i32 273, i32 15, i32 15, i1 true)
  %wide = zext i32 %moved to i64
  %r = add i64 %x, %wide
  ret i64 %r
}
