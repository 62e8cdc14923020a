; Other systems keep their facts in other places than amdhsa does.
target triple = "amdgcn-amd-amdpal"

@tile = internal addrspace(3) global [64 x float] poison

define amdgpu_ps float @pixel(i32 inreg %scale, <2 x float> %position) {
  %x = extractelement <2 x float> %position, i32 0
  %factor = bitcast i32 %scale to float
  %product = fmul float %x, %factor
  %sum = fadd float %product, 1.0
  ret float %sum
}

define amdgpu_cs void @compute(i32 inreg %table, i32 inreg %index, float %value) {
  %slot = getelementptr float, ptr addrspace(3) @tile, i32 %index
  store volatile float %value, ptr addrspace(3) %slot
  ret void
}
