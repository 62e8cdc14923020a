//! `--explain`: says why each constant or copy that is still read was not folded, and why each rewrite that matches was
//! refused. It asks the code that folds, once that has nothing left to do.

use hashbrown::HashMap;

use super::analyses::Freedom;
use super::combine::{Combiner, Reason, Refusal};
use super::encode::{Choice, most_general};
use super::values::{Holds, Reader, Source, Terms, Use, Values};
use crate::analysis::Site;
use crate::edit::{Editor, Leftover, Rule};
use crate::legality::Fault;
use crate::mir::{Function, Inst, Operand, Reg, VReg};
use crate::passes::dead_code;
use crate::target::Opcode;

/// A code for programs, and a reason for people.
type Why = (&'static str, String);

pub(super) fn run(editor: &mut Editor, values: &mut Values) {
    let (mut terms, mut combiner) = (Terms::default(), Combiner::new(editor));
    let (mut leftovers, mut obstacles) = (Vec::new(), HashMap::new());
    for inst in editor.function.all_insts().collect::<Vec<_>>() {
        // The inputs of these are never rewritten, and saying so for each would bury the rest.
        let opcode = editor.function.opcode(inst);
        let is_silent = opcode.is_debug() || (opcode.is_copy_like() && opcode != Opcode::COPY);
        let Some(site) = values.site(editor, inst).filter(|_| !is_silent) else { continue };
        let formula = terms.spell(editor, values, inst, site);
        if let Ok(Some(refusal)) = combiner.combine(editor, values, &mut terms, inst, site, formula) {
            leftovers.push(refused_rewrite(editor.function, inst, refusal));
        }
        let explainer = Explainer { editor, values, inst, site };
        let positions = 0..editor.function.operands(inst).len();
        leftovers.extend(positions.filter_map(|position| explainer.leftover(position, &mut obstacles)));
    }
    leftovers.sort_by_key(|leftover| (leftover.definition_line, leftover.use_line));
    leftovers.dedup();
    editor.log.report.leftovers.extend(leftovers);
}

fn refused_rewrite(function: &Function, inst: Inst, Refusal { rule, producer, reason }: Refusal) -> Leftover {
    let result = function.operands(producer).iter().filter_map(Operand::as_reg).find(|reg| reg.is_def());
    let (code, why) = match reason {
        Reason::Plain { code, text } => (code, text.to_owned()),
        Reason::Illegal { code, text } => (code, text),
    };
    let name = if rule == Rule::OutputModifier {
        "`output-modifier` (omod)".to_owned()
    } else {
        format!("`{}`", rule.name(function.target()))
    };
    Leftover {
        register: function.describe(result.map_or(Reg::None, |result| result.reg)),
        definition_line: function.inst(producer).line,
        use_line: function.inst(inst).line,
        code,
        reason: format!("{name} matches, but {why}"),
    }
}

struct Explainer<'a> {
    editor: &'a Editor<'a>,
    values: &'a Values<'a>,
    inst: Inst,
    site: Site,
}

