; -mcpu=gfx1100 -O2
; blames: gcn-dpp-combine
;
; A 64-bit shift has no DPP form. llc prints a line without a mnemonic, and aborts when it writes an object.

target triple = "amdgcn-amd-amdhsa"

define i64 @fault(i32 %count, i64 %value) {
  %n = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %count, i32 177, i32 15, i32 15, i1 true)
  %w = zext i32 %n to i64
  %r = shl i64 %value, %w
  ret i64 %r
}
