; si-shrink-instructions makes a V_FMAAK_F64 of this on gfx1250, whose two constants share one literal.
define double @shared(double %x) {
  %r = call double @llvm.fma(double %x, double 3.0, double 3.0)
  ret double %r
}
