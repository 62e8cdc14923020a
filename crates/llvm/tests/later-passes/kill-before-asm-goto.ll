; RUN: llc-22 -load=%plugin -mcpu=gfx1030 -O3 -global-isel -global-isel-abort=0 -verify-machineinstrs -filetype=obj -o /dev/null %s

; Nothing has written SCC before the kill, so there is nothing to save.

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @kill_before_asm_goto(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) inreg %buffer, i32 %a0, i32 %a1, float %a2) {
entry:
  %v1.stays = fcmp oge float %a2, 0x0000000000000000
  call void @llvm.amdgcn.kill(i1 %v1.stays)
  %tested42 = call i32 @llvm.amdgcn.readfirstlane(i32 %s1)
  callbr void asm sideeffect "s_bitcmp1_b32 $0, 0\0As_cbranch_scc1 ${1:l}", "s,!i,~{scc}"(i32 %tested42) to label %then42 [label %join42]
then42:
  br label %join42
join42:
  ret void
}
