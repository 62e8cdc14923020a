//! Liveness of virtual registers, word by word, and register pressure.

mod flow;
mod sets;
#[cfg(test)]
mod tests;
mod walk;

use self::flow::Flow;
use self::sets::{Counts, LEAF, Set};
use self::walk::Walk;
use crate::analysis::Cfg;
use crate::mir::{Block, Function, IdVec, Inst, InstFlags, Operand, Reg, RegOperand, VReg};
use crate::target::{Bank, Banks, WORD};

/// How many 32-bit registers of each bank hold a value at once.
///
/// A register whose class allows both vector banks counts as a vector one. Physical registers don't count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pressure {
    /// SGPRs.
    pub scalar: u32,
    /// VGPRs.
    pub vector: u32,
    /// AGPRs.
    pub accumulator: u32,
}

impl Pressure {
    fn new([scalar, vector, accumulator]: Counts) -> Self {
        Self { scalar, vector, accumulator }
    }

    pub(crate) fn of(self, bank: Bank) -> u32 {
        [self.scalar, self.vector, self.accumulator][bank as usize]
    }
}

/// What is live where in a function, as it was at one time.
///
/// A register's live part is a mask with a bit for each 32 bits: 1 is `sub0`, 2 is `sub1`. Nothing is live in an
/// unreachable block.
#[doc = example!(
    "let prepass = mirfold::regalloc_prepass(&mut function)?;"
    "assert!(prepass.after().peak().vector <= prepass.before().peak().vector);"
)]
#[derive(Clone, Debug)]
pub struct Liveness {
    flow: Flow,
    peaks: Vec<(Block, Pressure)>,
}

impl Liveness {
    /// Of a function in SSA form.
    pub(crate) fn new(function: &Function, cfg: &Cfg) -> Self {
        let flow = Flow::new(function, cfg);
        let mut walk = Walk::new(&flow);
        let mut peak = |block| if cfg.is_reachable(block) { walk.peak(function, block) } else { [0; 3] };
        let peaks = function.blocks().map(|block| (block, Pressure::new(peak(block)))).collect();
        Self { flow, peaks }
    }

    /// Each block, in layout order, with the highest pressure that each bank has in it.
    pub fn blocks(&self) -> impl Iterator<Item = (Block, Pressure)> {
        self.peaks.iter().copied()
    }

    /// The highest pressure that each bank has in any block.
    pub fn peak(&self) -> Pressure {
        Pressure::new(Bank::ALL.map(|bank| self.blocks().map(|entry| entry.1.of(bank)).max().unwrap_or(0)))
    }

    /// The part of a register that is live at the start of a block, before its PHIs.
    #[doc = example!(
        r#"let text = text.replace("    S_ENDPGM", "  bb.1:\n    S_ENDPGM");"#
        "let function = mirfold::MirFile::parse(&text)?.function(0, &target)?;"
        r#"let sum = function.find_register("%2").unwrap();"#
        "let liveness = function.liveness()?;"
        "assert_eq!([0, 1].map(|block| liveness.live_in(block.into(), sum)), [0, 0b1]);"
    )]
    pub fn live_in(&self, block: Block, register: VReg) -> u64 {
        self.lookup(&self.flow.live_in, block, register)
    }

    /// The part of a register that is live at the end of a block, which includes what PHIs take from there.
    pub fn live_out(&self, block: Block, register: VReg) -> u64 {
        self.lookup(&self.flow.live_out, block, register)
    }

    fn lookup(&self, sets: &IdVec<Block, Set>, block: Block, vreg: VReg) -> u64 {
        sets.get(block).map_or(0, |&set| self.flow.words(set, vreg))
    }

    /// A test of whether a register is live into or out of a block where a bank's pressure is above `floor`.
    pub(crate) fn crosses_pressure_above(&self, bank: Bank, floor: u32) -> impl Fn(VReg) -> bool {
        let crowded = self.blocks().filter(|entry| entry.1.of(bank) > floor);
        let sets = crowded.flat_map(|(block, _)| [self.flow.live_in[block], self.flow.live_out[block]]);
        let leaves = self.flow.sets.flatten(sets.collect());
        move |vreg| self.flow.words_in(vreg, |leaf| leaves[leaf as usize]) != 0
    }

    /// Makes the `killed` and `dead` flags of the function that this describes exact.
    pub(crate) fn set_flags(&self, function: &mut Function, cfg: &Cfg) {
        Walk::new(&self.flow).set_flags(function, cfg);
    }
}

/// The room that a register takes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    pub bank: Bank,
    pub words: u8,
}

impl Footprint {
    pub fn of(function: &Function, vreg: VReg) -> Self {
        let (target, banks) = (function.target(), function.banks(Reg::Virtual(vreg)));
        let (bank, bits) = match function.class(vreg).map(|class| target.class(class).bits) {
            // A class with no registers yet is that of lane masks.
            Some(_) if banks.is_empty() => (Bank::Scalar, target.wave_size() as u16),
            Some(bits) if banks.contains(Banks::VECTOR) => (Bank::Vector, bits),
            Some(bits) if banks.contains(Banks::ACCUMULATOR) => (Bank::Accumulator, bits),
            bits => (Bank::Scalar, bits.unwrap_or(WORD)),
        };
        Self { bank, words: bits.div_ceil(WORD).clamp(1, LEAF as u16) as u8 }
    }

    fn all(self) -> u64 {
        u64::MAX >> (LEAF - u32::from(self.words))
    }
}

/// The words that an operand names.
fn words(footprint: Footprint, operand: &RegOperand) -> u64 {
    let below = |word: u16| 1_u64.checked_shl(word.into()).map_or(u64::MAX, |bit| bit - 1);
    let (start, end) = (operand.sub.offset(), operand.sub.offset() + operand.sub.bits(0));
    match below(end.div_ceil(WORD)) & !below(start / WORD) & footprint.all() {
        0 => footprint.all(),
        named => named,
    }
}

/// The virtual registers that an instruction reads or writes, each with its position.
fn operands_of(function: &Function, inst: Inst) -> impl DoubleEndedIterator<Item = (usize, VReg, RegOperand)> {
    let (data, operands) = (function.inst(inst), function.operands(inst));
    // A bundle's header repeats the operands of its members.
    let is_header = data.flags.contains(InstFlags::STARTS_BUNDLE) && operands.iter().all(Operand::is_implicit);
    let operands = if is_header || data.opcode.is_debug() { &[] } else { operands };
    operands.iter().enumerate().filter_map(|(position, operand)| Some((position, operand.vreg()?, *operand.as_reg()?)))
}
