; RUN: %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx600 %s -- -O2 -global-isel -global-isel-abort=0
; RUN: env MIRFOLD_DISABLE_RULE=access-after-exports not %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx600 %s -- -O2 -global-isel -global-isel-abort=0

; The volatile accesses before the exports have to stay before the one after them.

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @stores_around_two_exports(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) inreg %buffer, i32 %a0, i32 %a1, float %a2) {
entry:
  %small = alloca [16 x i32], align 4, addrspace(5)
  %below = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %below)
  %id = and i32 %lane, 63
  %own = getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id
  %v7.at = getelementptr i8, ptr addrspace(1) %own, i32 56
  %v7 = load i32, ptr addrspace(1) %v7.at, align 4
  %v8 = call i32 @llvm.amdgcn.readfirstlane(i32 16)
  %v9.index = and i32 %v7, 7
  %v9.base = getelementptr inbounds i32, ptr addrspace(5) %small, i32 %v9.index
  %v9.at = getelementptr inbounds i32, ptr addrspace(5) %v9.base, i32 4
  store volatile i32 %v8, ptr addrspace(5) %v9.at
  %v9 = load volatile i32, ptr addrspace(5) %v9.at
  %v10 = icmp ult i32 %v9, 60
  %v11.at = getelementptr i8, ptr addrspace(1) %own, i32 68
  %v11 = load float, ptr addrspace(1) %v11.at, align 4
  %v13 = select i1 %v10, float %v11, float zeroinitializer
  call void @llvm.amdgcn.exp(i32 5, i32 15, float %v13, float %v13, float %v11, float 0x406FE00000000000, i1 false, i1 true)
  call void @llvm.amdgcn.exp(i32 4, i32 15, float %s2, float zeroinitializer, float 0x3FF0000000000000, float 0x3FF0000000000000, i1 false, i1 true)
  %v19 = sub i32 256, %v8
  %v21.at = getelementptr i8, ptr addrspace(1) %own, i32 128
  store volatile i32 %v19, ptr addrspace(1) %v21.at, align 4
  ret void
}
