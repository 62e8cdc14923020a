; RUN: env MIRFOLD_DISABLE_RULE=loop-mask llc-22 -load=%plugin -mcpu=gfx1100 %s -o - | FileCheck-22 %s
; RUN: env MIRFOLD_DISABLE_RULE=loop-mask,lane-read-as-break-mask llc-22 -load=%plugin -mcpu=gfx1100 %s -o - | not FileCheck-22 %s

; Here `loop-mask` happens to remove the shape, so it is turned off to show the fault.

; Only five lanes enter the loop, so its break mask has to be cut down to exec. si-lower-control-flow leaves that out
; if a vector instruction of the same block defines the mask, which the lane read does once the add of 0 is gone.

; CHECK: v_readfirstlane_b32
; CHECK: s_and_b32 {{.*}}exec_lo
; CHECK: s_cbranch_execnz

target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [16 x i32], ptr addrspace(1) %out, i32 %id
  %c = icmp ult i32 %id, 5
  br i1 %c, label %loop, label %end
loop:
  %i = phi i32 [ 0, %entry ], [ %n, %loop ]
  %n = add i32 %i, 1
  %t = mul i32 %n, -1
  %v = or i32 %t, %id
  %m0 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %v)
  %z = call i32 @llvm.amdgcn.readfirstlane.i32(i32 0)
  %m = add i32 %m0, %z
  %stop = call i1 @llvm.amdgcn.inverse.ballot.i32(i32 %m)
  br i1 %stop, label %after, label %loop
after:
  store volatile i32 %n, ptr addrspace(1) %to
  br label %end
end:
  ret void
}
