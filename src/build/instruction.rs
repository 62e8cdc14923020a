//! Instructions and operands as plain data, and how a host reads them out of a function.

use super::ids::{ClassId, InstructionFlags, OpcodeId, PhysicalId, SubregisterId, TextId};
use crate::mir::{self, Block, Function, GlobalId, InstructionView, OperandKind, Reg, RegFlags, VReg};

/// An instruction without its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// What it does.
    pub opcode: OpcodeId,
    /// Such as `nsz`.
    pub flags: InstructionFlags,
    /// Any number by which the host knows it, or 0. Errors and reports give it as their line, and an instruction
    /// that a pass inserts has that of the one that it serves.
    pub line: u32,
}

impl Instruction {
    /// Without flags or a line.
    pub fn new(opcode: OpcodeId) -> Self {
        Self { opcode, flags: InstructionFlags::default(), line: 0 }
    }
}

/// What a register operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterId {
    /// A register of the function.
    Virtual(VReg),
    /// A register of the architecture.
    Physical(PhysicalId),
    /// `$noreg`.
    None,
}

impl From<VReg> for RegisterId {
    fn from(register: VReg) -> Self {
        Self::Virtual(register)
    }
}

impl From<PhysicalId> for RegisterId {
    fn from(register: PhysicalId) -> Self {
        Self::Physical(register)
    }
}

/// An operand, by ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// A result or a source.
    Register {
        /// What it names.
        register: RegisterId,
        /// The part of a virtual register that it names.
        subregister: Option<SubregisterId>,
        /// Such as `DEF`.
        flags: RegFlags,
        /// The position of the result that has to get the same register. The opcode's own ties go without saying.
        tied_to: Option<u8>,
    },
    /// An integer, or the bits of a float.
    Number(i64),
    /// The address of `%stack.N`.
    StackObject(u32),
    /// The address of `%fixed-stack.N`.
    FixedStackObject(u32),
    /// A global's address, from [`Builder::add_global`](crate::Builder::add_global).
    Global(GlobalId),
    /// A branch's target, or where a PHI's value comes from.
    Block(Block),
    /// A subregister index, as `REG_SEQUENCE` takes them.
    Subregister(SubregisterId),
    /// Any other kind, from [`Builder::add_text`](crate::Builder::add_text).
    Text(TextId),
}

impl Operand {
    /// A whole register.
    pub fn register(register: impl Into<RegisterId>, flags: RegFlags) -> Self {
        Self::Register { register: register.into(), subregister: None, flags, tied_to: None }
    }
}

impl Function {
    /// A register's class; `None` for a generic register, or one that the function doesn't have.
    pub fn class_id(&self, register: VReg) -> Option<ClassId> {
        self.regs.get(register)?.class().map(ClassId::of)
    }

    /// What an [`Operand::Global`] or an [`Operand::Text`] of this function stands for. `None` for any other operand.
    pub fn symbol(&self, operand: Operand) -> Option<OperandKind<'_>> {
        let operand = match operand {
            Operand::Global(id) => self.has_global(id).then_some(mir::Operand::Global(id)),
            Operand::Text(id) => self.kept_text(id.0).map(mir::Operand::Other),
            _ => None,
        };
        operand.map(|operand| self.operand_kind(&operand))
    }
}

impl InstructionView<'_> {
    /// Its opcode, flags and line.
    pub fn header(self) -> Instruction {
        let data = self.function.inst(self.inst);
        Instruction { opcode: OpcodeId::of(data.opcode), flags: InstructionFlags(data.flags.bits()), line: data.line }
    }

    /// The same operands as [`operands`](Self::operands), by ids.
    #[inline]
    pub fn host_operands(self) -> impl ExactSizeIterator<Item = Operand> {
        let operands = self.function.operands(self.inst);
        operands.iter().enumerate().map(move |(position, operand)| self.as_host_operand(position, operand))
    }

    /// One of those.
    #[inline]
    pub fn host_operand(self, position: usize) -> Option<Operand> {
        Some(self.as_host_operand(position, self.function.operands(self.inst).get(position)?))
    }

    #[inline]
    fn as_host_operand(self, position: usize, operand: &mir::Operand) -> Operand {
        let target = self.function.target();
        match *operand {
            mir::Operand::Reg(operand) => Operand::Register {
                register: match operand.reg {
                    Reg::Virtual(vreg) => vreg.into(),
                    Reg::Physical(reg) => PhysicalId::of(reg).into(),
                    Reg::None => RegisterId::None,
                },
                subregister: SubregisterId::of(target, operand.sub),
                flags: operand.flags,
                tied_to: operand.tied.or_else(|| self.function.desc(self.inst).slots().get(position)?.tied),
            },
            mir::Operand::Imm(number) => Operand::Number(number),
            mir::Operand::FrameIndex(index) if index.fixed => Operand::FixedStackObject(index.id),
            mir::Operand::FrameIndex(index) => Operand::StackObject(index.id),
            mir::Operand::Global(id) => Operand::Global(id),
            mir::Operand::Block(block) => Operand::Block(block),
            mir::Operand::SubRegIndex(sub) => Operand::Subregister(SubregisterId::of(target, sub).unwrap_or_default()),
            mir::Operand::Other(text) => Operand::Text(TextId(text.key())),
        }
    }
}
