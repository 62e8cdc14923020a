; On gfx1250 the descriptor counts the named barriers of a kernel and of its callees.
target triple = "amdgcn-amd-amdhsa"

@own = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison
@shared = internal addrspace(3) global [4 x target("amdgcn.named.barrier", 0)] poison

define amdgpu_kernel void @direct() {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @own)
  call void @llvm.amdgcn.s.barrier.wait(i16 1)
  ret void
}

define amdgpu_kernel void @through_call() {
  call void @join()
  ret void
}

define void @join() noinline {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @shared)
  call void @llvm.amdgcn.s.barrier.wait(i16 1)
  ret void
}
