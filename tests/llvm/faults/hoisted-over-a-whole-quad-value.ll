; -mcpu=gfx700 -O2 -global-isel
; blames: machinelicm
; ends as: v_mov_b32_e32 v0, 1; .LBB0_1:
;
; %is.late is false on the first trip, in v0. llc hoists the move that makes it true out of the loop.

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @fault() {
entry:
  %quad = call float @llvm.amdgcn.strict.wqm(float 0.0)
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = phi float [ 0.0, %entry ], [ %quad, %loop ]
  %is.late = phi i1 [ false, %entry ], [ %true, %loop ]
  call void @llvm.amdgcn.exp(i32 1, i32 1, float %value, float poison, float poison, float poison, i1 false, i1 true)
  %other = select i1 %is.late, i32 0, i32 2147483647
  call void @llvm.amdgcn.exp(i32 3, i32 1, i32 %other, i32 poison, i32 poison, i32 poison, i1 false, i1 true)
  %zero = and i32 0, 0
  %true = icmp ne i32 %zero, 70000
  %next = add i32 %trip, 1
  %is.last = icmp uge i32 %trip, 3
  br i1 %is.last, label %exit, label %loop
exit:
  ret void
}
