//! Liveness within a block, and what follows from it: pressure, and `killed` and `dead` flags.

use smallvec::SmallVec;

use super::flow::Flow;
use super::sets::Counts;
use super::{operands_of, words};
use crate::analysis::{Cfg, FlagLiveness, Flags};
use crate::mir::{Block, Function, IdVec, Inst, InstFlags, Operand, RegFlags, VReg};
use crate::target::Opcode;

/// Steps through blocks from their ends.
pub(super) struct Walk<'a> {
    flow: &'a Flow,
    /// The live words of the registers that were met, each with the block in which that was.
    met: IdVec<VReg, Option<(Block, u64)>>,
    counts: Counts,
}

impl<'a> Walk<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        Self { flow, met: IdVec::filled(flow.footprints.len(), None), counts: [0; 3] }
    }

    fn live(&self, block: Block, vreg: VReg) -> u64 {
        let met = self.met[vreg].filter(|met| met.0 == block);
        met.map_or_else(|| self.flow.words(self.flow.live_out[block], vreg), |met| met.1)
    }

    /// Changes a register's live words, and returns the old ones.
    fn update(&mut self, block: Block, vreg: VReg, change: impl FnOnce(u64) -> u64) -> u64 {
        let old = self.live(block, vreg);
        let new = change(old);
        let count = &mut self.counts[self.flow.footprints[vreg].bank as usize];
        *count = *count + new.count_ones() - old.count_ones();
        self.met[vreg] = Some((block, new));
        old
    }

    /// Steps over an instruction, and returns the most that it needs. `ends` hears of each operand after which no
    /// word of its register is live.
    fn step(&mut self, function: &Function, block: Block, inst: Inst, mut ends: impl FnMut(usize)) -> Counts {
        let footprints = &self.flow.footprints;
        let results = || operands_of(function, inst).filter(|operand| operand.2.is_def());
        // A result takes its registers even if nothing reads it.
        for (position, vreg, _) in results() {
            if self.update(block, vreg, |_| footprints[vreg].all()) == 0 {
                ends(position);
            }
        }
        let after = self.counts;
        let mut early = [0; 3];
        for (_, vreg, reg) in results() {
            self.update(block, vreg, |_| 0);
            if reg.is(RegFlags::EARLY_CLOBBER) {
                early[footprints[vreg].bank as usize] += u32::from(footprints[vreg].words);
            }
        }
        if function.opcode(inst) != Opcode::PHI {
            for (position, vreg, reg) in operands_of(function, inst).rev() {
                let is_read = !reg.is(RegFlags::DEF | RegFlags::UNDEF);
                if is_read && self.update(block, vreg, |live| live | words(footprints[vreg], &reg)) == 0 {
                    ends(position);
                }
            }
        }
        std::array::from_fn(|bank| after[bank].max(self.counts[bank] + early[bank]))
    }

    fn enter(&mut self, block: Block) {
        self.counts = self.flow.sets.counts(self.flow.live_out[block]);
    }

    pub fn peak(&mut self, function: &Function, block: Block) -> Counts {
        self.enter(block);
        function.insts_backwards(block).fold(self.counts, |peak, inst| {
            let needed = self.step(function, block, inst, |_| {});
            std::array::from_fn(|bank| peak[bank].max(needed[bank]))
        })
    }

    /// Flags each last read and each unread result of a virtual register, and nothing else of those.
    /// Unread writes of the condition and carry registers are flagged too.
    pub fn set_flags(mut self, function: &mut Function, cfg: &Cfg) {
        let (flags, target) = (FlagLiveness::new(function, cfg), function.target().clone());
        let flag_registers = [target.roles().condition, target.roles().carry];
        for block in function.blocks().collect::<Vec<_>>() {
            self.enter(block);
            let mut cursor = function.last(block);
            while let Some(inst) = cursor {
                cursor = function.previous(inst);
                let mut ends = SmallVec::<[usize; 8]>::new();
                if cfg.is_reachable(block) {
                    self.step(function, block, inst, |position| ends.push(position));
                }
                let is_alone = !function.inst(inst).flags.intersects(InstFlags::BUNDLED);
                let operands = function.operands_mut(inst);
                for reg in operands.iter_mut().filter_map(Operand::as_reg_mut) {
                    match reg.physical() {
                        Some(flag) if is_alone && reg.is_def() && flag_registers.contains(&Some(flag)) => {
                            let is_read = flags.after(inst).intersects(Flags::overlapping(&target, flag));
                            reg.flags.set(RegFlags::DEAD, reg.is(RegFlags::DEAD) || !is_read);
                        }
                        Some(_) => {}
                        None => reg.flags -= RegFlags::KILLED | RegFlags::DEAD,
                    }
                }
                for position in ends.into_iter().filter(|_| is_alone) {
                    if let Operand::Reg(reg) = &mut operands[position] {
                        reg.flags |= if reg.is_def() { RegFlags::DEAD } else { RegFlags::KILLED };
                    }
                }
            }
        }
    }
}
