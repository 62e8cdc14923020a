//! Register pressure against the function's budget, and whether it can keep the constants of its loops in registers.
//!
//! A later pass hoists the move of a constant out of its loop. It then takes no time, but holds a register throughout.

use hashbrown::HashSet;

use super::values::Values;
use crate::analysis::Intervals;
use crate::edit::Editor;
use crate::mir::{Function, Operand, VReg};
use crate::target::{Bank, Banks, WORD};

/// For what the function keeps in physical registers, and what the scheduler adds.
const MARGIN: u32 = 8;
/// An instruction can name no more.
const MOST_VECTORS: u32 = 256;

#[derive(Clone, Copy)]
pub(super) struct Room {
    scalar: bool,
    vector: bool,
}

impl Room {
    /// It counts every constant that a loop reads, whether a literal or a register has it now. So the answer does not
    /// depend on how many have been put into registers already.
    pub fn measure(editor: &Editor, values: &Values) -> Self {
        let function = editor.function();
        let loops = &values.exec().loops;
        let constant = |vreg: VReg| values.map.get(vreg).and_then(|entry| entry.facts.known.as_constant());
        let [least, greatest] = function.target().limits().inline_integers;
        let mut constants = HashSet::new();
        for &block in editor.cfg().order().iter().filter(|&&block| loops.innermost(block).is_some()) {
            for inst in function.insts(block).filter(|&inst| !function.opcode(inst).is_generic()) {
                let (_, desc, operands) = function.contents(inst);
                let numbers = desc.source_positions().filter_map(|position| match operands[position] {
                    Operand::Imm(number) => Some(number as i32),
                    operand => constant(operand.vreg()?).map(|number| number as i32),
                });
                constants.extend(numbers.filter(|&number| !(least..=greatest).contains(&number.into())));
            }
        }
        let intervals = Intervals::new(function, editor.cfg(), loops);
        let fits =
            |bank| peak(editor, values, &intervals, bank) + constants.len() as u32 + MARGIN <= budget(function, bank);
        Self { scalar: fits(Bank::Scalar), vector: fits(Bank::Vector) }
    }

    pub fn is_ample(self, bank: Bank) -> bool {
        if bank == Bank::Scalar { self.scalar } else { self.vector }
    }
}

/// How many registers the function can have at no cost in occupancy, and within the limits of its attributes.
pub(super) fn budget(function: &Function, bank: Bank) -> u32 {
    let limits = function.target().limits();
    let attributes = function.attributes;
    if bank == Bank::Scalar {
        return u32::from(limits.ample_scalars).min(attributes.most_scalars.unwrap_or(u32::MAX));
    }
    // Fewer waves share the same registers.
    let share = u32::from(limits.vector_file) / most_waves(function);
    let ample = share - share % u32::from(limits.vector_granule.max(1));
    ample.min(MOST_VECTORS).min(attributes.most_vectors.unwrap_or(u32::MAX))
}

/// An estimate of the most registers that are live at once, without those that hold constants.
pub(super) fn peak(editor: &Editor, values: &Values, intervals: &Intervals, bank: Bank) -> u32 {
    let function = editor.function();
    let weight = |vreg: VReg| {
        let info = &function.regs[vreg];
        let is_constant = values.map.get(vreg).is_some_and(|entry| entry.facts.known.as_constant().is_some());
        if info.banks().contains(Banks::from(bank)) && !is_constant { info.bits().div_ceil(WORD).into() } else { 0 }
    };
    intervals.peak(function, editor.cfg(), weight)
}

/// How many waves fit on a unit, if each has so many vector registers.
pub(super) fn waves(function: &Function, vectors: u32) -> u32 {
    let limits = function.target().limits();
    let allocated = vectors.clamp(1, MOST_VECTORS).next_multiple_of(limits.vector_granule.max(1).into());
    (u32::from(limits.vector_file) / allocated).min(most_waves(function))
}

fn most_waves(function: &Function) -> u32 {
    let of_cpu = function.target().limits().most_waves.into();
    function.attributes.most_waves.unwrap_or(u32::MAX).min(of_cpu).max(1)
}
