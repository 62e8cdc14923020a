; RUN: %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx942 %s -- -global-isel -global-isel-abort=0
; RUN: env MIRFOLD_DISABLE_RULE=signed-byte-of-16-bits not %mirfold audit --llc=llc-22 --plugin=%plugin -mcpu=gfx942 %s -- -global-isel -global-isel-abort=0

; The shift clears the high half, so the fold removes the mask. The sign must not reach the constant above it.

target triple = "amdgcn-amd-amdhsa"

define void @signed_byte_beside_a_constant(ptr addrspace(1) %p) {
  %word = load i16, ptr addrspace(1) %p, align 4
  %byte = ashr i16 %word, 8
  %half = bitcast i16 %byte to half
  %low = insertelement <2 x half> poison, half %half, i32 0
  %both = insertelement <2 x half> %low, half 0xH4400, i32 1
  store volatile <2 x half> %both, ptr addrspace(1) %p, align 4
  ret void
}
