; -mcpu=gfx950 -O2 -global-isel
; blames: peephole-opt
; ends as: s_mov_b64 s[2:3], 0x7fff0000ffff
;
; The literal of `s_mov_b64` has 32 bits. llc prints the whole number, and encodes 0xffff.

target triple = "amdgcn-amd-amdhsa"

define void @fault(ptr addrspace(1) %out) {
entry:
  %chosen = call i1 @llvm.amdgcn.inverse.ballot(i64 140733193453567)
  br i1 %chosen, label %then, label %join
then:
  store i32 0, ptr addrspace(1) %out
  br label %join
join:
  ret void
}
