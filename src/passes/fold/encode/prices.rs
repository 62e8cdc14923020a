//! The cost model of registers that several instructions could fold.
//!
//! A definition goes only when all its uses are folded. So each such use is priced: can it fold, and how many bytes
//! would that add? If all can, and together they add less than the definition is worth, each gets a share of the gain.

use std::collections::VecDeque;

use super::choice::{Choice, MAX_FOLDABLE};
use crate::analysis::Site;
use crate::edit::Editor;
use crate::mir::{IdVec, Inst, Operand, VReg};
use crate::passes::fold::cost::{Size, worth_of_definition};
use crate::passes::fold::values::Map;

/// A fold that only breaks even is still made, since it saves an instruction.
const LEAST_SHARE: Size = 1;

/// Of one operand that reads a shared register and can fold it.
#[derive(Clone, Copy)]
struct Price {
    vreg: VReg,
    growth: i16,
}

/// Of the priced uses of one register.
#[derive(Clone, Copy, Default)]
struct Total {
    foldable: u32,
    growth: Size,
    /// A user has chosen while not all could fold, or while that gained next to nothing.
    has_waiting_user: bool,
}

#[derive(Clone, Copy, Default)]
struct InstPrices {
    is_priced: bool,
    prices: [Option<Price>; MAX_FOLDABLE],
}

#[derive(Default)]
pub(crate) struct Prices {
    totals: IdVec<VReg, Total>,
    of_inst: IdVec<Inst, InstPrices>,
    affordable: VecDeque<VReg>,
}

impl Prices {
    /// For an instruction that has changed or gone, or whose operands hold something else.
    pub fn withdraw(&mut self, inst: Inst) {
        if !self.is_priced(inst) {
            return;
        }
        for price in std::mem::take(&mut self.of_inst[inst]).prices.into_iter().flatten() {
            self.totals[price.vreg].foldable -= 1;
            self.totals[price.vreg].growth -= Size::from(price.growth);
        }
    }

    /// Whether the instruction has an operand that may be shared, and has not been priced.
    pub fn are_missing(&self, editor: &Editor, map: &Map, inst: Inst) -> bool {
        let (_, desc, operands) = editor.function().contents(inst);
        let is_shared = |operand: &Operand| {
            map.may_fold(operand) && operand.vreg().is_some_and(|vreg| editor.uses().count(vreg) > 1)
        };
        !self.is_priced(inst)
            && !desc.opcode.is_copy_like()
            && desc.source_positions().any(|position| is_shared(&operands[position]))
    }

    /// Prices an instruction that has no prices. Returns whether it may be able to fold anything.
    pub fn add(&mut self, editor: &Editor, map: &Map, inst: Inst, site: Site) -> bool {
        let (_, desc, operands) = editor.function().contents(inst);
        if !self.are_missing(editor, map, inst) {
            return !desc.opcode.is_copy_like()
                && desc.source_positions().any(|position| map.may_fold(&operands[position]));
        }
        self.of_inst.grow(editor.function().inst_capacity(), InstPrices::default());
        self.totals.grow(editor.function().regs.len(), Total::default());
        self.of_inst[inst].is_priced = true;
        let Some(choice) = Choice::new(editor, map, inst, site) else { return false };
        let mut may_fold = false;
        for (index, vreg) in choice.registers().enumerate() {
            if editor.uses().count(vreg) == 1 {
                may_fold = true;
                continue;
            }
            if let Some(growth) = choice.growth_for(editor, vreg) {
                let growth = growth / choice.registers().filter(|&other| other == vreg).count() as Size;
                self.of_inst[inst].prices[index] = Some(Price { vreg, growth: growth as i16 });
                self.totals[vreg].foldable += 1;
                self.totals[vreg].growth += growth;
                may_fold = true;
            }
            self.recheck(editor, vreg);
        }
        may_fold
    }

    pub fn recheck_result(&mut self, editor: &Editor, def: Inst) {
        if let Some(result) = editor.function().operands(def).first().and_then(Operand::defined_vreg) {
            self.recheck(editor, result);
        }
    }

    /// The next register that all users can fold by now, though one has chosen while they could not.
    pub fn pop_affordable(&mut self) -> Option<VReg> {
        self.affordable.pop_front()
    }

    /// What folding each of the instruction's `registers` gains.
    pub(super) fn gains(
        &mut self,
        editor: &Editor,
        inst: Inst,
        registers: impl Iterator<Item = VReg>,
    ) -> [Size; MAX_FOLDABLE] {
        let prices = self.of_inst.get(inst).copied().unwrap_or_default().prices;
        let mut gains = [0; MAX_FOLDABLE];
        for (gain, vreg) in gains.iter_mut().zip(registers) {
            if editor.uses().count(vreg) == 1 {
                *gain = worth_of_definition(editor, vreg);
            } else if let Some(price) = prices.iter().flatten().find(|price| price.vreg == vreg) {
                let share = self.share(editor, vreg);
                *gain = share.map_or(0, |share| Size::from(price.growth) + share);
                // The least share may lose to a tie-breaker, and grows when a use goes.
                self.totals[vreg].has_waiting_user |= share.is_none_or(|share| share == LEAST_SHARE);
            }
        }
        gains
    }

    fn is_priced(&self, inst: Inst) -> bool {
        self.of_inst.get(inst).is_some_and(|prices| prices.is_priced)
    }

    fn recheck(&mut self, editor: &Editor, vreg: VReg) {
        if self.totals.get(vreg).is_some_and(|total| total.has_waiting_user) && self.share(editor, vreg).is_some() {
            self.totals[vreg].has_waiting_user = false;
            self.affordable.push_back(vreg);
        }
    }

    /// What each use gains beyond its own growth, if the definition can go.
    fn share(&self, editor: &Editor, vreg: VReg) -> Option<Size> {
        let total = self.totals.get(vreg)?;
        let count = editor.uses().count(vreg);
        let gain = worth_of_definition(editor, vreg) - total.growth;
        if total.foldable < count || count == 0 || gain < 0 {
            return None;
        }
        Some(gain / count as Size + LEAST_SHARE)
    }
}
