//! Copy and constant propagation: takes the candidates that cost nothing, and so need no use counts.

use smallvec::SmallVec;

use super::candidates::{Candidate, Use};
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Legal, Rule};
use crate::mir::Inst;
use crate::passes::fold::values::{Map, Reader};
use crate::target::Opcode;

pub(crate) enum Propagation {
    Edited,
    /// Nothing more is free. The instruction may have candidates that cost something.
    Done {
        has_candidates: bool,
    },
}

/// Puts inline constants, and the earliest registers of the same bank, into the instruction.
pub(crate) fn propagate(editor: &mut Editor, map: &Map, inst: Inst, site: Site) -> Propagation {
    let (_, desc, operands) = editor.function().contents(inst);
    // The inputs of tuples and PHIs stay as they are, because the register coalescer does better with those.
    if desc.opcode.is_copy_like() {
        if desc.opcode == Opcode::COPY
            && let Some(copy) = shorter_copy(editor, map, inst, site)
            && editor.reencode(inst, copy, &[Rule::COPY_OF_COPY]).is_ok()
        {
            return Propagation::Edited;
        }
        return Propagation::Done { has_candidates: false };
    }

    let reader = Reader::of(desc, site);
    let mut best = SmallVec::<[(usize, Candidate); 4]>::new();
    let mut second_best = SmallVec::<[(usize, Candidate); 2]>::new();
    let mut has_candidates = false;
    for position in desc.source_positions().filter(|&position| map.may_fold(&operands[position])) {
        let slot = &desc.slots()[position];
        if slot.class.is_none() {
            continue;
        }
        let Some(source) = map.source(editor.uses(), &operands[position], reader) else { continue };
        let operand = Use { desc, slot, operands, source: &source, reader };
        let constant = operand.constant(editor, map);
        let register = operand.same_bank(editor.function()).map(|register| (position, register));
        match constant {
            Some(inline) if !inline.is_literal && slot.tied.is_none() => {
                best.push((position, inline));
                second_best.extend(register);
            }
            _ => {
                best.extend(register);
                has_candidates |= operand.may_have_others(editor, map, constant.as_ref());
            }
        }
    }
    if best.is_empty() {
        return Propagation::Done { has_candidates };
    }
    // What is refused together may do alone, or later in another form.
    if take(editor, inst, &best) || best.iter().chain(&second_best).any(|&one| take(editor, inst, &[one])) {
        return Propagation::Edited;
    }
    Propagation::Done { has_candidates: true }
}

/// Takes the candidates, each at its position, if the instruction is legal with all of them.
fn take(editor: &mut Editor, inst: Inst, candidates: &[(usize, Candidate)]) -> bool {
    let function = editor.function();
    let mut draft = Draft::of(function, inst);
    let mut rules = SmallVec::<[Rule; 4]>::new();
    for (position, candidate) in candidates {
        candidate.apply(function.desc(inst), *position, &mut draft.operands);
        rules.push(candidate.rule);
    }
    draft.judge(function).is_ok_and(|legal| editor.reencode(inst, legal, &rules).is_ok())
}

/// The copy, with the earliest register of its source's bank for a source.
fn shorter_copy(editor: &Editor, map: &Map, inst: Inst, site: Site) -> Option<Legal<Draft>> {
    let function = editor.function();
    let &[result, old, ..] = function.operands(inst) else { return None };
    if !map.may_fold(&old) {
        return None;
    }
    let result = result.as_reg()?;
    let bits = function.bits(result);
    let source = map.source(editor.uses(), &old, Reader::per_lane(site))?;
    let only_passes_bits_on = match result.vreg() {
        Some(vreg) => source.bits >= bits && bits > 0 && !function.regs[vreg].has_flags(),
        None => source.bits == bits && result.physical() != function.target().roles().condition,
    };
    let new = source.same_bank.operand(function, bits)?;
    if !only_passes_bits_on || new.same_value(&old) {
        return None;
    }
    let mut draft = Draft::of(function, inst);
    draft.operands[1] = new;
    draft.judge(function).ok()
}
