; RUN: llc-22 -load=%plugin -verify-machineinstrs -mcpu=gfx900 -o - %s | FileCheck-22 %s
; RUN: env MIRFOLD_DISABLE_RULE=vcc-beside-float-kill not --crash llc-22 -load=%plugin -verify-machineinstrs -mcpu=gfx900 -o - %s

; This has to pass LLVM's verifier, as it does with LLVM's own fold. With a plain copy into VCC before the
; branch, si-wqm leaves the liveness of VCC stale when it lowers the kill.

; CHECK-LABEL: scale_or_kill:
; CHECK: global_store_dword

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @scale_or_kill(ptr addrspace(1) inreg %out, ptr addrspace(4) inreg %in, i32 inreg %mode) {
entry:
  %x = load <4 x half>, ptr addrspace(4) %in, align 16
  %scales = icmp ne i32 %mode, 0
  br i1 %scales, label %scale, label %test

scale:
  %scaled = fmul <4 x half> %x, splat (half 2.0)
  br label %done

test:
  %alpha = load float, ptr addrspace(4) %in, align 16
  %stays = fcmp ult float %alpha, 1.0
  call void @llvm.amdgcn.kill(i1 %stays)
  br label %done

done:
  %y = phi <4 x half> [ %scaled, %scale ], [ %x, %test ]
  store <4 x half> %y, ptr addrspace(1) %out
  ret void
}
