; LLVM 19's machine IR as text does not say that these arguments are preloaded.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @store(ptr addrspace(1) inreg %out, i32 inreg %value) {
  store i32 %value, ptr addrspace(1) %out
  ret void
}
