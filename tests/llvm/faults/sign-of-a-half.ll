; -mcpu=gfx803 -O2
; blames: si-peephole-sdwa
; ends as: v_or_b32_sdwa v0, v1, sext(v0)
;
; The byte is extended to 16 bits, and zeros follow. llc extends it to 32, over %high.

target triple = "amdgcn-amd-amdhsa"

define i32 @fault(i16 %x, i32 %high) {
  %byte = ashr i16 %x, 8
  %low = zext i16 %byte to i32
  %placed = shl i32 %high, 16
  %pair = or i32 %placed, %low
  ret i32 %pair
}
