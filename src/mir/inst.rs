//! Instructions: their contents, and their order within a block.

use std::iter::successors;
use std::ops::Range;

use super::{Block, Function, Inst, MemoryFacts, Operand, RegFlags, RegOperand, TailId};
use crate::expr::Symbol;
use crate::target::{Desc, Opcode, OpcodeFlags, PhysReg, Target};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct InstFlags: u32 {
        const NO_NANS = 1 << 2;
        const NO_INFINITIES = 1 << 3;
        const NO_SIGNED_ZEROS = 1 << 4;
        const CONTRACT = 1 << 6;
        const NO_UNSIGNED_WRAP = 1 << 9;
        const NO_FP_EXCEPT = 1 << 12;
        const UNPREDICTABLE = 1 << 14;
        /// Bundled with the instruction before it.
        const IN_BUNDLE = 1 << 30;
        /// The first instruction of a bundle.
        const STARTS_BUNDLE = 1 << 31;
        const _ = !0;
    }
}

impl InstFlags {
    /// By bit number, which is also the order in which they are printed.
    pub const NAMES: [&str; 21] = [
        "frame-setup",
        "frame-destroy",
        "nnan",
        "ninf",
        "nsz",
        "arcp",
        "contract",
        "afn",
        "reassoc",
        "nuw",
        "nsw",
        "exact",
        "nofpexcept",
        "nomerge",
        "unpredictable",
        "noconvergent",
        "nneg",
        "disjoint",
        "nusw",
        "samesign",
        "inbounds",
    ];
    pub const BUNDLED: Self = Self::IN_BUNDLE.union(Self::STARTS_BUNDLE);
    /// The flags that say where an instruction belongs rather than what it computes.
    pub const PLACEMENT: Self = Self::from_bits_retain(0b11).union(Self::BUNDLED);

    /// The fast-math flag that a symbol in a rule's condition stands for.
    pub fn of_symbol(symbol: Symbol) -> Option<Self> {
        match symbol {
            Symbol::NoNans => Some(Self::NO_NANS),
            Symbol::NoInfinities => Some(Self::NO_INFINITIES),
            Symbol::NoSignedZeros => Some(Self::NO_SIGNED_ZEROS),
            Symbol::Contract => Some(Self::CONTRACT),
            _ => None,
        }
    }

    pub fn from_word(word: &str) -> Option<Self> {
        Self::NAMES.iter().position(|&name| name == word).map(|bit| Self::from_bits_retain(1 << bit))
    }

    /// In the order in which they are printed.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let set = |bits: u32| (bits != 0).then_some(bits);
        let remaining = successors(set((self - Self::BUNDLED).bits()), move |&bits| set(bits & (bits - 1)));
        remaining.map(|bits| Self::NAMES[bits.trailing_zeros() as usize])
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstData {
    pub opcode: Opcode,
    pub flags: InstFlags,
    /// What follows the operands: the debug location, memory operands and the like.
    pub tail: Option<TailId>,
    /// The summary of the memory operands in the tail.
    pub memory: MemoryFacts,
    /// In the input; 0 if it has none.
    pub line: u32,
    /// It grows whenever the operands may change, so that most need no comparing with those of a clone.
    revision: u32,
    first_operand: u32,
    operand_count: u32,
    block: Option<Block>,
    previous: Option<Inst>,
    next: Option<Inst>,
}

pub(crate) type Contents<'f> = (&'f InstData, Desc<'f>, &'f [Operand]);

impl InstData {
    fn operand_range(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.operand_count as usize
    }
}

/// Where an instruction goes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Before(Inst),
    After(Inst),
    Start(Block),
    End(Block),
}

impl Function {
    /// An upper bound on instruction ids, for tables.
    pub(crate) fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    pub(crate) fn reserve(&mut self, insts: usize, operands: usize) {
        self.insts.reserve(insts);
        self.operands.reserve(operands);
    }

    pub(crate) fn inst(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }

