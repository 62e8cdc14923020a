; Kernels whose descriptors and metadata depend on more than their instructions.
target triple = "amdgcn-amd-amdhsa"

@table = internal addrspace(3) global [64 x i32] poison
@other = internal addrspace(3) global [8 x i32] poison
@dynamic = external addrspace(3) global [0 x i32], align 16

define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %out, i32 inreg %value) {
  %id = call i32 @llvm.amdgcn.workgroup.id.y()
  %sum = add i32 %id, %value
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @"shares memory"(i32 %index) {
  call void @touch(i32 %index)
  ret void
}

define amdgpu_kernel void @shares_more(i32 %index) {
  store volatile i32 1, ptr addrspace(3) @other
  call void @touch(i32 %index)
  ret void
}

define amdgpu_kernel void @stack(i32 %count, i32 %index) {
  %fixed = alloca [300 x i32], align 128, addrspace(5)
  %sized = alloca i32, i32 %count, addrspace(5)
  %slot = getelementptr i32, ptr addrspace(5) %fixed, i32 %index
  store volatile i32 1, ptr addrspace(5) %slot
  store volatile i32 2, ptr addrspace(5) %sized
  ret void
}

define amdgpu_kernel void @indirect(ptr %callee) {
  call void %callee()
  call void @even()
  ret void
}

define void @touch(i32 %index) noinline {
  %slot = getelementptr i32, ptr addrspace(3) @table, i32 %index
  store volatile i32 7, ptr addrspace(3) %slot
  store volatile i32 8, ptr addrspace(3) @dynamic
  ret void
}

define void @even() noinline {
  call void @odd()
  ret void
}

define void @odd() noinline {
  call void @even()
  ret void
}
