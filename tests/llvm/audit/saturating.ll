; On gfx803, si-fold-operands shrinks the subtraction to a form that has no clamp.
define i32 @saturating(i32 %a) {
  %r = call i32 @llvm.usub.sat.i32(i32 65536, i32 %a)
  ret i32 %r
}

define i32 @wrapping(i32 %a) {
  %r = sub i32 65536, %a
  ret i32 %r
}
