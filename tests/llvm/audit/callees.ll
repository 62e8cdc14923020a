; Functions that late passes give loops or a frame, though none changes what they do.
target triple = "amdgcn-amd-amdhsa"

define void @traps(ptr addrspace(1) %out, i1 %c) {
  br i1 %c, label %bad, label %good
bad:
  call void @llvm.trap()
  unreachable
good:
  store i32 1, ptr addrspace(1) %out
  ret void
}

define void @grows_its_stack(i32 inreg %n) {
  %few = and i32 %n, 15
  %array = alloca i32, i32 %few, addrspace(5)
  store volatile i32 7, ptr addrspace(5) %array
  ret void
}

; The load is repeated for each descriptor that some lane has.
define float @waterfall(<4 x i32> %buffer, i32 %offset, i32 %base) {
  %r = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %offset, i32 %base, i32 0)
  ret float %r
}
