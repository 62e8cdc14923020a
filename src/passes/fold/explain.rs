//! Says why each constant or copy that is still read was not folded.

use super::choice::Choice;
use super::forms;
use super::map::{Holds, Map, Source};
use super::offers::Use;
use super::{Spot, Surroundings, is_fixed};
use crate::analysis::Region;
use crate::edit::{Editor, Leftover};
use crate::legality::Fault;
use crate::mir::{Inst, Operand, Reg};
use crate::passes::dead_code;

/// Of a function that folding changes no further, with its map.
pub(super) fn leftovers(editor: &Editor, map: &Map, surroundings: &Surroundings) -> Vec<Leftover> {
    let (cfg, function) = (&surroundings.survey.cfg, &*editor.function);
    let mut leftovers = Vec::new();
    for &block in cfg.order() {
        let mut site = map.exec.entry(block);
        for inst in function.insts(block).filter(|&inst| !function.opcode(inst).is_debug()) {
            let spot = Spot { inst, site };
            for operand in function.operands(inst) {
                let Some((source, vreg)) =
                    map.source(&editor.uses, operand, spot.reader(function.desc(inst))).zip(operand.vreg())
                else {
                    continue;
                };
                let is_copy = map.get(vreg).is_some_and(|entry| matches!(entry.holds, Holds::Copy(_)));
                let is_foldable =
                    |&def: &Inst| is_copy || source.constant().is_some() || dead_code::is_move(function.contents(def));
                let Some(def) = editor.uses.def(vreg).filter(is_foldable) else { continue };
                let (code, reason) = match surroundings.survey.is_illegal(inst) {
                    true => ("illegal-input", "its user is illegal in the input".to_owned()),
                    false => reason(editor, map, surroundings, spot, operand, &source),
                };
                let (definition_line, use_line) = (function.inst(def).line, function.inst(inst).line);
                leftovers.push(Leftover {
                    register: function.describe(Reg::Virtual(vreg)),
                    definition_line,
                    use_line,
                    code,
                    reason,
                });
            }
            if function.writes_exec(inst) {
                site.region = Region::after(inst);
            }
        }
    }
    leftovers.sort_by_key(|leftover| (leftover.definition_line, leftover.use_line));
    leftovers.dedup();
    leftovers
}

fn reason(
    editor: &Editor,
    map: &Map,
    surroundings: &Surroundings,
    spot: Spot,
    operand: &Operand,
    source: &Source,
) -> (&'static str, String) {
    let function = &*editor.function;
    let (opcode, vreg) = (function.opcode(spot.inst), operand.vreg().unwrap_or(source.home.reg));
    let name = function.target().opcode_name(opcode);
    if operand.is_implicit() || is_fixed(function, spot.inst) {
        return ("fixed-operand", format!("this operand of {name} is never rewritten"));
    }
    let choice =
        Choice::new(editor, map, surroundings.target, spot).filter(|choice| choice.wished().contains(&Some(vreg)));
    if choice.as_ref().is_some_and(|choice| choice.alone(editor, &surroundings.live, vreg).is_some()) {
        return match editor.uses.count(vreg) {
            _ if function.regs[vreg].tracked => {
                ("tracked", "it is tracked, so folding it would only add bytes".to_owned())
            }
            count => (
                "cost",
                format!(
                    "folding it here adds bytes, and folding all its {count} uses is impossible or adds more than it saves"
                ),
            ),
        };
    }
    // What is wrong with the most wanted offer, in the form that takes most.
    let mut draft = forms::most_general(function, spot.inst);
    let desc = function.target().desc(draft.opcode);
    let position = draft.operands.iter().position(|other| other == operand).filter(|&found| found < desc.slots().len());
    let offer = position.and_then(|position| {
        let (slot, reader) = (&desc.slots()[position], spot.reader(function.desc(spot.inst)));
        let operand = Use { desc, slot, operands: &draft.operands, source, reader };
        operand.offers(editor, map)[0].or_else(|| operand.constant(editor, map))
    });
    if let Some((position, offer)) = position.zip(offer) {
        offer.apply(desc, position, &mut draft.operands);
        if let Err(mut illegal) = draft.check(function) {
            // The judge blames whichever operand comes last.
            match &mut illegal.fault {
                Fault::BusTaken(holder) | Fault::LiteralTaken(holder) if *holder as usize == position => {
                    *holder = illegal.position as u32
                }
                _ => {}
            }
            return (code(illegal.fault), illegal.explain(function, draft.opcode, &draft.operands));
        }
    }
    match position.map(|position| &desc.slots()[position]) {
        _ if source.is_cut_off => ("exec", "lanes may have copied it in different iterations of a loop".to_owned()),
        Some(slot) if slot.element.is_some() && source.constant().is_some() => {
            ("encoding", format!("no form of {name} can encode this value"))
        }
        _ => ("needs-register", format!("{name} needs a register of this class here")),
    }
}

fn code(fault: Fault) -> &'static str {
    match fault {
        Fault::BusTaken(_) => "constant-bus",
        Fault::LiteralTaken(_) => "literal-taken",
        Fault::NotInline | Fault::NoLiteral | Fault::TooWide => "no-literal",
        Fault::Tied => "tied",
        Fault::NeedsRegister | Fault::NeedsVector | Fault::WrongClass(_) => "needs-register",
        _ => "encoding",
    }
}
