; -mcpu=gfx1100 -O2 -global-isel
; blames: si-pre-emit-peephole
; ends as: s_mul_i32 s0, s0, 3; ... s_or_b32 exec_lo, exec_lo, s2; ... v_mov_b32_e32 v2, s0
;
; GlobalISel keeps %r in a scalar register, so all lanes store the product. The audit sees a change only where the jump
; over the branch goes.

target triple = "amdgcn-amd-amdhsa"

define void @fault(i32 inreg %x, i32 inreg %mask, ptr addrspace(1) %out) {
entry:
  %chosen = call i1 @llvm.amdgcn.inverse.ballot(i32 %mask)
  br i1 %chosen, label %then, label %join
then:
  %product = mul i32 %x, 3
  br label %join
join:
  %r = phi i32 [ %product, %then ], [ %x, %entry ]
  store i32 %r, ptr addrspace(1) %out
  ret void
}
