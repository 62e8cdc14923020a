//! The calls of the builder that take ids, and infer nothing.

use std::fmt::Write;

use super::{ClassId, Instruction, Operand, PhysicalId, RegisterId, TextId};
use crate::builder::{Builder, global, word};
use crate::legality::check_shape;
use crate::mir::{
    self, Block, Edge, Error, FixedStackObject, FrameIndex, GlobalId, Inst, MemoryOperand, Operands, Place, Reg,
    RegFlags, RegInfo, RegOperand, Text, VReg,
};
use crate::target::{Desc, SubReg};

fn require(holds: bool, cause: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::invalid_argument(cause)) }
}

/// By ids; [`host`](crate::host) has an example.
impl Builder {
    /// Adds a virtual register. They are numbered from 0. One without a class is generic, and is left alone.
    pub fn add_register(&mut self, class: Option<ClassId>) -> Result<VReg, Error> {
        Ok(match class {
            Some(class) => self.function.new_vreg(class.checked(self.function.target())?),
            None => self.function.regs.push(RegInfo::default()),
        })
    }

    /// Gives a register a flag of the target's, such as `WWM_REG`. No pass looks through such a register.
    pub fn set_register_flag(&mut self, register: VReg, flag: &str) -> Result<(), Error> {
        let (register, flag) = (self.own_register(register)?, self.function.keep_text(word(flag)?));
        self.function.regs[register].notes.get_or_insert_default().flags = flag;
        Ok(())
    }

    /// Declares a physical register that holds an argument. The virtual register that receives it is tracked.
    pub fn add_argument(&mut self, register: PhysicalId, receiver: Option<VReg>) -> Result<(), Error> {
        let register = register.checked(self.function.target())?;
        receiver.map(|receiver| self.function.track(receiver)).transpose()?;
        self.function.live_ins.push((register, receiver));
        Ok(())
    }

    /// Declares that a physical register carries a value into a block.
    pub fn add_live_in(&mut self, block: Block, register: PhysicalId) -> Result<(), Error> {
        let (block, entry) = (self.own_block(block)?, (register.checked(self.function.target())?, Text::default()));
        self.function.block_mut(block).live_ins.push(entry);
        Ok(())
    }

    /// Names the register that holds the buffer resource of the stack.
    pub fn set_scratch_resource(&mut self, register: PhysicalId) -> Result<(), Error> {
        self.function.scratch_resource = Some(register.checked(self.function.target())?);
        Ok(())
    }

    /// Gives a block its successors, each with a weight, in place of those that `finish` would infer.
    pub fn set_successors(&mut self, block: Block, successors: &[(Block, u32)]) -> Result<(), Error> {
        let edge = |&(to, probability)| Ok(Edge { to: self.own_block(to)?, probability });
        let (block, edges) = (self.own_block(block)?, successors.iter().map(edge).collect::<Result<_, Error>>()?);
        self.function.block_mut(block).successors = edges;
        self.function.normalize_probabilities(block);
        self.progress[block].has_successors = true;
        Ok(())
    }

    /// Says that something outside the function's instructions refers to a block, so that no pass removes it.
    pub fn set_address_taken(&mut self, block: Block) -> Result<(), Error> {
        let (block, label) = (self.own_block(block)?, self.function.keep_text(" (machine-block-address-taken)"));
        self.function.block_mut(block).label = label;
        Ok(())
    }

    /// Adds a stack object at a fixed offset, such as an argument, and gives its number. They are numbered from 0.
    pub fn add_fixed_stack_object(&mut self, size: u32, offset: i64) -> u32 {
        self.function.fixed_stack_objects.push(FixedStackObject { size, offset });
        self.function.fixed_stack_objects.len() as u32 - 1
    }

    /// A global's address plus an offset. `target_flags` is empty or says how it is relocated. Equal ones get one id.
    pub fn add_global(&mut self, name: &str, offset: i64, target_flags: &str) -> Result<GlobalId, Error> {
        Ok(self.function.intern_global(global(name, offset, target_flags)?))
    }

    /// An operand of a kind that no pass looks into, such as a register mask, a symbol or metadata. It is printed as
    /// `text`. Each call gives a new id, by which the host can find its own operand again.
    pub fn add_text(&mut self, text: &str) -> Result<TextId, Error> {
        require(!text.is_empty() && !text.contains(char::is_control), "an operand's text has to be one line")?;
        Ok(TextId(self.function.keep_text(text).key()))
    }

