; -mcpu=gfx942 -O0
; blames: si-fix-sgpr-copies
; ends as: v_readfirstlane_b32 s2, v1
;
; Each lane has to store its own polynomial. llc computes that of the first lane on the scalar unit.

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fault(ptr addrspace(1) %p, i32 %k) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %b0 = load i32, ptr addrspace(1) %q
  %a1 = shl i32 %b0, 2
  %b1 = add i32 %a1, %k
  %a2 = shl i32 %b1, 2
  %b2 = add i32 %a2, %k
  %a3 = shl i32 %b2, 2
  %b3 = add i32 %a3, %k
  %a4 = shl i32 %b3, 2
  %b4 = add i32 %a4, %k
  %a5 = shl i32 %b4, 2
  %b5 = add i32 %a5, %k
  %a6 = shl i32 %b5, 2
  %b6 = add i32 %a6, %k
  %a7 = shl i32 %b6, 2
  %b7 = add i32 %a7, %k
  store i32 %b7, ptr addrspace(1) %q
  ret void
}