    pub(crate) fn inst_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }

    pub(crate) fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst].opcode
    }

    pub(crate) fn desc(&self, inst: Inst) -> Desc<'_> {
        self.target().desc(self.opcode(inst))
    }

    /// The instruction's own data, its opcode's description and its operands.
    pub(crate) fn contents(&self, inst: Inst) -> Contents<'_> {
        let data = &self.insts[inst];
        (data, self.target().desc(data.opcode), &self.operands[data.operand_range()])
    }

    /// Whether the instruction's opcode has any of the flags.
    pub(crate) fn is(&self, inst: Inst, flags: OpcodeFlags) -> bool {
        self.target().flags(self.opcode(inst)).intersects(flags)
    }

    /// As `is`, but it also sees the flags that depend on an operand.
    pub(crate) fn has_flag(&self, inst: Inst, flags: OpcodeFlags) -> bool {
        let (_, desc, operands) = self.contents(inst);
        desc.is(flags)
            || desc.operand_flags.iter().any(|entry| {
                entry.flags.intersects(flags)
                    && operands.get(usize::from(entry.position)) == Some(&Operand::Imm(entry.value))
            })
    }

    /// Whether a later pass runs it, or what feeds it, with more lanes on than exec shows.
    pub(crate) fn widens_exec(&self, inst: Inst) -> bool {
        self.has_flag(inst, OpcodeFlags::WIDENS_EXEC)
            && (self.attributes.has_whole_quad_outputs != Some(false) || !self.is(inst, OpcodeFlags::RETURN))
    }

    /// Whether the sign of a zero that it gives does not matter.
    pub(crate) fn ignores_signed_zeros(&self, inst: Inst) -> bool {
        self.attributes.no_signed_zeros || self.inst(inst).flags.contains(InstFlags::NO_SIGNED_ZEROS)
    }

    /// Whether control may leave the block at it.
    pub(crate) fn is_exit(&self, inst: Inst) -> bool {
        self.is(inst, OpcodeFlags::TERMINATOR) || self.opcode(inst) == Opcode::INLINEASM_BR
    }

    /// Whether it has, or once had, inline assembly that may jump. What follows that in its block is skipped on the way
    /// to its targets, so dominance between blocks no longer says which definitions have run.
    pub(crate) fn has_asm_goto(&self) -> bool {
        self.had_asm_goto
    }

    /// Explicit results, explicit sources, then implicit operands.
    pub(crate) fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst].operand_range()]
    }

    pub(crate) fn operands_mut(&mut self, inst: Inst) -> &mut [Operand] {
        let data = &mut self.insts[inst];
        data.revision += 1;
        &mut self.operands[data.operand_range()]
    }

    /// Whether the instruction has the operands that it had when `earlier` was cloned from this function.
    pub(crate) fn has_operands_of(&self, earlier: &Self, inst: Inst) -> bool {
        self.insts[inst].revision == earlier.insts[inst].revision || self.operands(inst) == earlier.operands(inst)
    }

    /// The registers that it writes, the explicit ones first.
    pub(crate) fn results(&self, inst: Inst) -> impl Iterator<Item = &RegOperand> {
        let (_, desc, operands) = self.contents(inst);
        let operands = if desc.writes().is_empty() { self.counted_operands(inst) } else { operands };
        operands.iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def())
    }

    /// `None` once the instruction is removed.
    pub(crate) fn block_of(&self, inst: Inst) -> Option<Block> {
        self.insts[inst].block
    }

    pub(crate) fn next(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].next
    }

    pub(crate) fn previous(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].previous
    }

    pub(crate) fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.first(block), |&inst| self.next(inst))
    }

    /// The place before which code can go at the end of a block. `None` if that is within a bundle.
    pub(crate) fn first_terminator(&self, block: Block) -> Option<Inst> {
        self.terminators(block).last().filter(|&first| !self.inst(first).flags.intersects(InstFlags::BUNDLED))
    }

    pub(crate) fn insts_backwards(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.last(block), |&inst| self.previous(inst))
    }

    /// The last comes first.
    pub(crate) fn terminators(&self, block: Block) -> impl Iterator<Item = Inst> {
        let insts = self.insts_backwards(block).filter(|&inst| !self.opcode(inst).is_debug());
        insts.take_while(|&inst| self.is(inst, OpcodeFlags::TERMINATOR))
    }

    /// Every instruction, in layout order.
    pub(crate) fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// How many instructions the function has, without debug instructions.
    pub fn instruction_count(&self) -> usize {
        self.all_insts().filter(|&inst| !self.opcode(inst).is_debug()).count()
    }

    /// Whether the function has, or once had, a debug instruction.
    pub(crate) fn has_debug_insts(&self) -> bool {
        self.had_debug_insts
    }

    /// `operands` includes the implicit ones.
    pub(crate) fn insert(&mut self, place: Place, opcode: Opcode, operands: &[Operand]) -> Inst {
        let inst = self.insts.push(InstData {
            opcode,
            flags: InstFlags::empty(),
            tail: None,
            memory: MemoryFacts::empty(),
            line: 0,
            revision: 0,
            first_operand: self.operands.len() as u32,
            operand_count: operands.len() as u32,
            block: None,
            previous: None,
            next: None,
        });
        self.operands.extend_from_slice(operands);
        self.had_debug_insts |= opcode.is_debug();
        self.had_asm_goto |= opcode == Opcode::INLINEASM_BR;
        self.attach(inst, place);
        inst
    }

    /// Gives an instruction other contents, and keeps its place, flags and tail.
    pub(crate) fn rewrite(&mut self, inst: Inst, opcode: Opcode, operands: &[Operand]) {
        let data = &mut self.insts[inst];
        let fits = operands.len() <= data.operand_count as usize;
        data.opcode = opcode;
        data.operand_count = operands.len() as u32;
        if fits {
            self.operands_mut(inst).copy_from_slice(operands);
        } else {
            data.revision += 1;
            data.first_operand = self.operands.len() as u32;
            self.operands.extend_from_slice(operands);
        }
    }

    /// Takes an instruction out of its block. Its contents stay readable, and `attach` puts it back.
    pub(crate) fn remove(&mut self, inst: Inst) {
        let InstData { block: Some(block), previous, next, .. } = self.insts[inst] else { return };
        self.link(block, previous, next);
        self.insts[inst].block = None;
    }

    /// Places an instruction that is in no block.
    pub(crate) fn attach(&mut self, inst: Inst, place: Place) {
        let (block, previous, next) = match place {
            Place::Before(next) => (self.block_of(next), self.previous(next), Some(next)),
            Place::After(previous) => (self.block_of(previous), Some(previous), self.next(previous)),
            Place::Start(block) => (Some(block), None, self.first(block)),
            Place::End(block) => (Some(block), self.last(block), None),
        };
        let block = block.expect("the neighbour is in a block");
        self.insts[inst].block = Some(block);
        self.link(block, previous, Some(inst));
        self.link(block, Some(inst), next);
    }

    fn link(&mut self, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        match previous {
            Some(previous) => self.insts[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.insts[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }

    /// Whether it may raise a floating-point exception.
    pub(crate) fn may_trap(&self, inst: Inst) -> bool {
        self.is(inst, OpcodeFlags::MAY_RAISE) && !self.inst(inst).flags.contains(InstFlags::NO_FP_EXCEPT)
    }

    /// Whether no instruction names a virtual register, as after register allocation.
    pub(crate) fn is_allocated(&self) -> bool {
        self.all_insts().flat_map(|inst| self.counted_operands(inst)).all(|operand| operand.vreg().is_none())
    }

    /// For a function whose text nobody sees, so that messages don't count its lines.
    #[cfg(feature = "cli")]
    pub(crate) fn forget_lines(&mut self) {
        for inst in self.all_insts().collect::<Vec<_>>() {
            self.inst_mut(inst).line = 0;
        }
    }

    pub(crate) fn has_opcode(&self, name: &str) -> bool {
        self.target().find_opcode(name).is_some_and(|opcode| self.all_insts().any(|inst| self.opcode(inst) == opcode))
    }

    /// Whether it writes any part of the register, which a target may lack.
    pub(crate) fn writes(&self, inst: Inst, register: Option<PhysReg>) -> bool {
        let results = self.operands(inst).iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def());
        results.filter_map(RegOperand::physical).any(|written| register.is_some_and(|it| it.overlaps(written)))
    }

    /// Whether it writes any part of the mask of active lanes.
    pub(crate) fn writes_exec(&self, inst: Inst) -> bool {
        self.writes(inst, self.target().roles().exec) || self.is(inst, OpcodeFlags::KILLS_LANES)
    }
}

/// The operands, but for fields and the table's implicit ones at their end. Every virtual register is among them.
pub(crate) fn leading_operands<'a>(desc: Desc, operands: &'a [Operand]) -> &'a [Operand] {
    &operands[..desc.values_end(operands.len())]
}

/// Whether every field is 0.
pub(crate) fn has_blank_fields(desc: Desc, operands: &[Operand]) -> bool {
    desc.fields().all(|position| operands[position].is_zero())
}

/// The implicit operands that an opcode's table asks for, in the order in which they are printed.
pub(crate) fn implicit_operands(target: &Target, opcode: Opcode) -> impl Iterator<Item = Operand> {
    target.desc(opcode).implied().iter().map(|implied| {
        Operand::physical(
            implied.reg,
            if implied.is_def { RegFlags::IMPLICIT | RegFlags::DEF } else { RegFlags::IMPLICIT },
        )
    })
}
