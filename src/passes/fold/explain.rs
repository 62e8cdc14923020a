//! Says why each constant or copy that is still read was not folded.

use super::choose::Choice;
use super::map::{Holds, Map, Source};
use super::{LiveFlags, Spot, is_fixed};
use crate::legality::Fault;
use crate::mir::{Cfg, Inst, Operand, Reg, VReg};
use crate::passes::editor::Editor;
use crate::passes::exec::Region;
use crate::passes::{Leftover, dead_code};
use crate::target::Opcode;

/// Of a function that folding changes no further, with its map.
pub(super) fn leftovers(editor: &Editor, map: &Map, live: &LiveFlags, cfg: &Cfg, illegal: &[Inst]) -> Vec<Leftover> {
    let function = &*editor.function;
    let mut leftovers = Vec::new();
    for &block in cfg.order() {
        let mut site = map.exec.entry(block);
        for inst in function.insts(block).filter(|&inst| !function.opcode(inst).is_debug()) {
            let spot = Spot { inst, site };
            for (position, operand) in function.operands(inst).iter().enumerate() {
                let Some((source, vreg)) = map.source(&editor.uses, operand, spot.reader(function)).zip(operand.vreg())
                else {
                    continue;
                };
                let is_copy = map.get(vreg).is_some_and(|entry| matches!(entry.holds, Holds::Copy(_)));
                let is_foldable =
                    |&def: &Inst| is_copy || source.constant().is_some() || dead_code::is_move(function, def);
                let Some(def) = editor.uses.def(vreg).filter(is_foldable) else { continue };
                let (code, reason) = match illegal.binary_search(&inst) {
                    Ok(_) => ("illegal-input", "its user is illegal in the input".to_owned()),
                    Err(_) => reason(editor, map, live, spot, position, (vreg, &source)),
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
    live: &LiveFlags,
    spot: Spot,
    position: usize,
    (vreg, source): (VReg, &Source),
) -> (&'static str, String) {
    let function = &*editor.function;
    let (opcode, operand): (Opcode, &Operand) = (function.opcode(spot.inst), &function.operands(spot.inst)[position]);
    let name = function.target().opcode_name(opcode);
    if operand.is_implicit() || is_fixed(function, spot.inst) {
        return ("fixed-operand", format!("this operand of {name} is never rewritten"));
    }
    let choice = Choice::new(editor, map, spot).filter(|choice| choice.wishes.iter().any(|wish| wish.vreg == vreg));
    match choice.map(|choice| choice.alone(editor, live, vreg)) {
        Some(Ok(_)) if function.regs[vreg].tracked => {
            ("tracked", "it is tracked, so folding it would only add bytes".to_owned())
        }
        Some(Ok(_)) => {
            let count = editor.uses.count(vreg);
            (
                "cost",
                format!(
                    "folding it here would add bytes, and folding all its {count} uses is impossible or costs more than it saves"
                ),
            )
        }
        Some(Err(failure)) => {
            (code(failure.0.fault), failure.0.explain(function, failure.1.opcode, &failure.1.operands))
        }
        None if source.is_cut_off => {
            ("exec", "lanes may have copied it under another exec mask, in another iteration".to_owned())
        }
        None if function.desc(spot.inst).slots().get(position).is_some_and(|slot| slot.element.is_some()) => {
            ("encoding", format!("no operand of {name} can spell this value"))
        }
        None => ("needs-register", format!("{name} needs a register of this class here")),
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
