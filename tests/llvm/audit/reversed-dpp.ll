; gcn-dpp-combine makes a reversed subtraction with DPP of this.
define i32 @minus_neighbour(i32 %a, i32 %b) {
  %n = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 177, i32 15, i32 15, i1 true)
  %r = sub i32 %b, %n
  ret i32 %r
}
