//! A vector compare of a value that a lane mask selects among two constants is that mask or its complement, within exec.

use crate::analysis::{Flags, Site};
use crate::edit::{Draft, Editor, Rule};
use crate::expr::{Op, Subject, Width, evaluate_formula};
use crate::mir::{InstFlags, Operand, RegFlags};
use crate::passes::fold::values::{Kind, Spelled, Speller, Terms, Values};
use crate::target::{Desc, OpcodeFlags};

/// Four lanes, with each combination of a bit of exec and one of the mask.
const EXEC: u64 = 0b1100;
const MASK: u64 = 0b1010;

pub(super) fn fold(editor: &mut Editor, values: &Values, terms: &mut Terms, site: Site, root: &Spelled) -> Option<()> {
    let (function, target) = (&*editor.function, editor.function.target());
    let is_plain = root.value.is_none() && function.is(root.inst, OpcodeFlags::MASKS_RESULT);
    let result = *function.operands(root.inst).first().filter(|it| is_plain && it.defined_vreg().is_some())?;
    let (mask, wanted) = selecting_mask(&mut Speller { terms, editor, values, site }, root)?;
    let exec = Operand::physical(target.roles().exec.filter(|_| !values.map.exec.is_widened_later)?, RegFlags::empty());
    let wave = target.wave_size() as u16;
    let gives_lanes = |desc: &Desc| {
        let lanes =
            desc.meaning().and_then(|it| evaluate_formula(Width::new(wave), &it.formula, it.value?, &[EXEC, MASK]));
        let live = editor.flags.after(root.inst);
        lanes == Some(wanted) && desc.writes().iter().all(|&reg| !Flags::overlapping(target, reg).intersects(live))
    };
    let scalar = target.selectable(Op::And).iter().filter(|it| (it.unit, it.bits) == (OpcodeFlags::SCALAR, wave));
    let opcode = scalar.map(|it| target.desc(it.opcode)).find(gives_lanes)?.opcode;
    let mut draft = Draft::new(target, opcode, &[result], &[exec, mask])?;
    draft.kill_other_results();
    let encoding = draft.encoding(function)?;
    editor.begin(&[Rule::MaskLogic]).map(|()| editor.recompute(root.inst, &draft, &encoding, InstFlags::empty()))
}

/// With those of the four lanes in which the compare holds.
fn selecting_mask(speller: &mut Speller, root: &Spelled) -> Option<(Operand, u64)> {
    let (op, operands) = speller.terms.operation(root.flag?)?;
    operands.into_iter().take(op.arity()).find_map(|selected| {
        let [flag, if_set, if_clear] = speller.operands(selected, Op::Select)?;
        let mask =
            speller.terms[flag].operand.filter(|it| speller.terms[flag].kind == Kind::Flag && it.vreg().is_some())?;
        let mut lanes_with = |arm, lanes: u64| {
            let holds = speller.terms.apply(op, operands.map(|it| if it == selected { arm } else { it }))?;
            speller.terms.as_constant(holds).map(|holds| if holds != 0 { EXEC & lanes } else { 0 })
        };
        Some((mask, lanes_with(if_set, MASK)? | lanes_with(if_clear, !MASK)?))
    })
}
