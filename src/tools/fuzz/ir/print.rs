//! Writes generated functions as a module of LLVM IR.

use super::configuration::Configuration;
use super::function::{Convention, Function, If, Loop, Operation, Phi, Statement, Value};
use super::shapes::loops;

/// A module has those that its functions name.
const GLOBALS: [(&str, &str); 8] = [
    ("@tile.512", "@tile.512 = internal addrspace(3) global [512 x i32] poison, align 16"),
    ("@tile.8192", "@tile.8192 = internal addrspace(3) global [8192 x i32] poison, align 16"),
    ("@tile.12000", "@tile.12000 = internal addrspace(3) global [12000 x i32] poison, align 16"),
    ("@dynamic", "@dynamic = external addrspace(3) global [0 x i32], align 16"),
    ("@constants", "@constants = external hidden addrspace(4) constant [256 x i32]"),
    ("@variables", "@variables = external addrspace(1) global [256 x i32]"),
    ("@callee", "declare hidden i32 @callee(i32, float)"),
    ("@graphics_callee", "declare hidden amdgpu_gfx i32 @graphics_callee(i32, float)"),
];

/// Uniform arguments, and those of a lane, which a kernel lacks. A function that has no `%own` works it out.
const SHARED_PARAMETERS: [(&str, &str); 4] =
    [("ptr addrspace(4)", "%table"), ("i32", "%s0"), ("i32", "%s1"), ("float", "%s2")];
const LANE_PARAMETERS: &str = "i32 %a0, i32 %a1, float %a2";

/// The numbers of the metadata nodes that all functions share come before those of the functions.
const SHARED_DEBUG_INFO: &str = r#"!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "fuzz.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{null})
"#;
const FIRST_SUBPROGRAM: usize = 4;

pub(crate) fn module(configuration: &Configuration, functions: &[&Function]) -> String {
    let mut definitions = String::new();
    let mut debug_info = SHARED_DEBUG_INFO.to_owned();
    for (function, number) in functions.iter().zip(FIRST_SUBPROGRAM..) {
        let subprogram = if configuration.has_debug_info { Some(number) } else { None };
        let printer = Printer { text: String::new(), block: "entry".to_owned(), subprogram, line: 0 };
        definitions += &printer.function(function, configuration.target.wave_size());
        let fields = format!("name: \"{}\", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0", function.name);
        debug_info += &format!("!{number} = distinct !DISubprogram({fields})\n");
    }
    let helpers = loops::definitions_for(&definitions);
    let mut text = format!("target triple = \"{}\"\n", configuration.triple());
    for (name, declaration) in GLOBALS {
        if definitions.contains(name) || helpers.contains(name) {
            text += &format!("{declaration}\n");
        }
    }
    text += &helpers;
    text += &definitions;
    if configuration.has_debug_info {
        text += &format!("\n{debug_info}");
    }
    text
}

/// What the statements may name besides the parameters, each after what it needs.
fn prologue(convention: Convention, wave_size: u32) -> Vec<(&'static str, &'static str)> {
    let mut definitions = vec![
        ("%small", "alloca [16 x i32], align 4, addrspace(5)"),
        ("%large", "alloca [1200 x i32], align 16, addrspace(5)"),
    ];
    if wave_size == 32 {
        definitions.push(("%lane", "call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)"));
    } else {
        definitions.push(("%below", "call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)"));
        definitions.push(("%lane", "call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %below)"));
    }
    if convention == Convention::Kernel {
        definitions.push(("%id", "call i32 @llvm.amdgcn.workitem.id.x()"));
    } else {
        definitions.push(("%id", "and i32 %lane, 63"));
    }
    if !is_callee(convention) {
        definitions.push(("%own", "getelementptr [4096 x i8], ptr addrspace(1) %buffer, i32 %id"));
    }
    definitions
}

fn is_callee(convention: Convention) -> bool {
    matches!(convention, Convention::Callee | Convention::GraphicsCallee)
}

fn parameters(convention: Convention) -> String {
    let in_register = if convention == Convention::Kernel { "" } else { " inreg" };
    let mut parameters: Vec<String> =
        SHARED_PARAMETERS.iter().map(|(ty, name)| format!("{ty}{in_register} {name}")).collect();
    if is_callee(convention) {
        parameters.push("ptr addrspace(1) %own".to_owned());
    } else {
        parameters.push(format!("ptr addrspace(1){in_register} %buffer"));
    }
    if convention != Convention::Kernel {
        parameters.push(LANE_PARAMETERS.to_owned());
    }
    parameters.join(", ")
}

struct Printer {
    text: String,
    /// The label of the block that is being written.
    block: String,
    /// The number of the function's debug information, if it has any.
    subprogram: Option<usize>,
    line: u32,
}

