; DEFINE: %{trace} = MIRFOLD_TRACE=1 %llc -mcpu=gfx900 -filetype=null %s 2>&1 | FileCheck-22 %s

; RUN: env MIRFOLD_CHECK=1 %{trace} --check-prefixes=THREE,MORE --implicit-check-not=warning
; RUN: env MIRFOLD_MAX_REWRITES=3 %{trace} --check-prefix=THREE --implicit-check-not=mirfold:
; THREE:      mirfold: rewrite 1 in seven: inline-constant
; THREE-NEXT: - %[[#SUM:]]:vgpr_32 = V_ADD_U32_e64 %[[#X:]], killed %{{[0-9]+}}, 0, implicit $exec
; THREE-NEXT: + %[[#SUM]]:vgpr_32 = V_ADD_U32_e64 {{.*}}7
; THREE:      mirfold: rewrite 2 in seven: dead-move
; THREE:      mirfold: rewrite 3 in nine: inline-constant
; MORE:       mirfold: rewrite 4 in nine: dead-move

; RUN: env MIRFOLD_DISABLE_RULE=dead-move,literal %{trace} --check-prefix=DISABLED --implicit-check-not=dead-move
; DISABLED: in nine: inline-constant

; Only the prepass sets kill flags.
; DEFINE: %{prepass} = env MIRFOLD_SECOND_PASS=regalloc-prepass %llc -mcpu=gfx900 %s -o -
; RUN: %{prepass} -stop-after=mirfold | not FileCheck-22 %s --check-prefix=PREPASS
; RUN: %{prepass} -stop-after=mirfold,1 | FileCheck-22 %s --check-prefix=PREPASS
; RUN: %{prepass} -stop-after=mirfold -O1 | FileCheck-22 %s --check-prefix=PREPASS
; PREPASS: $vgpr0 = COPY killed

; A saved function is one that llc and the command both read.
; RUN: rm -rf %t && mkdir %t && cd %t
; RUN: env MIRFOLD_SAVE=nine %llc -mcpu=gfx900 -filetype=null %s
; RUN: ls | FileCheck-22 %s --check-prefix=SAVED --implicit-check-not=mir
; SAVED: nine.first.gfx900.mir
; SAVED: nine.second.gfx900.mir
; RUN: %mirfold nine.first.gfx900.mir | FileCheck-22 %s --check-prefix=NINE
; RUN: %llc -mcpu=gfx900 -run-pass=mirfold nine.first.gfx900.mir -o - | FileCheck-22 %s --check-prefix=NINE
; NINE: V_ADD_U32_e64 {{.*}} 9,

; RUN: %llc -mcpu=gfx900 -filetype=null -pass-remarks-output=- -pass-remarks-filter=mirfold %s \
; RUN:   | FileCheck-22 %s --check-prefix=RECORD
; RECORD:      --- !Passed
; RECORD-NEXT: Pass: mirfold
; RECORD-NEXT: Name: inline-constant
; RECORD-NEXT: Function: seven

define i32 @seven(i32 %x) {
  %y = add i32 %x, 7
  ret i32 %y
}

define i32 @nine(i32 %x) {
  %y = add i32 %x, 9
  ret i32 %y
}
