target triple = "amdgcn-amd-amdhsa"

; Scales each lane's element n times.
define amdgpu_kernel void @scale(ptr addrspace(1) %data, i32 %n) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr float, ptr addrspace(1) %data, i32 %lane
  %first = load float, ptr addrspace(1) %place
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ %first, %entry ], [ %y, %loop ]
  %y = call float @llvm.fma.f32(float %x, float 2.0, float 10.0)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit

exit:
  store float %y, ptr addrspace(1) %place
  ret void
}

define i32 @mix(i32 %a, i32 %b) noinline {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %a, ptr addrspace(5) %slot
  %low = and i32 %a, 65535
  %sum = add i32 %low, 1000
  %small = icmp ult i32 %b, 7
  %result = select i1 %small, i32 %sum, i32 42
  ret i32 %result
}

define amdgpu_kernel void @caller(ptr addrspace(1) %out, i32 %a) {
  %b = call i32 asm "v_mov_b32 $0, $1 ; # copy", "=v,s"(i32 5)
  %mixed = call i32 @mix(i32 %a, i32 %b)
  store i32 %mixed, ptr addrspace(1) %out
  ret void
}
