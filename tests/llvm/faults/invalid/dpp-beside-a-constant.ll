; -mcpu=gfx1100 -O2
; blames: gcn-dpp-combine
;
; gfx1100 takes only a vector register as the second source of a DPP instruction. llc writes the 7 there, without an error.

target triple = "amdgcn-amd-amdhsa"

define i32 @fault(i32 %x, i32 inreg %y) {
  %moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %x, i32 289, i32 15, i32 15, i1 true)
  %r = call i32 @llvm.uadd.sat(i32 %moved, i32 7)
  ret i32 %r
}
