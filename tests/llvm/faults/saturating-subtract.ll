; -mcpu=gfx803 -O2
; blames: si-fold-operands
; ends as: v_sub_u32_e32 v0, vcc, 0x10000, v0; s_setpc_b64
;
; llc shrinks the subtraction to a form that has no clamp.

target triple = "amdgcn-amd-amdhsa"

define i32 @fault(i32 %x) {
  %r = call i32 @llvm.usub.sat(i32 65536, i32 %x)
  ret i32 %r
}
