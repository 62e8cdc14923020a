//! The cost model of registers that several instructions could fold.
//!
//! A definition goes only when all its uses are folded. So each such use is priced: can it fold, and how many bytes
//! would that add? If all can, and together they add less than the definition is worth, each gets a share of the gain.

use smallvec::SmallVec;

use super::choice::{Choice, INSTRUCTION, MAX_FOLDABLE, WORD};
use crate::analysis::Site;
use crate::edit::{Editor, Stage};
use crate::mir::{IdVec, Inst, VReg};
use crate::passes::fold::values::Map;

/// For each operand that reads a shared register, what folding it adds to the code. `None` if it cannot be folded.
type Prices = [Option<(VReg, Option<i16>)>; MAX_FOLDABLE];

/// Of the priced uses of one register.
#[derive(Clone, Copy, Default)]
struct Total {
    foldable: u32,
    growth: i32,
    /// A user has chosen while not all could fold.
    has_waiting_user: bool,
}

#[derive(Default)]
pub(super) struct SharedRegisters {
    totals: IdVec<VReg, Total>,
    prices: IdVec<Inst, Option<Prices>>,
}

impl SharedRegisters {
    pub fn withdraw(&mut self, inst: Inst) {
        let prices = self.prices.get(inst).is_some().then(|| self.prices[inst].take()).flatten();
        for (vreg, growth) in prices.into_iter().flatten().flatten() {
            self.totals[vreg].foldable -= u32::from(growth.is_some());
            self.totals[vreg].growth -= i32::from(growth.unwrap_or(0));
        }
    }

    /// Whether the instruction has an operand that may be shared, and has not been priced.
    pub fn lacks_prices(&self, editor: &Editor, map: &Map, inst: Inst) -> bool {
        let (_, desc, operands) = editor.function.contents(inst);
        let is_shared = |position: usize| {
            map.is_promising(&operands[position])
                && operands[position].vreg().is_some_and(|it| editor.uses.count(it) > 1)
        };
        self.prices.get(inst).is_none_or(Option::is_none)
            && !desc.opcode.is_copy_like()
            && desc.source_positions().any(is_shared)
    }

    /// For an instruction that has no prices. Returns whether it may be able to fold anything.
    pub fn price(&mut self, editor: &mut Editor, map: &Map, inst: Inst, site: Site) -> bool {
        if !self.lacks_prices(editor, map, inst) {
            return true;
        }
        let (mut prices, mut may_fold) = (Prices::default(), false);
        if let Some(choice) = Choice::new(editor, map, inst, site) {
            let registers: SmallVec<[VReg; MAX_FOLDABLE]> = choice.registers().into_iter().flatten().collect();
            for (price, &vreg) in prices.iter_mut().zip(&registers) {
                let readers = registers.iter().filter(|&&other| other == vreg).count() as i32;
                let growth = || choice.alone(editor, vreg).map(|growth| (growth / readers) as i16);
                *price = (editor.uses.count(vreg) > 1).then(|| (vreg, growth()));
                may_fold |= price.is_none_or(|(_, growth)| growth.is_some());
            }
        }
        self.prices.grow(editor.function.inst_capacity(), None);
        self.totals.grow(editor.function.regs.len(), Total::default());
        self.prices[inst] = Some(prices);
        for (vreg, growth) in prices.into_iter().flatten() {
            self.totals[vreg].foldable += u32::from(growth.is_some());
            self.totals[vreg].growth += i32::from(growth.unwrap_or(0));
            self.wake_users(editor, map, vreg);
        }
        may_fold
    }

    /// Lets the users of a register choose again, if all of them can fold it by now.
    pub fn wake_users(&mut self, editor: &mut Editor, map: &Map, vreg: VReg) {
        if self.totals.get(vreg).is_some_and(|total| total.has_waiting_user) && self.share(editor, map, vreg).is_some()
        {
            self.totals[vreg].has_waiting_user = false;
            editor.uses.visit_users(editor.function, vreg, |user| editor.worklist.push(Stage::Choose, user));
        }
    }

    /// What each use gains beyond its own growth, if the definition can go.
    fn share(&self, editor: &Editor, map: &Map, vreg: VReg) -> Option<i32> {
        let (total, count) = (self.totals.get(vreg)?, editor.uses.count(vreg));
        let gain = worth(editor, map, vreg) - total.growth;
        (total.foldable >= count && count > 0 && gain >= 0).then(|| gain / count as i32 + 1)
    }

    /// What folding each of the instruction's `registers` gains.
    pub fn gains(
        &mut self,
        editor: &Editor,
        map: &Map,
        inst: Inst,
        registers: [Option<VReg>; MAX_FOLDABLE],
    ) -> [i32; MAX_FOLDABLE] {
        let prices = self.prices.get(inst).copied().flatten().unwrap_or_default();
        registers.map(|register| {
            let Some(vreg) = register else { return 0 };
            if editor.uses.count(vreg) == 1 {
                return worth(editor, map, vreg);
            }
            let Some(growth) = prices.iter().flatten().find(|price| price.0 == vreg).and_then(|price| price.1) else {
                return 0;
            };
            let share = self.share(editor, map, vreg);
            self.totals[vreg].has_waiting_user |= share.is_none();
            share.map_or(0, |share| i32::from(growth) + share)
        })
    }
}

/// What is saved when the definition goes.
fn worth(editor: &Editor, map: &Map, vreg: VReg) -> i32 {
    let entry = map.get(vreg).filter(|_| !editor.function.regs[vreg].tracked);
    entry.map_or(0, |entry| i32::from(entry.bits.div_ceil(32)) * (INSTRUCTION + WORD) + WORD)
}
