; -mcpu=gfx1010 -O2
; blames: machine-sink
; ends as: s_cbranch_execz .LBB0_2; ... v_mov_b32_dpp v2, v2 dpp8
;
; In the branch, the move finds lanes inactive that it has to read. `machine-cse` and `early-machinelicm` move it too.

target triple = "amdgcn-amd-amdhsa"

define void @fault(ptr addrspace(1) %out, i32 %x, i1 %c) {
entry:
  %other = call i32 @llvm.amdgcn.mov.dpp8(i32 %x, i32 10223600)
  br i1 %c, label %then, label %join
then:
  store volatile i32 %other, ptr addrspace(1) %out
  br label %join
join:
  ret void
}
