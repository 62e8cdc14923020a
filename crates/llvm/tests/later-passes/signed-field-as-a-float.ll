; RUN: %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx906 -mattr=+enable-flat-scratch %s -- -O2 -global-isel -global-isel-abort=0
; RUN: env MIRFOLD_DISABLE_RULE=signed-field-as-a-float not %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx906 -mattr=+enable-flat-scratch %s -- -O2 -global-isel -global-isel-abort=0

; Only the fold sees that the shift takes the top byte. The conversion needs that byte with its sign.

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @signed_byte_as_a_float(ptr addrspace(4) %table, i32 %s0, i32 %s1, float %s2, ptr addrspace(1) %buffer) "amdgpu-flat-work-group-size"="1,256" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id
  %v8 = call i32 @llvm.amdgcn.ubfe(i32 24, i32 0, i32 24)
  %v7.at = getelementptr i8, ptr addrspace(1) %own, i32 56
  %v7 = load <2 x half>, ptr addrspace(1) %v7.at, align 4
  %v9.word = bitcast <2 x half> %v7 to i32
  %v9 = ashr i32 %v9.word, %v8
  %v10 = bitcast i32 %v9 to float
  %v11.low = fptrunc float zeroinitializer to half
  %v11.high = fptrunc float %v10 to half
  %v11.one = insertelement <2 x half> poison, half %v11.low, i32 0
  %v11 = insertelement <2 x half> %v11.one, half %v11.high, i32 1
  %v13.at = getelementptr i8, ptr addrspace(1) %own, i32 132
  store <2 x half> %v11, ptr addrspace(1) %v13.at, align 4
  ret void
}
