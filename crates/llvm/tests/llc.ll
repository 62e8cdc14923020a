; The pass takes the places of LLVM's, wherever llc has those.

; DEFINE: %{places} = -debug-pass=Arguments -filetype=null %s 2>&1 | tr ' ' '\n' | grep -x -e -mirfold -e -si-fold-operands
; RUN: %llc -O3 %{places} | FileCheck-22 %s --check-prefixes=ONE,TWO --implicit-check-not=-
; RUN: %llc -O2 %{places} | FileCheck-22 %s --check-prefixes=ONE,TWO --implicit-check-not=-
; RUN: %llc -O1 %{places} | FileCheck-22 %s --check-prefix=ONE --implicit-check-not=-
; ONE: -mirfold
; TWO: -mirfold

; DEFINE: %{folds} = %s -o - 2>&1 | FileCheck-22 %s --implicit-check-not=warning
; RUN: %llc -mcpu=gfx900 %{folds}
; RUN: %llc -mcpu=gfx1200 -O1 %{folds}
; RUN: %llc -mcpu=gfx1030 -mattr=+wavefrontsize64 -global-isel %{folds}
; RUN: llc-22 --load-pass-plugin=%plugin -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 %{folds}
; RUN: llc-22 -load=%plugin -mtriple=amdgcn-mesa-mesa3d %{folds}
; RUN: %llc -mcpu=no-such-cpu %{folds}
; RUN: env MIRFOLD_RUN_PASS=none %llc -mcpu=gfx900 %s -o - | not FileCheck-22 %s
; CHECK-LABEL: {{^}}product:
; CHECK:       v_mul_lo_u32 v0, v0, 7

; Only `product` is taken, in the first place alone, and not at all where LLVM's pass would not run.
; RUN: env MIRFOLD_STATS=1 %llc -mcpu=gfx900 -filetype=null %s 2>&1 | FileCheck-22 %s --check-prefix=TAKEN
; TAKEN: {{^ +1}} runs on a function
; RUN: env MIRFOLD_STATS=1 %llc -mcpu=gfx900 -O0 -filetype=null %s 2>&1 | count 0
; RUN: env MIRFOLD_STATS=1 %llc -mcpu=gfx900 -opt-bisect-limit=0 -filetype=null %s 2>&1 \
; RUN:   | FileCheck-22 %s --check-prefix=BISECT --implicit-check-not=statistics
; BISECT: NOT running pass ({{[0-9]+}}) mirfold on function (product)

; Other targets are left alone.
; RUN: llc-22 -mtriple=x86_64 %s -o %t.plain
; RUN: env MIRFOLD_STATS=1 llc-22 -load=%plugin -mtriple=x86_64 %s -o - 2>&1 | diff %t.plain -

define i32 @product(i32 %x) {
  %y = mul i32 %x, 7
  ret i32 %y
}

define i32 @unoptimized(i32 %x) noinline optnone {
  %y = mul i32 %x, 7
  ret i32 %y
}