impl Explainer<'_> {
    /// `obstacles` remembers, for each shared register, a user that cannot fold it.
    fn leftover(&self, position: usize, obstacles: &mut HashMap<VReg, Option<Inst>>) -> Option<Leftover> {
        let (editor, map) = (self.editor, &self.values.map);
        let function = &*editor.function;
        let (_, desc, operands) = function.contents(self.inst);
        let (operand, reader) = (&operands[position], Reader::of(desc, self.site));
        let (source, vreg) = map.source(&editor.uses, operand, reader).zip(operand.vreg())?;
        let is_copy = map.get(vreg).is_some_and(|entry| matches!(entry.holds, Holds::Copy(_)));
        let def = editor
            .uses
            .def(vreg)
            .filter(|&def| is_copy || source.constant().is_some() || dead_code::is_move(function, def))?;
        let name = function.target().opcode_name(desc.opcode);
        let (code, reason) = match () {
            () if self.values.analyses.freedom(self.inst) == Freedom::Illegal => {
                ("illegal-input", "its user is illegal in the input".to_owned())
            }
            () if operand.is_implicit() || !self.values.analyses.may_rewrite(self.inst) => {
                ("fixed-operand", format!("this operand of {name} is never rewritten"))
            }
            () if editor.log.is_at_limit() => ("limit", "the limit on rewrites was reached".to_owned()),
            () if self.can_fold(vreg) => self.cost(vreg, *obstacles.entry(vreg).or_insert_with(|| self.obstacle(vreg))),
            () => self.illegality(operand, vreg, &source),
        };
        let (definition_line, use_line) = (function.inst(def).line, function.inst(self.inst).line);
        Some(Leftover { register: function.describe(Reg::Virtual(vreg)), definition_line, use_line, code, reason })
    }

    fn can_fold(&self, vreg: VReg) -> bool {
        let (function, inst) = (&*self.editor.function, self.inst);
        let is_open = !function.opcode(inst).is_copy_like() && self.values.analyses.may_rewrite(inst);
        let choice = is_open.then(|| Choice::new(self.editor, &self.values.map, inst, self.site)).flatten();
        choice
            .is_some_and(|choice| choice.registers().contains(&Some(vreg)) && choice.alone(self.editor, vreg).is_some())
    }

    fn obstacle(&self, vreg: VReg) -> Option<Inst> {
        let cannot_fold = |&inst: &Inst| {
            self.values.site(self.editor, inst).is_none_or(|site| !Explainer { inst, site, ..*self }.can_fold(vreg))
        };
        self.editor.uses.users(self.editor.function, vreg).find(cannot_fold)
    }

    /// For a use that could fold.
    fn cost(&self, vreg: VReg, obstacle: Option<Inst>) -> Why {
        let (function, count) = (&*self.editor.function, self.editor.uses.count(vreg));
        if function.regs[vreg].tracked {
            return ("tracked", "it is tracked, so folding it would only add bytes".to_owned());
        }
        let rest = obstacle.map_or(format!("folding all its {count} uses adds more than it saves"), |user| {
            let (name, line) = (function.target().opcode_name(function.opcode(user)), function.inst(user).line);
            format!("it has to stay for the {name} on line {line}")
        });
        ("cost", format!("folding it here adds bytes, and {rest}"))
    }

    /// What is wrong with the most wanted candidate, in the form that takes most.
    fn illegality(&self, operand: &Operand, vreg: VReg, source: &Source) -> Why {
        let (editor, map) = (self.editor, &self.values.map);
        let function = &*editor.function;
        let (name, mut draft) =
            (function.target().opcode_name(function.opcode(self.inst)), most_general(function, self.inst));
        let (desc, reader) = (function.target().desc(draft.opcode), Reader::of(function.desc(self.inst), self.site));
        let slot = desc.slots().iter().find(|slot| draft.operands[usize::from(slot.position)] == *operand);
        let candidate = slot.and_then(|slot| {
            let operand = Use { desc, slot, operands: &draft.operands, source, reader };
            operand.candidates(editor, map)[0].or_else(|| operand.constant(editor, map))
        });
        if let Some((slot, candidate)) = slot.zip(candidate) {
            let position = usize::from(slot.position);
            candidate.apply(desc, position, &mut draft.operands);
            match draft.check(function) {
                Err(mut illegal) => {
                    // The judge blames whichever operand comes last.
                    if let Fault::BusTaken(holder) | Fault::LiteralTaken(holder) = &mut illegal.fault
                        && *holder as usize == position
                    {
                        *holder = illegal.position as u32;
                    }
                    return (code_of(illegal.fault), illegal.explain(function, draft.opcode, &draft.operands));
                }
                Ok(_) if candidate.rule == Rule::FrameIndex => {
                    let count = editor.uses.count(vreg);
                    let why = "and frame lowering may compute the address anew for each that names it";
                    return ("shared-frame-index", format!("this frame index has {count} uses, {why}"));
                }
                Ok(_) => {}
            }
        }
        match slot {
            _ if source.is_cut_off => ("exec", "lanes may have copied it in different iterations of a loop".to_owned()),
            _ if editor.log.has_disabled_rules() => ("disabled", "no rule that is enabled folds it".to_owned()),
            Some(slot) if slot.element.is_some() && source.constant().is_some() => {
                ("encoding", format!("no form of {name} can encode this value"))
            }
            _ => ("needs-register", format!("{name} needs a register of this class here")),
        }
    }
}

pub(super) fn code_of(fault: Fault) -> &'static str {
    match fault {
        Fault::BusTaken(_) => "constant-bus",
        Fault::LiteralTaken(_) => "literal-taken",
        Fault::NotInline | Fault::NoLiteral | Fault::SignedLiteral | Fault::TooWide => "no-literal",
        Fault::Tied => "tied",
        Fault::NeedsRegister | Fault::NeedsVector | Fault::WrongClass(_) => "needs-register",
        _ => "encoding",
    }
}
