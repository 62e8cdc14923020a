; -mcpu=gfx900 -O2
; blames: si-fold-operands
; ends as: v_mov_b32_e32 v2, v4; global_store_dwordx2
;
; The low half of %both is all ones. llc stores the low half of %y.

target triple = "amdgcn-amd-amdhsa"

define void @fault(ptr addrspace(1) %out, i64 %x, i64 %y, i1 %c) {
entry:
  %ones = or i64 %x, 73014444031
  br i1 %c, label %then, label %else
then:
  %both = or i64 %y, %ones
  store volatile i64 %both, ptr addrspace(1) %out
  br label %join
else:
  %at = getelementptr i64, ptr addrspace(1) %out, i32 1
  store volatile i64 %ones, ptr addrspace(1) %at
  br label %join
join:
  ret void
}