    /// Adds an instruction at the end of a block, as it is given: explicit results, explicit sources, then all the
    /// implicit operands, with their `DEAD` flags. Instructions are numbered from 0 in the order in which they come.
    pub fn append(
        &mut self,
        block: Block,
        instruction: Instruction,
        operands: &[Operand],
        memory: &[MemoryOperand],
    ) -> Result<Inst, Error> {
        let (block, target) = (self.own_block(block)?, self.function.target());
        let (opcode, flags) = (instruction.opcode.checked(target)?, instruction.flags.checked()?);
        let (desc, mut own) = (target.desc(opcode), Operands::new());
        for position in 0..operands.len() {
            own.push(self.own_operand(desc, operands, position)?);
        }
        check_shape(target, opcode, &own).map_err(Error::invalid_argument)?;
        require(memory.iter().all(|it| it.loads || it.stores), "a memory operand has to load or to store")?;

        let mut tail = String::new();
        for (index, operand) in memory.iter().enumerate() {
            _ = write!(tail, "{} {operand}", if index == 0 { "::" } else { "," });
        }
        let (tail, inst) = (self.function.keep_text(&tail), self.function.insert(Place::End(block), opcode, &own));
        let data = self.function.inst_mut(inst);
        (data.flags, data.line, data.tail) = (flags, instruction.line, tail);
        data.memory = memory.iter().map(MemoryOperand::facts).collect();
        Ok(inst)
    }

    fn own_operand(&self, desc: Desc, operands: &[Operand], position: usize) -> Result<mir::Operand, Error> {
        let (function, target) = (&self.function, self.function.target());
        let frame_index = |id: u32, count: usize, fixed| {
            require((id as usize) < count, "the function has no such stack object")?;
            Ok(mir::Operand::FrameIndex(FrameIndex { id, fixed }))
        };
        Ok(match operands[position] {
            Operand::Register { register, subregister, mut flags, tied_to } => {
                let slot = desc.slots().get(position);
                let sub = subregister.map_or(Ok(SubReg::WHOLE), |id| id.checked(target))?;
                let reg = self.own_reg(desc, register, flags)?;
                require(sub.is_whole() || matches!(reg, Reg::Virtual(_)), "only a virtual register has parts")?;
                let is_result = |result: u8| match operands.get(usize::from(result)) {
                    Some(Operand::Register { flags, .. }) => flags.contains(RegFlags::DEF),
                    _ => false,
                };
                require(tied_to.is_none_or(is_result), "an operand is tied to what is no result")?;
                if slot.is_some_and(|slot| slot.early_clobber) {
                    flags |= RegFlags::EARLY_CLOBBER;
                }
                let tied = tied_to.filter(|_| slot.is_none_or(|slot| slot.tied != tied_to));
                mir::Operand::Reg(RegOperand { reg, sub, flags, tied })
            }
            Operand::Number(number) => mir::Operand::Imm(number),
            Operand::StackObject(id) => return frame_index(id, function.stack_objects.len(), false),
            Operand::FixedStackObject(id) => return frame_index(id, function.fixed_stack_objects.len(), true),
            Operand::Global(id) => {
                require(function.has_global(id), "the function has no such global")?;
                mir::Operand::Global(id)
            }
            Operand::Block(block) => mir::Operand::Block(self.own_block(block)?),
            Operand::Subregister(id) => mir::Operand::SubRegIndex(id.checked(target)?),
            Operand::Text(id) => mir::Operand::Other(
                function.kept_text(id.0).ok_or_else(|| Error::invalid_argument("the function has no such text"))?,
            ),
        })
    }

    fn own_reg(&self, desc: Desc, register: RegisterId, flags: RegFlags) -> Result<Reg, Error> {
        Ok(match register {
            RegisterId::Virtual(vreg) => Reg::Virtual(self.own_register(vreg)?),
            RegisterId::Physical(id) => {
                // On a narrow wave, LLVM leaves some implicit operands as wide as its tables list them.
                let target = self.function.target();
                let given = id.checked(target)?;
                let is_listed = flags.contains(RegFlags::IMPLICIT)
                    && (desc.reads().contains(&given) || desc.writes().contains(&given));
                Reg::Physical(if is_listed { target.for_wave(given) } else { given })
            }
            RegisterId::None => Reg::None,
        })
    }

    fn own_register(&self, register: VReg) -> Result<VReg, Error> {
        require(self.function.regs.get(register).is_some(), "the function has no such register").map(|()| register)
    }

    fn own_block(&self, block: Block) -> Result<Block, Error> {
        require(self.progress.get(block).is_some(), "the function has no such block").map(|()| block)
    }
}
