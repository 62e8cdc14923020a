//! Whether there is a cheaper way to compute an instruction's value.
//!
//! Algebra is data: `rewriting` applies the tables' rules to the instruction's formula, `selection` finds opcodes whose
//! meanings cover a result, and `emission` makes legal instructions of the cheapest. The other files each hold a
//! rewrite that is no algebra.

mod address_offset;
mod algebra;
mod branch_direction;
mod branches;
mod emission;
mod lane_read;
mod mask_logic;
mod multiply_add;
mod narrow;
mod output_modifiers;
mod pack;
mod repeated_values;
mod rewriting;
mod selection;
mod shared_constants;
mod threading;
mod truth_table;
mod wide_product;
mod wide_sum;

pub(super) use branches::remove_dead_edges;
pub(super) use repeated_values::reuse_values;
pub(super) use shared_constants::share_constants;
pub(super) use threading::thread_jumps;

use super::values::{Holds, Spelled, Terms, Values};
use crate::analysis::Site;
use crate::edit::{Editor, Rule};
use crate::expr::{BitVectors, Op};
use crate::mir::{Error, Inst, Operand};
use crate::target::OpcodeFlags;
use algebra::Algebra;
use wide_product::Products;

/// A rewrite that matched and was not made, for `--explain`.
#[derive(Debug)]
pub(super) struct Refusal {
    pub rule: Rule,
    /// The instruction whose result the rewrite is about.
    pub producer: Inst,
    pub reason: Reason,
}

#[derive(Debug)]
pub(super) enum Reason {
    Plain { code: &'static str, text: &'static str },
    Illegal { code: &'static str, text: String },
}

/// Why an instruction stays as it is. Most match no rewrite at all.
type Refused = Option<Refusal>;

fn refuse<T>(rule: Rule, producer: Inst, code: &'static str, text: &'static str) -> Result<T, Refused> {
    Err(Some(Refusal { rule, producer, reason: Reason::Plain { code, text } }))
}

pub(super) struct Combiner {
    algebra: Algebra,
    products: Products,
}

impl Combiner {
    pub fn new(editor: &Editor) -> Self {
        Self { algebra: Algebra::new(editor.function), products: Products::default() }
    }

    /// Makes one rewrite at most, since that queues the instruction again. Gives a refusal if it makes none.
    pub fn combine(
        &mut self,
        editor: &mut Editor,
        values: &mut Values,
        terms: &mut Terms,
        inst: Inst,
        site: Site,
        formula: Option<Spelled>,
    ) -> Result<Refused, Error> {
        let desc = editor.function.desc(inst);
        let (has_offset, is_lane_read) = (desc.is(OpcodeFlags::BYTE_OFFSET), desc.is_lane_read);
        let (is_branch, is_float) =
            desc.meaning().map_or((false, false), |it| (it.taken.is_some(), it.float.is_some()));
        let is_pack = desc.is(OpcodeFlags::PACKS_HALVES);
        let is_of_interest = formula.is_some() || is_float || has_offset || is_lane_read || is_pack;
        if !is_of_interest || editor.function.block_of(inst).is_none() || !values.analyses.may_rewrite(inst) {
            return Ok(None);
        }
        let outcome = match formula {
            Some(_) if is_branch => branches::fold(editor, values, terms, inst, site).ok_or(None),
            Some(formula) => (self.algebra.run(editor, values, terms, site, &formula))
                .or_else(|refused| self.go_beyond_rules(editor, values, terms, site, &formula).ok_or(refused)),
            None if is_lane_read => lane_read::fold(editor, &values.map, inst, site).ok_or(None),
            None if has_offset => address_offset::fold(editor, values, inst, site),
            None if is_pack => pack::fold(editor, values, inst, site).ok_or(None),
            None => Err(None),
        };
        let outcome = match outcome {
            Err(refused) if is_float => {
                output_modifiers::fold(editor, values, inst, site).map_err(|other| other.or(refused))
            }
            outcome => outcome,
        };
        if formula.is_some() && !is_branch && !is_float && !terms.has_match && has_settled_facts(editor, values, inst) {
            editor.worklist.note_unmatched(inst);
        }
        self.algebra.check_progress(editor.function, inst)?;
        Ok(outcome.err().flatten())
    }

    /// The rewrites that no rule can state, since a rule has one width and its result stays on one unit.
    fn go_beyond_rules(
        &mut self,
        editor: &mut Editor,
        values: &Values,
        terms: &mut Terms,
        site: Site,
        root: &Spelled,
    ) -> Option<()> {
        match (terms.width.bits(), editor.function.desc(root.inst).op?) {
            (64, _) => narrow::fold(editor, values, terms, root.inst, site),
            (32, _) if root.value.is_none() => mask_logic::fold(editor, values, terms, site, root),
            (32, Op::Add) => wide_sum::fold(editor, values, terms, site, root),
            (32, Op::Mul | Op::MulHiU | Op::MulHiI) => self.products.fold(editor, values, terms, site, root),
            _ => None,
        }
    }
}

/// Whether the map would say the same of the instruction with other operands that have the same values.
fn has_settled_facts(editor: &Editor, values: &Values, inst: Inst) -> bool {
    let result = editor.function.operands(inst).first().and_then(Operand::defined_vreg);
    values.map.exec.is_structured()
        && result.and_then(|vreg| values.map.get(vreg)).is_none_or(|it| it.holds == Holds::Own)
}