impl Printer {
    fn function(mut self, function: &Function, wave_size: u32) -> String {
        self.statements(&function.body);
        match &function.returned {
            Some(value) => self.instruction(&format!("ret {} {}", value.ty.name(), value.text)),
            None => self.instruction("ret void"),
        }
        let mut body = self.text;
        for (name, instruction) in prologue(function.convention, wave_size).into_iter().rev() {
            if body.contains(name) {
                body.insert_str(0, &format!("  {name} = {instruction}\n"));
            }
        }
        let convention = match function.convention {
            Convention::Kernel => "amdgpu_kernel ",
            Convention::Callee => "",
            Convention::GraphicsCallee => "amdgpu_gfx ",
            Convention::PixelShader => "amdgpu_ps ",
            Convention::ComputeShader => "amdgpu_cs ",
        };
        let result = function.returned.as_ref().map_or("void", |value| value.ty.name());
        let mut head = format!("define {convention}{result} @{}({})", function.name, parameters(function.convention));
        for attribute in &function.attributes {
            head += &format!(" {attribute}");
        }
        if let Some(subprogram) = self.subprogram {
            head += &format!(" !dbg !{subprogram}");
        }
        format!("\n{head} {{\nentry:\n{body}}}\n")
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Operation(operation) => self.operation(operation),
                Statement::If(branch) => self.if_else(branch),
                Statement::Loop(repeated) => self.repeat(repeated),
            }
        }
    }

    fn instruction(&mut self, text: &str) {
        self.line += 1;
        self.text += &match self.subprogram {
            Some(scope) => format!("  {text}, !dbg !DILocation(line: {}, scope: !{scope})\n", self.line),
            None => format!("  {text}\n"),
        };
    }

    fn debug_value(&mut self, value: &Value) {
        let Some(scope) = self.subprogram else { return };
        let ty = format!("!DIBasicType(name: \"bits\", size: {}, encoding: DW_ATE_unsigned)", 8 * value.ty.bytes());
        let variable = format!("!DILocalVariable(name: \"{}\", scope: !{scope}, type: {ty})", &value.text[1..]);
        let location = format!("!DILocation(line: {}, scope: !{scope})", self.line);
        self.text +=
            &format!("    #dbg_value({} {}, {variable}, !DIExpression(), {location})\n", value.ty.name(), value.text);
    }

    fn start_block(&mut self, label: &str) {
        self.text += &format!("{label}:\n");
        label.clone_into(&mut self.block);
    }

    fn operation(&mut self, operation: &Operation) {
        let result = operation.value();
        for (index, line) in operation.lines.iter().enumerate() {
            let mut line = line.replace("%.", &format!("%v{}.", operation.id));
            for (position, operand) in operation.operands.iter().enumerate() {
                line = line.replace(&format!("{{{position}}}"), &operand.text);
            }
            match &result {
                Some(result) if index + 1 == operation.lines.len() => {
                    self.instruction(&format!("{} = {line}", result.text));
                    self.debug_value(result);
                }
                _ => self.instruction(&line),
            }
        }
    }

    fn phis(&mut self, phis: &[Phi], [first, second]: [&str; 2]) {
        for phi in phis {
            let Value { ty, text } = phi.value();
            let [one, other] = &phi.inputs;
            self.instruction(&format!(
                "{text} = phi {} [ {}, %{first} ], [ {}, %{second} ]",
                ty.name(),
                one.text,
                other.text
            ));
        }
        for phi in phis {
            self.debug_value(&phi.value());
        }
    }

    fn if_else(&mut self, branch: &If) {
        let [then, otherwise, join] = ["then", "else", "join"].map(|name| format!("{name}{}", branch.id));
        let has_else = !branch.arms[1].is_empty();
        let second = if has_else { &otherwise } else { &join };
        let condition = &branch.condition.text;
        if branch.is_asm_goto {
            let assembly = r#"asm sideeffect "s_bitcmp1_b32 $0, 0\0As_cbranch_scc1 ${1:l}", "s,!i,~{scc}""#;
            let tested = format!("%tested{}", branch.id);
            self.instruction(&format!("{tested} = call i32 @llvm.amdgcn.readfirstlane(i32 {condition})"));
            self.instruction(&format!("callbr void {assembly}(i32 {tested}) to label %{then} [label %{second}]"));
        } else {
            self.instruction(&format!("br i1 {condition}, label %{then}, label %{second}"));
        }
        let mut second_end = self.block.clone();
        let first_end = self.arm(&then, &branch.arms[0], &join);
        if has_else {
            second_end = self.arm(&otherwise, &branch.arms[1], &join);
        }
        self.start_block(&join);
        self.phis(&branch.phis, [&first_end, &second_end]);
    }

    /// Returns the label of its last block.
    fn arm(&mut self, label: &str, statements: &[Statement], next: &str) -> String {
        self.start_block(label);
        self.statements(statements);
        self.instruction(&format!("br label %{next}"));
        self.block.clone()
    }

    fn repeat(&mut self, repeated: &Loop) {
        let [header, rest, latch, exit] =
            ["loop", "rest", "latch", "exit"].map(|name| format!("{name}{}", repeated.id));
        let counter = repeated.counter().text;
        let before = self.block.clone();
        self.instruction(&format!("br label %{header}"));
        self.start_block(&header);
        self.instruction(&format!("{counter} = phi i32 [ 0, %{before} ], [ {counter}.next, %{latch} ]"));
        self.phis(&repeated.phis, [&before, &latch]);
        self.statements(&repeated.parts[0]);
        if let Some(condition) = &repeated.break_condition {
            self.instruction(&format!("br i1 {}, label %{exit}, label %{rest}", condition.text));
            self.start_block(&rest);
        }
        self.statements(&repeated.parts[1]);
        // The PHIs have to name this block before it is known. LLVM merges it into its predecessor.
        self.instruction(&format!("br label %{latch}"));
        self.start_block(&latch);
        self.instruction(&format!("{counter}.next = add i32 {counter}, 1"));
        let lines = repeated.latch.lines.iter().map(|line| line.replace("%counter", &counter)).collect();
        self.operation(&Operation { lines, ..repeated.latch.clone() });
        self.instruction(&format!("br i1 %v{}, label %{exit}, label %{header}", repeated.latch.id));
        self.start_block(&exit);
    }
}
