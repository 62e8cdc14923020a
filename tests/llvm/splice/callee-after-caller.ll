; llc compiles the callee first, and so knows which registers the call spares. Every route has to do as well.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @caller(ptr addrspace(1) %data) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %kept = load volatile i32, ptr addrspace(1) %slot
  %next = call i32 @callee(i32 %lane)
  %sum = add i32 %kept, %next
  store i32 %sum, ptr addrspace(1) %slot
  ret void
}

define internal i32 @callee(i32 %x) noinline norecurse {
  %y = mul i32 %x, %x
  ret i32 %y
}

; llc leaves this one out.
define internal void @never_called() noinline {
  call void @never_called()
  ret void
}
