; -mcpu=gfx1100 -O2 -global-isel
; ends as: v_bfe_u32 v0, v0, 0, 32
;
; GlobalISel selects a field of 32 bits. The instruction reads five bits of the width, and so gives 0. The audit starts
; after that.

target triple = "amdgcn-amd-amdhsa"

define i32 @fault(i64 %x) {
  %count = and i64 65, 63
  %doubled = shl i64 %x, %count
  %top = lshr i64 %doubled, 32
  %high = trunc i64 %top to i32
  %is.small = icmp ult i32 %high, 12
  %r = zext i1 %is.small to i32
  ret i32 %r
}
