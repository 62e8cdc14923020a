//! Lets a caller walk a function.

use super::{Block, Function, Id, Inst, Operand, Reg, RegFlags, VReg};

impl Function {
    /// The blocks in layout order, the entry first.
    pub fn layout(&self) -> impl Iterator<Item = BlockView<'_>> {
        self.blocks().map(|block| BlockView { function: self, block })
    }

    /// The instruction that has this id, unless a pass has removed it.
    pub fn instruction(&self, id: Inst) -> Option<InstructionView<'_>> {
        let exists = id.index() < self.inst_capacity() && self.block_of(id).is_some();
        exists.then_some(InstructionView { function: self, inst: id })
    }

    /// The name of a register's class; `None` for a generic register, or one that the function doesn't have.
    pub fn class_name(&self, register: VReg) -> Option<&str> {
        Some(self.target().registers().class_name(self.regs.get(register)?.class()?))
    }
}

impl VReg {
    /// Its number in the printed function. Numbers are dense, so they can index a table.
    pub fn number(self) -> usize {
        self.index()
    }
}

impl Block {
    /// Its place in the layout before any pass removed a block.
    pub fn number(self) -> usize {
        self.index()
    }
}

/// A block of a [`Function`], to look at.
#[derive(Clone, Copy, Debug)]
pub struct BlockView<'a> {
    function: &'a Function,
    block: Block,
}

impl<'a> BlockView<'a> {
    /// What operands and other blocks name it by.
    pub fn id(self) -> Block {
        self.block
    }

    /// The blocks that control can go to.
    pub fn successors(self) -> impl Iterator<Item = Block> {
        self.function.successors(self.block)
    }

    /// In order, debug instructions included.
    #[doc = example!(
        "let opcodes = function.layout().flat_map(|block| block.instructions()).map(|inst| inst.opcode());"
        r#"assert!(opcodes.eq(["COPY", "S_MOV_B32", "V_ADD_U32_e64", "S_ENDPGM"]));"#
    )]
    pub fn instructions(self) -> impl Iterator<Item = InstructionView<'a>> {
        self.function.insts(self.block).map(move |inst| InstructionView { function: self.function, inst })
    }
}

/// An instruction of a [`Function`], to look at.
#[doc = example!(
    "// %2:vgpr_32 = V_ADD_U32_e64 %1, %0, 0, implicit $exec"
    "let add = function.instruction(2.into()).unwrap();"
    "let operands: Vec<_> = add.operands().collect();"
    r#"assert!(operands.iter().map(|operand| operand.name).eq(["vdst", "src0", "src1", "clamp", ""]));"#
    "assert!(operands[0].is_result && operands[4].is_implicit);"
    "assert_eq!(operands[3].kind, mirfold::OperandKind::Number(0));"
)]
#[derive(Clone, Copy, Debug)]
pub struct InstructionView<'a> {
    pub(crate) function: &'a Function,
    pub(crate) inst: Inst,
}

impl<'a> InstructionView<'a> {
    /// What it keeps through every pass. Those of a function that was read are numbered from 0, in the text's order.
    pub fn id(self) -> Inst {
        self.inst
    }

    /// The opcode's name in the target's tables.
    pub fn opcode(self) -> &'a str {
        self.function.target().opcode_name(self.function.opcode(self.inst))
    }

    /// The flags that a `.mir` file has before the opcode, such as `nsz`.
    pub fn flags(self) -> impl Iterator<Item = &'static str> {
        self.function.inst(self.inst).flags.words()
    }

    /// The number by which debug instructions may name its results. A pass that changes their values takes it away.
    pub fn debug_number(self) -> Option<u32> {
        self.function.tail(self.inst).debug_number
    }

    /// Explicit results, explicit sources, then implicit operands.
    pub fn operands(self) -> impl Iterator<Item = OperandView<'a>> {
        let function = self.function;
        let desc = function.desc(self.inst);
        function.operands(self.inst).iter().enumerate().map(move |(position, operand)| {
            let slot = desc.slots().get(position);
            let reg = operand.as_reg();
            let has = |flags| reg.is_some_and(|reg| reg.is(flags));
            OperandView {
                name: if slot.is_some() { desc.slot_name(position) } else { "" },
                kind: function.operand_kind(operand),
                is_result: has(RegFlags::DEF),
                is_implicit: has(RegFlags::IMPLICIT),
                is_undef: has(RegFlags::UNDEF),
                is_last: has(RegFlags::KILLED | RegFlags::DEAD),
                is_early_clobber: has(RegFlags::EARLY_CLOBBER),
                tied_to: reg.and_then(|reg| reg.tied.or(slot?.tied)).map(usize::from),
            }
        })
    }
}

/// An operand of an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperandView<'a> {
    /// Its name in the opcode's table; empty if it has none.
    pub name: &'a str,
    /// What it is.
    pub kind: OperandKind<'a>,
    /// The instruction writes it.
    pub is_result: bool,
    /// It is no part of the encoding.
    pub is_implicit: bool,
    /// The value that is read doesn't matter.
    pub is_undef: bool,
    /// It is marked `killed` or `dead`: nothing reads the value afterwards.
    pub is_last: bool,
    /// The result may share no register with a source.
    pub is_early_clobber: bool,
    /// The position of the result that has to get the same register.
    pub tied_to: Option<usize>,
}

/// What an operand is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperandKind<'a> {
    /// A virtual register, or the subregister of it that has this name.
    Virtual(VReg, Option<&'a str>),
    /// A physical register without its `$`, or `noreg`.
    Physical(String),
    /// An integer, or the bits of a float.
    Number(i64),
    /// The address of `%stack.N`. A builder numbers its objects from 0.
    StackObject(u32),
    /// The address of `%fixed-stack.N`.
    FixedStackObject(u32),
    /// A global's address.
    Global {
        /// As a `.mir` file writes it, without the `@`.
        name: &'a str,
        /// In bytes.
        offset: i64,
        /// How it is relocated; may be empty.
        target_flags: &'a str,
    },
    /// A branch's target, or where a PHI's value comes from.
    Block(Block),
    /// A subregister index.
    Subregister(&'a str),
    /// What mirfold keeps without modelling it, such as a register mask or metadata.
    Text(&'a str),
}

impl Function {
    pub(crate) fn operand_kind(&self, operand: &Operand) -> OperandKind<'_> {
        let registers = self.target().registers();
        match *operand {
            Operand::Reg(reg) => match reg.reg {
                Reg::Virtual(vreg) => OperandKind::Virtual(vreg, registers.subregister_name(reg.sub)),
                other => OperandKind::Physical(self.describe(other).split_off(1)),
            },
            Operand::Imm(number) => OperandKind::Number(number),
            Operand::FrameIndex(index) if index.fixed => OperandKind::FixedStackObject(index.id),
            Operand::FrameIndex(index) => OperandKind::StackObject(index.id),
            Operand::Global(id) => {
                let global = self.global(id);
                OperandKind::Global { name: &global.name[1..], offset: global.offset, target_flags: &global.flags }
            }
            Operand::Block(block) => OperandKind::Block(block),
            Operand::SubRegIndex(sub) => OperandKind::Subregister(registers.subregister_name(sub).unwrap_or_default()),
            Operand::Other(text) => OperandKind::Text(self.text(text)),
        }
    }
}
