//! Gives a 32-bit opcode the work of a 64-bit one: a shift of which only one half is read, or a compare that one half
//! of each source decides.

use super::emission::{Constants, Replacement, emit, own_results};
use super::rewriting::Variants;
use super::selection::{Selection, Selector};
use crate::analysis::Site;
use crate::edit::{Editor, FEW_USES, Rule};
use crate::mir::{Inst, InstFlags, Operand, Place, VReg};
use crate::passes::dead_code::needs_other_results;
use crate::passes::fold::values::{Half, Speller, Terms, Values};
use crate::target::{Bank, SubReg, WORD};

pub(super) fn fold(editor: &mut Editor, values: &Values, terms: &mut Terms, inst: Inst, site: Site) -> Option<()> {
    let (_, desc, operands) = editor.function.contents(inst);
    let (is_shift, time) = (desc.op?.is_shift(), i32::from(desc.issue_cost));
    let result = operands.first().and_then(Operand::defined_vreg);
    let half = match (is_shift, desc.meaning()?.value) {
        (true, _) if !needs_other_results(editor, inst) => only_read_half(editor, values, result?)?,
        (false, None) if desc.def_count() == 0 || result.is_some() => Half::Low,
        _ => return None,
    };
    let root = terms.spell_half(editor, values, inst, site, half)?;
    let (speller, mut variants) = (&mut Speller { terms, editor, values, site }, Variants::default());
    variants.find(speller, &root);
    let mut selector = Selector { speller, root: &root };
    let is_single = |it: &Selection| it.sources.iter().flatten().all(|input| input.computed_by.is_none());
    let selections =
        variants.list.iter().flat_map(|it| selector.select(it, false).into_iter().zip(std::iter::repeat(it)));
    let (selection, variant) =
        selections.filter(|(it, _)| is_single(it) && it.cost.time <= time).min_by_key(|(it, _)| it.cost)?;
    let mut rules = variants.rules(variant);
    rules.push(Rule::Narrow);
    let vregs = editor.function.regs.len();
    for constants in Constants::ALL {
        let results = if is_shift { Vec::new() } else { own_results(editor.function, inst) };
        if let Ok(replacement) = emit(editor, terms, results, &selection, !is_shift, constants)
            && editor.begin(&rules).is_some()
        {
            match result.filter(|_| is_shift) {
                Some(whole) => replace_half(editor, inst, whole, &replacement),
                None => replacement.commit(editor, inst, InstFlags::empty()),
            }
            return Some(());
        }
        editor.truncate_vregs(vregs);
    }
    None
}

/// The half that all uses read, if any vector register may stand in each of them.
fn only_read_half(editor: &Editor, values: &Values, result: VReg) -> Option<Half> {
    let function = &*editor.function;
    let is_plain = function.class(result) == function.target().plain_class(Bank::Vector, 64);
    (is_plain && !function.regs[result].tracked && editor.uses.count(result) <= FEW_USES).then_some(())?;
    let mut only: Option<SubReg> = None;
    for user in editor.uses.users(function, result) {
        let mut reads = function.operands(user).iter().filter_map(Operand::as_virtual).filter(|it| it.0 == result);
        (values.analyses.may_rewrite(user) && reads.all(|(_, it)| *only.get_or_insert(it.sub) == it.sub))
            .then_some(())?;
    }
    Half::at(only.filter(|sub| sub.bits(64) == WORD)?.offset())
}

/// The shift is left without uses, and so goes.
fn replace_half(editor: &mut Editor, shift: Inst, whole: VReg, Replacement { feeders, draft, encoding }: &Replacement) {
    let Some(half) = draft.operands[0].vreg() else { return };
    editor.replace_uses(whole, |_| Operand::read(half, SubReg::WHOLE));
    let inst = editor.insert(Place::Before(shift), draft, encoding, shift);
    feeders.iter().for_each(|feeder| _ = editor.insert(Place::Before(inst), feeder, &Default::default(), shift));
}
