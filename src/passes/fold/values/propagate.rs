//! Copy and constant propagation: takes the candidates that cost nothing, and so need no use counts.

use smallvec::SmallVec;

use super::candidates::{Candidate, Use};
use super::map::{Map, Reader};
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::Inst;
use crate::target::Opcode;

/// What propagation did to an instruction, and what it left.
#[derive(Clone, Copy, Default)]
pub(super) struct Propagated {
    pub is_edited: bool,
    /// It may have candidates that cost something.
    pub has_candidates: bool,
}

/// Puts inline constants, and the earliest registers of the same bank, into the instruction.
pub(super) fn run(editor: &mut Editor, map: &Map, inst: Inst, site: Site) -> Propagated {
    let (_, desc, operands) = editor.function.contents(inst);
    if desc.opcode.is_copy_like() {
        return Propagated { is_edited: shorten_copy(editor, map, inst, site).is_some(), has_candidates: false };
    }
    let (mut best, mut fallbacks, mut has_candidates) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 2]>::new(), false);
    for position in desc.source_positions().filter(|&position| map.is_promising(&operands[position])) {
        let (slot, reader) = (&desc.slots()[position], Reader::of(desc, site));
        let source = map.source(&editor.uses, &operands[position], reader);
        let Some(source) = source.as_ref().filter(|_| slot.class.is_some()) else { continue };
        let operand = Use { desc, slot, operands, source, reader };
        let (constant, register) = (operand.constant(editor, map), operand.same_bank(editor.function));
        match constant {
            Some(inline) if !inline.is_literal && slot.tied.is_none() => {
                best.push((position, inline));
                fallbacks.extend(register.map(|register| (position, register)));
                // Without its modifiers, the instruction may have a form that takes another operand's literal.
                has_candidates |= inline.modifiers.is_some();
            }
            _ => {
                if let Some(register) = register {
                    best.push((position, register));
                }
                has_candidates |= operand.may_have_others(editor, map, constant.as_ref());
            }
        }
    }
    if best.is_empty() || take(editor, inst, &best).is_some() {
        return Propagated { is_edited: !best.is_empty(), has_candidates };
    }
    // What is refused together may do alone, or in another form.
    match best.iter().chain(&fallbacks).find_map(|&candidate| take(editor, inst, &[candidate])) {
        Some(()) => Propagated { is_edited: true, ..run(editor, map, inst, site) },
        None => Propagated { is_edited: false, has_candidates: true },
    }
}

/// Takes the candidates, each at its position, if the instruction is legal with all of them.
fn take(editor: &mut Editor, inst: Inst, candidates: &[(usize, Candidate)]) -> Option<()> {
    let (desc, mut draft) = (editor.function.desc(inst), Draft::of(editor.function, inst));
    candidates.iter().for_each(|(position, candidate)| candidate.apply(desc, *position, &mut draft.operands));
    let encoding = draft.encoding(editor.function)?;
    let mut rules = SmallVec::<[Rule; 4]>::new();
    candidates.iter().for_each(|(_, candidate)| rules.push(candidate.rule));
    editor.commit(inst, &draft, &encoding, &rules)
}

/// The inputs of tuples and PHIs stay as they are, because the register coalescer does better with those.
fn shorten_copy(editor: &mut Editor, map: &Map, inst: Inst, site: Site) -> Option<()> {
    let function = &*editor.function;
    let &[result, old, ..] = function.operands(inst) else { return None };
    let (Opcode::COPY, Some(result), true) = (function.opcode(inst), result.as_reg(), map.is_promising(&old)) else {
        return None;
    };
    let (bits, source) = (function.bits(result), map.source(&editor.uses, &old, Reader::per_lane(site))?);
    let is_transfer = match result.vreg() {
        Some(vreg) => source.bits >= bits && bits > 0 && !function.regs[vreg].has_flags(),
        None => source.bits == bits && result.physical() != function.target().roles().condition,
    };
    let new = source.same_bank.operand(function, bits).filter(|new| is_transfer && !new.same_value(&old))?;
    let mut draft = Draft::of(function, inst);
    draft.operands[1] = new;
    let encoding = draft.encoding(function)?;
    editor.commit(inst, &draft, &encoding, &[Rule::CopyOfCopy])
}
