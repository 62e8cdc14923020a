define i32 @f(i32 %a) {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %a, i32 0)
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %all)
  ret i32 %result
}
