; Instruction selection gives a few opcodes in the encoding of one generation. No function falls back for them.

; RUN: split-file %s %t
; DEFINE: %{checked} = env MIRFOLD_CHECK=1 %llc -filetype=null
; RUN: %{checked} -mcpu=gfx1010 %t/dpp8.ll 2>&1 | count 0
; RUN: %{checked} -mcpu=gfx1100 -mattr=+wavefrontsize64 %t/dpp8.ll 2>&1 | count 0
; RUN: %{checked} -mcpu=gfx1200 -global-isel %t/dpp8.ll 2>&1 | count 0
; RUN: %{checked} -mcpu=gfx1250 %t/dpp8.ll 2>&1 | count 0
; RUN: %{checked} -mcpu=gfx700 %t/far.ll 2>&1 | count 0
; RUN: %{checked} -mcpu=gfx700 -global-isel %t/far.ll 2>&1 | count 0

;--- dpp8.ll
define i32 @shuffle(i32 %x) {
  %sum = add i32 %x, 1000
  %moved = call i32 @llvm.amdgcn.mov.dpp8(i32 %sum, i32 342391)
  ret i32 %moved
}

;--- far.ll
define amdgpu_kernel void @far(ptr addrspace(4) %table, <4 x i32> %buffer, ptr addrspace(1) %out) {
  %address = getelementptr i8, ptr addrspace(4) %table, i64 4096
  %loaded = load <4 x i32>, ptr addrspace(4) %address
  %buffered = call <4 x i32> @llvm.amdgcn.s.buffer.load.v4i32(<4 x i32> %buffer, i32 8192, i32 0)
  %sum = add <4 x i32> %loaded, %buffered
  store <4 x i32> %sum, ptr addrspace(1) %out
  ret void
}
