//! Operands.

use smallvec::SmallVec;

use super::{Block, FrameIndex, GlobalId, Text, VReg};
use crate::target::{PhysReg, SubReg};

/// The operands of an instruction that is being put together.
pub(crate) type Operands = SmallVec<[Operand; 14]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reg {
    Virtual(VReg),
    Physical(PhysReg),
    /// `$noreg`.
    None,
}

bitflags::bitflags! {
    /// The flags of a register operand, as in a `.mir` file.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RegFlags: u8 {
        /// The instruction writes it.
        const DEF = 1;
        /// It is no part of the encoding.
        const IMPLICIT = 1 << 1;
        /// It reads what an instruction of the same bundle wrote.
        const INTERNAL = 1 << 2;
        /// Nothing reads what is written.
        const DEAD = 1 << 3;
        /// Nothing reads the value afterwards.
        const KILLED = 1 << 4;
        /// The value that is read doesn't matter.
        const UNDEF = 1 << 5;
        /// The result may share no register with a source.
        const EARLY_CLOBBER = 1 << 6;
        /// Another physical register may take its place.
        const RENAMABLE = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RegOperand {
    pub reg: Reg,
    pub sub: SubReg,
    pub flags: RegFlags,
    /// The result that this source is tied to, where the opcode's table doesn't say so.
    pub tied: Option<u8>,
}

impl RegOperand {
    pub fn new(reg: Reg, sub: SubReg, flags: RegFlags) -> Self {
        Self { reg, sub, flags, tied: None }
    }

    /// Whether it has any of the flags.
    pub fn is(&self, flags: RegFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn is_def(&self) -> bool {
        self.is(RegFlags::DEF)
    }

    pub fn vreg(&self) -> Option<VReg> {
        if let Reg::Virtual(vreg) = self.reg { Some(vreg) } else { None }
    }

    /// Whether it names all of a register that the target may have.
    pub fn covers(&self, special: Option<PhysReg>) -> bool {
        self.physical().zip(special).is_some_and(|(named, special)| named.covers(special))
    }

    pub fn physical(&self) -> Option<PhysReg> {
        if let Reg::Physical(reg) = self.reg { Some(reg) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Reg(RegOperand),
    Imm(i64),
    FrameIndex(FrameIndex),
    Global(GlobalId),
    Block(Block),
    SubRegIndex(SubReg),
    /// What is kept without being modelled: metadata, register masks, symbols, inline assembly.
    Other(Text),
}

impl Operand {
    pub fn def(vreg: VReg) -> Self {
        Self::Reg(RegOperand::new(Reg::Virtual(vreg), SubReg::WHOLE, RegFlags::DEF))
    }

    pub fn read(vreg: VReg, sub: SubReg) -> Self {
        Self::Reg(RegOperand::new(Reg::Virtual(vreg), sub, RegFlags::empty()))
    }

    pub fn physical(reg: PhysReg, flags: RegFlags) -> Self {
        Self::Reg(RegOperand::new(Reg::Physical(reg), SubReg::WHOLE, flags))
    }

    pub fn as_reg(&self) -> Option<&RegOperand> {
        if let Self::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn as_reg_mut(&mut self) -> Option<&mut RegOperand> {
        if let Self::Reg(reg) = self { Some(reg) } else { None }
    }

    /// Empty for what is no register.
    pub fn flags(&self) -> RegFlags {
        self.as_reg().map_or(RegFlags::empty(), |reg| reg.flags)
    }

    pub fn as_imm(&self) -> Option<i64> {
        if let Self::Imm(value) = *self { Some(value) } else { None }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Imm(0))
    }

    pub fn as_block(&self) -> Option<Block> {
        if let Self::Block(block) = *self { Some(block) } else { None }
    }

    /// The virtual register that it reads or writes.
    pub fn vreg(&self) -> Option<VReg> {
        if let Self::Reg(RegOperand { reg: Reg::Virtual(vreg), .. }) = *self { Some(vreg) } else { None }
    }

    /// The virtual register, with the operand's part and flags.
    pub fn as_virtual(&self) -> Option<(VReg, &RegOperand)> {
        if let Self::Reg(operand @ RegOperand { reg: Reg::Virtual(vreg), .. }) = self {
            Some((*vreg, operand))
        } else {
            None
        }
    }

    pub fn defined_vreg(&self) -> Option<VReg> {
        let (vreg, operand) = self.as_virtual()?;
        operand.is_def().then_some(vreg)
    }

    /// The virtual register that it names as a source, even with `undef`.
    pub fn used_vreg(&self) -> Option<VReg> {
        let (vreg, operand) = self.as_virtual()?;
        if operand.is_def() { None } else { Some(vreg) }
    }

    pub fn is_physical(&self) -> bool {
        matches!(self, Self::Reg(RegOperand { reg: Reg::Physical(_), .. }))
    }

    pub fn is_implicit(&self) -> bool {
        self.as_reg().is_some_and(|reg| reg.is(RegFlags::IMPLICIT))
    }

    /// Whether both name one value, whatever their flags.
    pub fn same_value(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Reg(a), Self::Reg(b)) => a.reg == b.reg && a.sub == b.sub,
            _ => self == other,
        }
    }
}

/// The bits of a source's modifier operand.
pub(crate) mod modifiers {
    pub const NEG: i64 = 1;
    /// In a packed source, this negates the high element.
    pub const ABS: i64 = 2;
    /// The source, or its low element, comes from the high half.
    pub const OP_SEL: i64 = 4;
    /// The high element comes from the high half. On an unpacked first source it selects the result's half.
    pub const OP_SEL_HI: i64 = 8;
    pub const ALL: i64 = 31;
}
