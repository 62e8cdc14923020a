//! The calls of the builder that take ids, and infer nothing.

use super::host::{ClassId, Instruction, Operand, PhysicalId, TextId};
use super::operand_list::OperandList;
use super::{Builder, Progress, require};
use crate::mir::{
    Attributes, Block, Edge, Error, FrameObject, Global, GlobalId, Inst, MemoryAccess, MemoryOperand, Place, RegInfo,
    Text, VReg,
};

/// By ids; [`host`](crate::host) has an example.
impl Builder {
    /// Says whether the function is an entry point: a kernel or a shader, which nothing calls. Without this call, it
    /// counts as one if every way out of it ends the program.
    pub fn set_entry_point(&mut self, is_entry_point: bool) {
        self.function.is_entry_point = Some(is_entry_point);
    }

    /// Gives the function's string attributes of LLVM IR, each with its value. Those that no pass asks for are passed
    /// over. Without this call, a shader's results are taken to be needed in whole quads.
    pub fn set_attributes<'a>(&mut self, attributes: impl IntoIterator<Item = (&'a str, &'a str)>) {
        self.function.attributes = Attributes::none();
        for (name, value) in attributes {
            self.function.attributes.set(name, value);
        }
    }

    /// Adds an empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        self.progress.push(Progress::default());
        self.function.new_block()
    }

    /// Adds a virtual register. They are numbered from 0. One without a class is generic, and is left alone.
    #[inline]
    pub fn add_register(&mut self, class: Option<ClassId>) -> Result<VReg, Error> {
        Ok(match class {
            Some(class) => self.function.new_vreg(class.checked(self.function.target())?),
            None => self.function.regs.push(RegInfo::default()),
        })
    }

    /// Gives a register a flag of the target's, such as `WWM_REG`. No pass looks through such a register.
    pub fn set_register_flag(&mut self, register: VReg, flag: &str) -> Result<(), Error> {
        let register = self.own_register(register)?;
        let flag = self.function.keep_text(one_word(flag)?);
        self.function.regs[register].notes.get_or_insert_default().flags = flag;
        Ok(())
    }

    /// Declares a physical register that holds an argument. The virtual register that receives it is tracked.
    pub fn add_argument(&mut self, register: PhysicalId, receiver: Option<VReg>) -> Result<(), Error> {
        let register = register.checked(self.function.target())?;
        if let Some(receiver) = receiver {
            self.function.track(receiver)?;
        }
        self.function.live_ins.push((register, receiver));
        Ok(())
    }

    /// Declares that a physical register carries a value into a block.
    pub fn add_live_in(&mut self, block: Block, register: PhysicalId) -> Result<(), Error> {
        let block = self.own_block(block)?;
        let register = register.checked(self.function.target())?;
        self.function.block_mut(block).live_ins.push((register, Text::default()));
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
        let block = self.own_block(block)?;
        let edges = successors.iter().map(edge).collect::<Result<_, Error>>()?;
        self.function.block_mut(block).successors = edges;
        self.function.normalize_probabilities(block);
        self.progress[block].has_successors = true;
        Ok(())
    }

    /// Says that something outside the function's instructions refers to a block, so that no pass removes it.
    pub fn set_address_taken(&mut self, block: Block) -> Result<(), Error> {
        let block = self.own_block(block)?;
        self.function.block_mut(block).attributes.is_address_taken = true;
        Ok(())
    }

    /// Says that inline assembly may jump to a block, so that no pass removes it.
    pub fn set_asm_goto_target(&mut self, block: Block) -> Result<(), Error> {
        let block = self.own_block(block)?;
        self.function.block_mut(block).attributes.is_asm_goto_target = true;
        Ok(())
    }

    /// Gives the start of a block an alignment, in bytes.
    pub fn set_block_alignment(&mut self, block: Block, alignment: u32) -> Result<(), Error> {
        let block = self.own_block(block)?;
        require(alignment.is_power_of_two(), "a block's alignment has to be a power of two")?;
        self.function.block_mut(block).attributes.alignment = Some(alignment);
        Ok(())
    }

    /// Adds a stack object, and gives its number. They are numbered from 0. Both arguments count bytes.
    pub fn add_stack_object(&mut self, size: u32, alignment: u32) -> Result<u32, Error> {
        let is_valid = size > 0 && alignment.is_power_of_two();
        require(is_valid, "a stack object needs a size, and a power of two as its alignment")?;
        Ok(self.function.frame.add(false, FrameObject::local(size, alignment)).id)
    }

    /// Adds a stack object at a fixed offset, such as an argument, and gives its number. They are numbered from 0.
    pub fn add_fixed_stack_object(&mut self, size: u32, offset: i64) -> u32 {
        self.function.frame.add(true, FrameObject { size: size.into(), offset, ..FrameObject::default() }).id
    }

    /// A global's address plus an offset. `target_flags` is empty or says how it is relocated. Equal ones get one id.
    pub fn add_global(&mut self, name: &str, offset: i64, target_flags: &str) -> Result<GlobalId, Error> {
        if !target_flags.is_empty() {
            one_word(target_flags)?;
        }
        Ok(self.function.intern_global(Global { name: global_name(name), flags: target_flags.to_owned(), offset }))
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
        self.append_with(block, instruction, memory, |list| operands.iter().try_for_each(|&it| list.add(it)))
    }

    /// The same for a host that converts its operands as it goes.
    #[doc(hidden)]
    #[inline]
    pub fn append_with(
        &mut self,
        block: Block,
        instruction: Instruction,
        memory: &[MemoryOperand],
        fill: impl FnOnce(&mut OperandList) -> Result<(), Error>,
    ) -> Result<Inst, Error> {
        let block = self.own_block(block)?;
        require(memory.iter().all(|it| it.loads || it.stores), "a memory operand has to load or to store")?;
        let inst = self.insert(Place::End(block), instruction, fill)?;
        if !memory.is_empty() {
            let tail = self.function.new_tail(memory.iter().copied().map(MemoryAccess::from));
            self.function.replace_tail(inst, tail);
        }
        Ok(inst)
    }

    /// Makes room for so many more registers and instructions, which saves time in a large function.
    pub fn reserve(&mut self, registers: usize, instructions: usize) {
        const USUAL_OPERANDS: usize = 6;
        self.function.regs.reserve(registers);
        self.function.reserve(instructions, USUAL_OPERANDS * instructions);
    }

    /// Gives an instruction the number by which debug instructions may name its results.
    pub fn set_debug_number(&mut self, instruction: Inst, number: u32) -> Result<(), Error> {
        require(self.function.instruction(instruction).is_some(), "the function has no such instruction")?;
        self.function.set_debug_number(instruction, Some(number));
        Ok(())
    }

    #[inline]
    pub(super) fn insert(
        &mut self,
        place: Place,
        instruction: Instruction,
        fill: impl FnOnce(&mut OperandList) -> Result<(), Error>,
    ) -> Result<Inst, Error> {
        let target = self.function.target();
        let opcode = instruction.opcode.checked(target)?;
        let flags = instruction.flags.checked()?;
        self.operands.clear();
        let mut list = OperandList::new(&self.function, self.progress.len(), opcode, &mut self.operands);
        fill(&mut list)?;
        list.check()?;

        let inst = self.function.insert(place, opcode, &self.operands);
        let data = self.function.inst_mut(inst);
        data.flags = flags;
        data.line = instruction.line;
        Ok(inst)
    }

    #[inline]
    fn own_register(&self, register: VReg) -> Result<VReg, Error> {
        require(self.function.regs.get(register).is_some(), "the function has no such register")?;
        Ok(register)
    }

    #[inline]
    fn own_block(&self, block: Block) -> Result<Block, Error> {
        require(self.progress.get(block).is_some(), "the function has no such block")?;
        Ok(block)
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

pub(super) fn one_word(text: &str) -> Result<&str, Error> {
    if is_word(text) { Ok(text) } else { Err(Error::invalid_argument(format!("`{text}` is not one word"))) }
}

/// A global's name as LLVM prints it.
fn global_name(name: &str) -> String {
    if is_word(name) {
        return format!("@{name}");
    }
    let mut quoted = "@\"".to_owned();
    for byte in name.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => quoted += &format!("\\{byte:02X}"),
        }
    }
    quoted + "\""
}
