; llc's options that name si-fold-operands mean the places that the plug-in has taken.

; DEFINE: %{counted} = env MIRFOLD_STATS=1 MIRFOLD_SECOND_PASS=si-fold-operands %llc -mcpu=gfx900
; DEFINE: %{runs} = 2>&1 | FileCheck-22 %s
; CHECK: {{^ +}}[[RUNS]] runs on a function

; RUN: %{counted} -stop-before=si-fold-operands %s -o %t.before.mir 2>&1 | count 0
; RUN: FileCheck-22 %s --input-file=%t.before.mir --check-prefix=BEFORE
; BEFORE: S_MOV_B32 7
; RUN: %{counted} -stop-after=si-fold-operands %s -o %t.after.mir %{runs} -DRUNS=1
; RUN: not FileCheck-22 %s --input-file=%t.after.mir --check-prefix=BEFORE
; RUN: %{counted} -stop-before=si-fold-operands,1 %s -o %t.mir %{runs} -DRUNS=1
; RUN: %{counted} -stop-after=si-fold-operands,1 %s -o %t.mir %{runs} -DRUNS=2

; RUN: %{counted} -start-before=si-fold-operands %t.before.mir -o %t.s %{runs} -DRUNS=2
; RUN: %{counted} -start-after=si-fold-operands %t.after.mir -o %t.s %{runs} -DRUNS=1
; RUN: FileCheck-22 %s --input-file=%t.s --check-prefix=FINISHED
; RUN: llc-22 -start-after=si-fold-operands -load=%plugin -mcpu=gfx900 %t.after.mir -o - \
; RUN:   | FileCheck-22 %s --check-prefix=FINISHED
; FINISHED: v_add_u32_e32 v0, 7, v0

; The place that is left is still the second.
; RUN: rm -rf %t && mkdir %t && cd %t
; RUN: env MIRFOLD_SAVE=seven %llc -mcpu=gfx900 -start-after=si-fold-operands %t.after.mir -filetype=null
; RUN: ls seven.second.gfx900.mir

define i32 @seven(i32 %x) {
  %y = add i32 %x, 7
  ret i32 %y
}
