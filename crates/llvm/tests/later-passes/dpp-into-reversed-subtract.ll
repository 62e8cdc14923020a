; RUN: %llc -mcpu=gfx900 -o - %s | FileCheck-22 %s
; RUN: %llc -mcpu=gfx1030 -o - %s | FileCheck-22 %s
; RUN: env MIRFOLD_DISABLE_RULE=dpp-into-subtrahend %llc -mcpu=gfx900 -o - %s | not FileCheck-22 %s
; The result is %b minus the neighbour's %a. By measurements that LLVM's later fix rests on, an integer subrev with DPP
; permutes its second source, not its first. Stock llc-22 keeps the DPP move here. Once the subtract has lost its borrow,
; gcn-dpp-combine commutes it and merges the move.
; CHECK-LABEL: {{^}}upper_difference:
; CHECK-NOT: {{v_subb?rev_[a-z_]*u32[a-z0-9_]*_dpp}}
; CHECK: s_setpc_b64
define i32 @upper_difference(i32 %a, i32 %b) {
  %n = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 177, i32 15, i32 15, i1 true)
  %x = zext i32 %n to i64
  %y = zext i32 %b to i64
  %xs = shl i64 %x, 32
  %ys = shl i64 %y, 32
  %d = sub i64 %ys, %xs
  %h = lshr i64 %d, 32
  %r = trunc i64 %h to i32
  ret i32 %r
}
