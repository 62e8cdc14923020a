; What passes after the fold work on: calls, stack arguments, spills, divergent loops, atomics, fences and assembly.
declare void @external(i32, ptr addrspace(5))

@table = addrspace(1) global [4 x i32] zeroinitializer
@shared = addrspace(3) global [64 x i32] poison

define internal i32 @square(i32 %x) noinline {
  %y = mul i32 %x, %x
  ret i32 %y
}

define i32 @caller(i32 %x, [34 x i32] %many) {
  %slot = alloca [4 x i32], addrspace(5)
  store i32 %x, ptr addrspace(5) %slot
  call void @external(i32 %x, ptr addrspace(5) %slot)
  %squared = call i32 @square(i32 %x)
  %kept = load i32, ptr addrspace(5) %slot
  %entry = load i32, ptr addrspace(1) @table
  %last = extractvalue [34 x i32] %many, 33
  %a = add i32 %kept, %entry
  %b = xor i32 %a, %squared
  %c = sub i32 %b, %last
  ret i32 %c
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) {
start:
  %slots = alloca [400 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = and i32 %n, 255
  %slot = getelementptr i32, ptr addrspace(5) %slots, i32 %index
  store volatile i32 1, ptr addrspace(5) %slot
  %first = call i32 @caller(i32 %n, [34 x i32] zeroinitializer)
  %trips = and i32 %id, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %next = add i32 %i, 1
  %is_large = icmp ugt i32 %next, %n
  %goes_on = icmp ult i32 %i, %trips
  br i1 %goes_on, label %loop, label %done
done:
  %chosen = select i1 %is_large, i32 %first, i32 %next
  %old = atomicrmw add ptr addrspace(1) %out, i32 %chosen seq_cst
  %own = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %old, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = load i32, ptr addrspace(3) @shared
  call void asm sideeffect "; $0", "v"(i32 %other)
  ret void
}

define float @spills(float %a, float %b, i32 inreg %s, ptr addrspace(1) %p) {
  %x = fdiv float %a, %b
  %y = fmul float %a, 3.0
  call void asm sideeffect "", "~{v[0:31]},~{v[32:63]},~{s[4:19]},~{s[20:27]}"()
  store i32 %s, ptr addrspace(1) %p
  %z = fadd float %x, %y
  ret float %z
}
