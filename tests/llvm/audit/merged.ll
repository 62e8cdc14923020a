; Code that llc selects with opcodes that the CPU lacks, or whose loads it merges.

define i128 @wide_sum(i128 %a, i128 %b) {
  %sum = add i128 %a, %b
  ret i128 %sum
}

define amdgpu_ps float @channels(<8 x i32> inreg %image, i32 %x, i32 %y) {
  %red = call float @llvm.amdgcn.image.load.2d.f32.i32(i32 1, i32 %x, i32 %y, <8 x i32> %image, i32 0, i32 0)
  %green = call float @llvm.amdgcn.image.load.2d.f32.i32(i32 2, i32 %x, i32 %y, <8 x i32> %image, i32 0, i32 0)
  %difference = fsub float %red, %green
  ret float %difference
}

define amdgpu_ps i32 @scalar_words(<4 x i32> inreg %buffer) {
  %first = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 0, i32 0)
  %second = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 4, i32 0)
  %difference = sub i32 %first, %second
  ret i32 %difference
}

define amdgpu_kernel void @local_store(ptr addrspace(3) %to) {
  store i32 7, ptr addrspace(3) %to
  ret void
}
