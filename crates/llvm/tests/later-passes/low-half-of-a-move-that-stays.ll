; RUN: %mirfold audit -mcpu=gfx950 --plugin %plugin %s

; si-shrink-instructions puts the whole constant into the or of the low halves. The encoder takes its low half, so that is no finding.
define void @low_half(ptr addrspace(1) %p) {
  %x = load <8 x i64>, ptr addrspace(1) %p, align 4
  %r = or <8 x i64> %x, splat (i64 4594902181429758082)
  store <8 x i64> %r, ptr addrspace(1) %p, align 4
  ret void
}
