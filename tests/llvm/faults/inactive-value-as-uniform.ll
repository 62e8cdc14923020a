; -mcpu=gfx90a -O2
; blames: si-fix-sgpr-copies
; ends as: v_readfirstlane_b32 s6, v2
;
; The result comes from lane 8, which has %x if it is active and 16 otherwise. LLVM takes %all for uniform and drops the
; read of that lane, so the result comes from lane 0.

target triple = "amdgcn-amd-amdhsa"

define void @fault(i32 inreg %x, ptr addrspace(1) %out) {
entry:
  %all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 16)
  %changed = mul i32 %all, 8
  %lane = call i32 @llvm.amdgcn.readlane(i32 %changed, i32 8)
  %result = call i32 @llvm.amdgcn.strict.wwm(i32 %lane)
  %half = and i32 %result, 65535
  %signed = call i32 @llvm.amdgcn.sbfe(i32 %half, i32 0, i32 16)
  %is.large = icmp sge i32 %signed, %result
  br i1 %is.large, label %then, label %join
then:
  store i32 0, ptr addrspace(1) %out
  br label %join
join:
  ret void
}
