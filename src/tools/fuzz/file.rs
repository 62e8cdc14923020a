//! Writes generated functions as `.mir` files that llc can read.

use crate::mir::{Function, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Opcode, SubReg};

const GLOBALS: &str = "  @first = external addrspace(3) global [4096 x i32]
  @second = external addrspace(3) global i32
";

/// What instruction selection leaves in `machineFunctionInfo` for frame lowering.
const FRAME_REGISTERS: &str = "  frameOffsetReg:  '$sgpr33'
  stackPtrOffsetReg: '$sgpr32'
";
const KERNEL_INFO: &str = "  isEntryFunction: true
  argumentInfo:
    privateSegmentBuffer: { reg: '$sgpr0_sgpr1_sgpr2_sgpr3' }
    flatScratchInit: { reg: '$sgpr4_sgpr5' }
    privateSegmentWaveByteOffset: { reg: '$sgpr6' }
";

/// Every debug value names variable 5 at location 7.
const DEBUG_INFO: &str = r#"  !llvm.dbg.cu = !{!0}
  !llvm.module.flags = !{!2}
  !kept = !{!5, !7}
  !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
  !1 = !DIFile(filename: "fuzz.c", directory: ".")
  !2 = !{i32 2, !"Debug Info Version", i32 3}
  !3 = distinct !DISubprogram(name: "fuzz", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
  !4 = !DISubroutineType(types: !{null})
  !5 = !DILocalVariable(name: "value", scope: !3, file: !1, type: !6)
  !6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
  !7 = !DILocation(line: 1, scope: !3)
"#;

/// The operands of a `DBG_VALUE`, and what follows them.
pub(super) fn debug_value(function: &mut Function, value: Operand) -> ([Operand; 4], &'static str) {
    let direct = Operand::Reg(RegOperand::new(Reg::None, SubReg::WHOLE, RegFlags::empty()));
    let [variable, expression] = ["!5", "!DIExpression()"].map(|text| function.keep_text(text));
    ([value, direct, Operand::Other(variable), Operand::Other(expression)], "debug-location !7")
}

/// The text of a file. Its IR module names the functions' CPUs.
pub fn write(functions: &[&Function]) -> String {
    let has = |wanted: &dyn Fn(Opcode, &[Operand]) -> bool| {
        functions
            .iter()
            .any(|function| function.all_insts().any(|inst| wanted(function.opcode(inst), function.operands(inst))))
    };
    let has_globals = has(&|_, operands| operands.iter().any(|operand| matches!(operand, Operand::Global(_))));
    let has_debug_values = has(&|opcode, _| opcode.is_debug());
    let mut text = format!("--- |\n{}", if has_globals { GLOBALS } else { "" });
    for function in functions {
        let name = function.name();
        let target = function.target();
        let convention = if is_kernel(function) { "amdgpu_kernel " } else { "" };
        let attributes = format!(r#""target-cpu"="{}" "target-features"="{}""#, target.cpu(), target.attributes());
        text += &format!("  define {convention}void @{name}() nounwind {attributes} {{ ret void }}\n");
    }
    text.extend([if has_debug_values { DEBUG_INFO } else { "" }, "...\n"]);
    text.extend(functions.iter().map(|function| document(function)));
    text
}

/// A kernel ends the program, where any other function returns.
fn is_kernel(function: &Function) -> bool {
    function.all_insts().any(|inst| function.target().opcode_name(function.opcode(inst)) == "S_ENDPGM")
}

/// A function that was read from a file has its registers for frame lowering already.
fn document(function: &Function) -> String {
    const KEY: &str = "machineFunctionInfo:\n";
    match function.kept_fields {
        Some(_) => function.to_string(),
        None => {
            let info = [KEY, FRAME_REGISTERS, if is_kernel(function) { KERNEL_INFO } else { "" }].concat();
            function.to_string().replacen(KEY, &info, 1)
        }
    }
}
