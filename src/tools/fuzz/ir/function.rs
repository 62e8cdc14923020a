//! A generated function, as a tree of statements.
//!
//! Each statement is well defined whatever its operands are: a shift masks its own amount, and a loop counts its own
//! trips. So the reducer may drop any statement and replace any operand, and never makes poison or an endless loop.

use super::types::Type;

/// The bytes at the start of a lane's own memory that are only read. Results are stored after them.
pub(super) const INPUT_BYTES: u32 = 128;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Value {
    pub ty: Type,
    /// A name such as `%v7`, or a constant.
    pub text: String,
}

/// One instruction, or a few that are well defined only together.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Operation {
    /// No other statement or PHI of the function has it. The result is named after it.
    pub id: u32,
    pub result: Option<Type>,
    /// `{0}` stands for the first operand, and a name that starts with `%.` is a temporary. The last line gives the result.
    pub lines: Vec<String>,
    pub operands: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Phi {
    pub id: u32,
    /// From the two arms of an if, or from before a loop and from its last trip.
    pub inputs: [Value; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct If {
    pub id: u32,
    pub condition: Value,
    /// The branch is an `asm goto`, and the condition an `i32` that the assembly tests.
    pub is_asm_goto: bool,
    pub arms: [Vec<Statement>; 2],
    pub phis: Vec<Phi>,
}

/// Its id also names the counter, which starts at 0.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Loop {
    pub id: u32,
    pub phis: Vec<Phi>,
    /// What comes before the break, and what comes after it. Only the first part's values are seen after the loop.
    pub parts: [Vec<Statement>; 2],
    pub break_condition: Option<Value>,
    /// Says whether the loop ends, which it does after a few trips. `%counter` in its lines is the counter.
    pub latch: Operation,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Statement {
    Operation(Operation),
    If(If),
    Loop(Loop),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Convention {
    Kernel,
    Callee,
    /// A function that shaders call.
    GraphicsCallee,
    PixelShader,
    ComputeShader,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Function {
    pub name: String,
    pub(super) convention: Convention,
    pub(super) attributes: Vec<&'static str>,
    pub(super) body: Vec<Statement>,
    pub(super) returned: Option<Value>,
}

impl Value {
    pub fn named(id: u32, ty: Type) -> Self {
        Self { ty, text: format!("%v{id}") }
    }

    pub fn zero(ty: Type) -> Self {
        Self { ty, text: "zeroinitializer".to_owned() }
    }
}

impl Operation {
    /// Reads an input of the lane, or one that all lanes share. The offset is rounded down to the type's size.
    pub fn input(id: u32, ty: Type, offset: u32, is_uniform: bool) -> Self {
        let pointer = if is_uniform { "ptr addrspace(4)" } else { "ptr addrspace(1)" };
        let base = if is_uniform { "%table" } else { "%own" };
        let offset = offset % INPUT_BYTES / ty.bytes().max(4) * ty.bytes().max(4);
        let mut lines = vec![format!("%.at = getelementptr i8, {pointer} {base}, i32 {offset}")];
        if ty == Type::I1 {
            lines.push(format!("%.word = load i32, {pointer} %.at"));
            lines.push("trunc i32 %.word to i1".to_owned());
        } else {
            lines.push(format!("load {}, {pointer} %.at, align 4", ty.name()));
        }
        Self { id, result: Some(ty), lines, operands: Vec::new() }
    }

    pub fn value(&self) -> Option<Value> {
        Some(Value::named(self.id, self.result?))
    }
}

impl Phi {
    pub fn value(&self) -> Value {
        Value::named(self.id, self.inputs[0].ty)
    }
}

impl Loop {
    pub fn counter(&self) -> Value {
        Value::named(self.id, Type::I32)
    }
}

impl Statement {
    /// The lists of statements within it.
    pub fn regions(&mut self) -> &mut [Vec<Statement>] {
        match self {
            Self::Operation(_) => &mut [],
            Self::If(branch) => &mut branch.arms,
            Self::Loop(repeated) => &mut repeated.parts,
        }
    }

    /// Without those of the statements within it.
    pub fn operands(&mut self) -> Vec<&mut Value> {
        let (mut operands, phis): (Vec<&mut Value>, _) = match self {
            Self::Operation(operation) => return operation.operands.iter_mut().collect(),
            Self::If(branch) => (vec![&mut branch.condition], &mut branch.phis),
            Self::Loop(repeated) => {
                (repeated.break_condition.iter_mut().chain(&mut repeated.latch.operands).collect(), &mut repeated.phis)
            }
        };
        operands.extend(phis.iter_mut().flat_map(|phi| &mut phi.inputs));
        operands
    }
}

impl Function {
    /// Visits the body and every list of statements within it, outer ones first.
    pub(super) fn visit_regions(&mut self, visit: &mut impl FnMut(&mut Vec<Statement>)) {
        let mut regions = vec![&mut self.body];
        while let Some(region) = regions.pop() {
            visit(region);
            regions.extend(region.iter_mut().flat_map(Statement::regions));
        }
    }

    pub(super) fn visit_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        self.visit_regions(&mut |region| {
            for operand in region.iter_mut().flat_map(Statement::operands) {
                visit(operand);
            }
        });
        if let Some(returned) = &mut self.returned {
            visit(returned);
        }
    }
}
