; A bad value is an error that names it, in every host, and leaves no output.

; RUN: rm -f %t.s
; DEFINE: %{refused} = 2>%t.errors && test ! -e %t.s && FileCheck-22 %s --input-file=%t.errors
; DEFINE: %{llc} = not %llc -mcpu=gfx900 %s -o %t.s %{refused}
; CHECK: mirfold: error: [[CAUSE]]
; CHECK-NOT: PLEASE submit

; RUN: env MIRFOLD_MAX_REWRITES=few %{llc} -DCAUSE='MIRFOLD_MAX_REWRITES=few: expected a number'
; RUN: env MIRFOLD_MAX_REWRITES=-1 %{llc} -DCAUSE='MIRFOLD_MAX_REWRITES=-1: expected a number'
; RUN: env MIRFOLD_DISABLE_RULE=literal,fews %{llc} -DCAUSE='MIRFOLD_DISABLE_RULE=literal,fews: unknown rule `fews`'
; RUN: env MIRFOLD_RUN_PASS=fold %{llc} -DCAUSE='MIRFOLD_RUN_PASS=fold: unknown pass `fold`'
; RUN: env MIRFOLD_SECOND_PASS=fold %{llc} -DCAUSE='MIRFOLD_SECOND_PASS=fold: unknown pass `fold`'
; RUN: env MIRFOLD_EXTEND_TARGET=%t.yaml %{llc} -DCAUSE='MIRFOLD_EXTEND_TARGET=%t.yaml: %t.yaml: No such'
; RUN: env MIRFOLD_EXTEND_TARGET=%s %{llc} -DCAUSE='MIRFOLD_EXTEND_TARGET=%s: %s:'
; RUN: env MIRFOLD_STATS=off %{llc} -DCAUSE='MIRFOLD_STATS=off: expected 1 or 0'
; RUN: env MIRFOLD_TRACE=false %{llc} -DCAUSE='MIRFOLD_TRACE=false: expected 1 or 0'
; RUN: env MIRFOLD_CHECK=no %{llc} -DCAUSE='MIRFOLD_CHECK=no: expected 1 or 0'

; DEFINE: %{bad} = env MIRFOLD_RUN_PASS=fold not
; DEFINE: %{named} = -o %t.s %{refused} -DCAUSE='MIRFOLD_RUN_PASS=fold: unknown pass'
; RUN: %{bad} %llc -mcpu=gfx900 -O0 %s %{named}
; RUN: %{bad} clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O2 -fpass-plugin=%plugin -S %s %{named}
; RUN: opt-22 -passes=verify %s -o %t.bc
; RUN: %{bad} ld.lld-22 --load-pass-plugin=%plugin -shared %t.bc %{named}
; RUN: opt-22 -thinlto-bc %s -o %t.bc
; RUN: %{bad} ld.lld-22 --load-pass-plugin=%plugin -shared %t.bc %{named}

; The new pass manager has no place for the plug-in, whichever option comes first.
; RUN: not %llc -mcpu=gfx900 -enable-new-pm %s -o %t.s %{refused} -DCAUSE=-enable-new-pm
; RUN: not llc-22 -enable-new-pm -load=%plugin %s -o %t.s %{refused} -DCAUSE=-enable-new-pm
; RUN: not llc-22 --load-pass-plugin=%plugin -enable-new-pm %s -o %t.s %{refused} -DCAUSE=-enable-new-pm

; Good values pass.
; RUN: env MIRFOLD_STATS=0 MIRFOLD_TRACE= MIRFOLD_CHECK=true %llc -mcpu=gfx900 -enable-new-pm=false %s -o %t.s 2>&1 | count 0

target triple = "amdgcn-amd-amdhsa"

define protected amdgpu_kernel void @seven(ptr addrspace(1) %p) {
  store i32 7, ptr addrspace(1) %p
  ret void
}
