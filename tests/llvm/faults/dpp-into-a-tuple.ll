; -mcpu=gfx90a -O2
; blames: gcn-dpp-combine
; ends as: v_pk_mov_b32 v[4:5], 0, 0
;
; llc merges the move of the low half into the addition and removes it, though the shift reads that half too, in v4.

target triple = "amdgcn-amd-amdhsa"

define i64 @fault(i64 %x, i32 %y) {
  %moved = call i64 @llvm.amdgcn.update.dpp(i64 0, i64 %x, i32 337, i32 15, i32 15, i1 true)
  %low = trunc i64 %moved to i32
  %sum = add i32 %low, %y
  %count = zext i32 %sum to i64
  %r = lshr i64 %moved, %count
  ret i64 %r
}
