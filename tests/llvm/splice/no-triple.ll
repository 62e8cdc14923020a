; Without a triple, llc would take the host's system and write no kernel descriptor.
define amdgpu_kernel void @k() { ret void }
