//! Turns a host's operands into the function's own, and checks that they suit their opcode.

use super::host::{Operand, PhysicalId, RegisterId, SubregisterId};
use super::require;
use crate::mir::{self, Error, FrameIndex, Function, Id, Reg, RegFlags, RegOperand, check_shape};
use crate::target::{Desc, Implied, Opcode, SubReg};

/// The operands of one instruction, so far.
pub struct OperandList<'a> {
    function: &'a Function,
    block_count: usize,
    desc: Desc<'a>,
    operands: &'a mut Vec<mir::Operand>,
    has_own_ties: bool,
}

impl<'a> OperandList<'a> {
    #[inline]
    pub(super) fn new(
        function: &'a Function,
        block_count: usize,
        opcode: Opcode,
        operands: &'a mut Vec<mir::Operand>,
    ) -> Self {
        Self { function, block_count, desc: function.target().desc(opcode), operands, has_own_ties: false }
    }

    /// Adds an operand of any kind.
    pub fn add(&mut self, operand: Operand) -> Result<(), Error> {
        let function = self.function;
        let own = match operand {
            Operand::Register { register, subregister, flags, tied_to } => {
                return self.add_register(register, subregister, flags, tied_to);
            }
            Operand::Number(number) => mir::Operand::Imm(number),
            Operand::StackObject(id) => self.frame_index(FrameIndex { fixed: false, id })?,
            Operand::FixedStackObject(id) => self.frame_index(FrameIndex { fixed: true, id })?,
            Operand::Global(id) => {
                require(function.has_global(id), "the function has no such global")?;
                mir::Operand::Global(id)
            }
            Operand::Block(block) => {
                require(block.index() < self.block_count, "the function has no such block")?;
                mir::Operand::Block(block)
            }
            Operand::Subregister(id) => mir::Operand::SubRegIndex(id.checked(function.target())?),
            Operand::Text(id) => mir::Operand::Other(
                function.kept_text(id.0).ok_or_else(|| Error::invalid_argument("the function has no such text"))?,
            ),
        };
        self.operands.push(own);
        Ok(())
    }

    /// Adds an `Operand::Number`.
    #[inline]
    pub fn add_number(&mut self, number: i64) {
        self.operands.push(mir::Operand::Imm(number));
    }

    /// Adds an `Operand::Register`.
    #[inline(always)]
    pub fn add_register(
        &mut self,
        register: RegisterId,
        subregister: Option<SubregisterId>,
        mut flags: RegFlags,
        mut tied: Option<u8>,
    ) -> Result<(), Error> {
        let mut sub = SubReg::WHOLE;
        let reg = match (register, subregister) {
            (RegisterId::Virtual(vreg), _) => {
                require(vreg.index() < self.function.regs.len(), "the function has no such register")?;
                if let Some(id) = subregister {
                    sub = id.checked(self.function.target())?;
                }
                Reg::Virtual(vreg)
            }
            (_, Some(_)) => return Err(Error::invalid_argument("only a virtual register has parts")),
            (RegisterId::Physical(id), None) => self.physical(id, flags)?,
            (RegisterId::None, None) => Reg::None,
        };
        if let Some(slot) = self.desc.slots().get(self.operands.len()) {
            if slot.early_clobber {
                flags |= RegFlags::EARLY_CLOBBER;
            }
            // Only a tie that the opcode's table lacks is kept.
            tied = tied.filter(|&result| slot.tied != Some(result));
        }
        self.has_own_ties |= tied.is_some();
        self.operands.push(mir::Operand::Reg(RegOperand { reg, sub, flags, tied }));
        Ok(())
    }

    /// The error for an operand that a host could not convert.
    pub fn out_of_range() -> Error {
        Error::invalid_argument("an operand's kind, id or tie is out of range")
    }

    pub(super) fn check(self) -> Result<(), Error> {
        if self.has_own_ties {
            let is_result =
                |at: u8| self.operands.get(usize::from(at)).is_some_and(|it| it.flags().contains(RegFlags::DEF));
            let mut ties = self.operands.iter().filter_map(|operand| operand.as_reg()?.tied);
            require(ties.all(is_result), "an operand is tied to what is no result")?;
        }
        check_shape(self.function.target(), self.desc.opcode, self.operands).map_err(Error::invalid_argument)
    }

    /// On a narrow wave, LLVM leaves some implicit operands as wide as its tables list them.
    #[inline]
    fn physical(&self, id: PhysicalId, flags: RegFlags) -> Result<Reg, Error> {
        let is_listed = |implied: &&Implied| flags.contains(RegFlags::IMPLICIT) && PhysicalId::of(implied.listed) == id;
        Ok(Reg::Physical(match self.desc.implied().iter().find(is_listed) {
            Some(implied) => implied.reg,
            None => id.checked(self.function.target())?,
        }))
    }

    fn frame_index(&self, index: FrameIndex) -> Result<mir::Operand, Error> {
        require(self.function.frame.objects.contains_key(&index), "the function has no such stack object")?;
        Ok(mir::Operand::FrameIndex(index))
    }
}
