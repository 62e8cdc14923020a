; On gfx11, LLVM 19 selects a compare that has one operand fewer than LLVM 22's of the same name.
target triple = "amdgcn-amd-amdhsa"

define i1 @greater(half %a, half %b) {
  %result = fcmp ogt half %a, %b
  ret i1 %result
}
