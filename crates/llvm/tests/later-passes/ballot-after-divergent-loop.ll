; RUN: llc-22 -load=%plugin -mcpu=gfx942 %s -o - | FileCheck-22 %s
; RUN: %mirfold splice -mcpu=gfx942 %s | FileCheck-22 %s
; RUN: llc-22 -load=%plugin -mcpu=gfx942 -stop-after=mirfold %s -o %t.mir
; RUN: llc-22 -mcpu=gfx942 -start-after=si-fold-operands %t.mir -o - | FileCheck-22 %s
; RUN: env MIRFOLD_DISABLE_RULE=masked-compare-after-loop llc-22 -load=%plugin -mcpu=gfx942 -stop-after=mirfold %s -o %t.mir
; RUN: llc-22 -mcpu=gfx942 -start-after=si-fold-operands %t.mir -o - | not FileCheck-22 %s

; Lanes leave the loop at different times, so the mask of %within has only those of the last trip.
; The ballots need a compare with 40 of their own, after the loop. machine-cse merges the two compares
; once every reader of the second is an and with exec. It follows the fold wherever the plug-in is not loaded.

; CHECK: s_cbranch_execnz
; CHECK: v_cmp_{{.*}} {{39|40}}
; CHECK: s_endpgm

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [16 x i32], ptr addrspace(1) %out, i32 %id
  %trips = and i32 %id, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %product = mul i32 %i, %id
  %v = xor i32 %product, %id
  %within = icmp ult i32 %v, 40
  %kept = select i1 %within, i32 %v, i32 7
  store volatile i32 %kept, ptr addrspace(1) %to
  %next = add i32 %i, 1
  %again = icmp ule i32 %next, %trips
  br i1 %again, label %loop, label %after
after:
  %small = icmp ule i32 %v, 39
  %early = icmp ult i32 %id, 20
  br i1 %early, label %one, label %other
one:
  %first = call i64 @llvm.amdgcn.ballot.i64(i1 %small)
  store volatile i64 %first, ptr addrspace(1) %to
  br label %end
other:
  %second = call i64 @llvm.amdgcn.ballot.i64(i1 %small)
  %more = add i64 %second, 1
  store volatile i64 %more, ptr addrspace(1) %to
  br label %end
end:
  ret void
}
