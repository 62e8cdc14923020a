; RUN: llc-22 -load=%plugin -mcpu=gfx90a -O1 -verify-machineinstrs -filetype=obj -o /dev/null %s

; The loaded word feeds whole-wave code and a PHI. LLVM copies it for that PHI after the asm goto, where no move may go.

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @inactive_value_past_asm_goto(ptr addrspace(4) %table, i32 %s0, i32 %s1, float %s2, ptr addrspace(1) %buffer) "amdgpu-flat-work-group-size"="1,256" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id
  %v4.at = getelementptr i8, ptr addrspace(1) %own, i32 80
  %v4 = load float, ptr addrspace(1) %v4.at, align 4
  %v9 = bitcast float %v4 to i32
  %v12.at = getelementptr i8, ptr addrspace(1) %own, i32 80
  %v12 = load i32, ptr addrspace(1) %v12.at, align 4
  %v13.all = call i32 @llvm.amdgcn.set.inactive(i32 %v12, i32 24)
  %v13.moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %v13.all, i32 289, i32 15, i32 15, i1 false)
  %v13.both = add i32 %v13.all, %v13.moved
  %v13 = call i32 @llvm.amdgcn.strict.wwm(i32 %v13.both)
  %tested19 = call i32 @llvm.amdgcn.readfirstlane(i32 %s0)
  callbr void asm sideeffect "s_bitcmp1_b32 $0, 0\0As_cbranch_scc1 ${1:l}", "s,!i,~{scc}"(i32 %tested19) to label %then19 [label %join19]
then19:
  %v16.at = getelementptr i8, ptr addrspace(1) %own, i32 128
  store volatile i32 %v13, ptr addrspace(1) %v16.at, align 4
  br label %join19
join19:
  %v17 = phi i32 [ %v9, %then19 ], [ zeroinitializer, %entry ]
  %v18 = phi i32 [ zeroinitializer, %then19 ], [ %v12, %entry ]
  %v21.at = getelementptr i8, ptr addrspace(1) %own, i32 136
  store volatile i32 %v17, ptr addrspace(1) %v21.at, align 4
  %v22.at = getelementptr i8, ptr addrspace(1) %own, i32 140
  store volatile i32 %v18, ptr addrspace(1) %v22.at, align 4
  ret void
}
