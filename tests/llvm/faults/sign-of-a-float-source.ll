; -mcpu=gfx1010 -O2
; blames: si-peephole-sdwa
; ends as: v_mul_f32_sdwa v0, v0, v1 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_0
;
; llc asks for the extension in a float source, where the encoder drops it.

target triple = "amdgcn-amd-amdhsa"

define float @fault(i32 %x, float %y) {
  %byte = trunc i32 %x to i8
  %word = sext i8 %byte to i32
  %f = bitcast i32 %word to float
  %r = fmul float %f, %y
  ret float %r
}
