; RUN: llc-22 -load=%plugin -mcpu=gfx600 -verify-machineinstrs %s -o /dev/null
; RUN: env MIRFOLD_DISABLE_RULE=vcc-beside-float-kill not --crash llc-22 -load=%plugin -mcpu=gfx600 -verify-machineinstrs %s -o /dev/null

; The uniform branch needs VCC whatever the fold does, and the scheduler moves the instruction that writes it.

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @shader(ptr addrspace(4) inreg %table, i32 inreg %s0, i32 inreg %s1, float inreg %s2, ptr addrspace(1) inreg %buffer, i32 %a0, i32 %a1, float %a2) !dbg !4 {
entry:
  %below = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %below)
  %id = and i32 %lane, 63
  %own = getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id
  %v1.at = getelementptr i8, ptr addrspace(4) %table, i32 56, !dbg !DILocation(line: 1, scope: !4)
  %v1 = load double, ptr addrspace(4) %v1.at, align 4, !dbg !DILocation(line: 2, scope: !4)
    #dbg_value(double %v1, !DILocalVariable(name: "v1", scope: !4, type: !DIBasicType(name: "bits", size: 64, encoding: DW_ATE_unsigned)), !DIExpression(), !DILocation(line: 2, scope: !4))
  %v6 = fcmp olt double %v1, 0x4008000000000000, !dbg !DILocation(line: 3, scope: !4)
    #dbg_value(i1 %v6, !DILocalVariable(name: "v6", scope: !4, type: !DIBasicType(name: "bits", size: 8, encoding: DW_ATE_unsigned)), !DIExpression(), !DILocation(line: 3, scope: !4))
  br i1 %v6, label %then17, label %else17, !dbg !DILocation(line: 4, scope: !4)
then17:
  %v9.at = getelementptr i8, ptr addrspace(1) %own, i32 72, !dbg !DILocation(line: 5, scope: !4)
  %v9 = load float, ptr addrspace(1) %v9.at, align 4, !dbg !DILocation(line: 6, scope: !4)
    #dbg_value(float %v9, !DILocalVariable(name: "v9", scope: !4, type: !DIBasicType(name: "bits", size: 32, encoding: DW_ATE_unsigned)), !DIExpression(), !DILocation(line: 6, scope: !4))
  %v10.stays = fcmp ult float %v9, 0x3FF0000000000000, !dbg !DILocation(line: 7, scope: !4)
  call void @llvm.amdgcn.kill(i1 %v10.stays), !dbg !DILocation(line: 8, scope: !4)
  br label %join17, !dbg !DILocation(line: 9, scope: !4)
else17:
  %v16.at = getelementptr i8, ptr addrspace(1) %own, i32 128, !dbg !DILocation(line: 10, scope: !4)
  store i32 zeroinitializer, ptr addrspace(1) %v16.at, align 4, !dbg !DILocation(line: 11, scope: !4)
  br label %join17, !dbg !DILocation(line: 12, scope: !4)
join17:
  ret void, !dbg !DILocation(line: 13, scope: !4)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "fuzz.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{null})
!4 = distinct !DISubprogram(name: "shader", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
