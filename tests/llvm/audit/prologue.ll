define amdgpu_kernel void @own_address(ptr addrspace(1) %to) {
  store ptr @own_address, ptr addrspace(1) %to
  ret void
}
