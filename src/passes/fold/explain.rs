//! `--explain`: says why each constant or copy that is still read was not folded, and why each rewrite that matches was
//! refused. It asks the code that folds, once that has nothing left to do.

use hashbrown::HashMap;

use super::Fold;
use super::analyses::RewriteLevel;
use super::encode::{Choice, Use};
use super::outcome::{Code, Reason, Refusal, Skip};
use super::values::{Holds, Reader, Source, Values};
use super::worklist::Stage;
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Leftover, Rule};
use crate::legality::Fault;
use crate::mir::{Function, Inst, Operand, Reg, VReg};
use crate::passes::dead_code;
use crate::target::Opcode;

pub(super) fn run(fold: &mut Fold) {
    fold.work.algebra.start_explaining();
    let mut leftovers = Vec::new();
    let mut obstacles = HashMap::new();
    let insts: Vec<Inst> = fold.editor.function().all_insts().collect();
    for inst in insts {
        // The inputs of tuples and PHIs are never rewritten, and saying so for each would bury the rest.
        let opcode = fold.editor.function().opcode(inst);
        if opcode.is_debug() || (opcode.is_copy_like() && opcode != Opcode::COPY) {
            continue;
        }
        let Some(site) = fold.values.site(&fold.editor, inst) else { continue };
        if fold.values.analyses.may_rewrite(inst) {
            let expression = fold.work.terms.build(&fold.editor, &fold.values, inst, site);
            if let Err(Skip::Refused(refusal)) = fold.try_rewrites(Stage::Combine, inst, site, expression) {
                leftovers.push(refused_rewrite(fold.editor.function(), inst, refusal));
            }
        }
        let explainer = Explainer { editor: &fold.editor, values: &fold.values, inst, site };
        for operand in fold.editor.function().operands(inst) {
            leftovers.extend(explainer.leftover(operand, &mut obstacles));
        }
    }
    leftovers.sort_by_key(|leftover| (leftover.definition_line, leftover.use_line));
    leftovers.dedup();
    fold.editor.report_leftovers(leftovers);
}

fn refused_rewrite(function: &Function, inst: Inst, Refusal { rule, producer, reason }: Refusal) -> Leftover {
    let name = rule.name(function.target());
    let alias = if name == "output-modifier" { " (omod)" } else { "" };
    Leftover {
        register: function.describe(function.results(producer).next().map_or(Reg::None, |result| result.reg)),
        definition_line: function.inst(producer).line,
        use_line: function.inst(inst).line,
        code: reason.code.name(),
        reason: format!("`{name}`{alias} matches, but {}", reason.text),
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
    fn leftover(&self, operand: &Operand, obstacles: &mut HashMap<VReg, Option<Inst>>) -> Option<Leftover> {
        let function = self.editor.function();
        let map = &self.values.map;
        let vreg = operand.vreg()?;
        let source = map.source(self.editor.uses(), operand, Reader::of(function.desc(self.inst), self.site))?;
        let def = self.editor.uses().def(vreg)?;
        let is_copy = map.get(vreg).is_some_and(|entry| matches!(entry.holds, Holds::Copy(_)));
        if !is_copy && source.constant().is_none() && !dead_code::is_move(function, def) {
            return None;
        }
        let reason = if self.values.analyses.level(self.inst) == RewriteLevel::Illegal {
            Reason::new(Code::IllegalInput, "its user is illegal in the input")
        } else if operand.is_implicit() || !self.values.analyses.may_rewrite(self.inst) {
            Reason::formatted(Code::FixedOperand, format!("this operand of {} is never rewritten", self.opcode_name()))
        } else if self.editor.log().is_at_limit() {
            Reason::new(Code::Limit, "the limit on rewrites was reached")
        } else if self.can_fold(vreg) {
            self.cost(vreg, *obstacles.entry(vreg).or_insert_with(|| self.obstacle(vreg)))
        } else {
            self.illegality(operand, vreg, &source)
        };
        Some(Leftover {
            register: function.describe(Reg::Virtual(vreg)),
            definition_line: function.inst(def).line,
            use_line: function.inst(self.inst).line,
            code: reason.code.name(),
            reason: reason.text.into_owned(),
        })
    }

    fn opcode_name(&self) -> &str {
        self.editor.target().opcode_name(self.editor.function().opcode(self.inst))
    }

    fn can_fold(&self, vreg: VReg) -> bool {
        if !self.values.analyses.may_rewrite(self.inst) {
            return false;
        }
        let choice = Choice::new(self.editor, &self.values.map, self.inst, self.site);
        choice.is_some_and(|choice| choice.growth_for(self.editor, vreg).is_some())
    }

    fn obstacle(&self, vreg: VReg) -> Option<Inst> {
        let cannot_fold = |&inst: &Inst| {
            self.values.site(self.editor, inst).is_none_or(|site| !Explainer { inst, site, ..*self }.can_fold(vreg))
        };
        self.editor.uses().users(self.editor.function(), vreg).find(cannot_fold)
    }

    /// For a use that could fold.
    fn cost(&self, vreg: VReg, obstacle: Option<Inst>) -> Reason {
        let function = self.editor.function();
        if function.regs[vreg].tracked {
            return Reason::new(Code::Tracked, "it is tracked, so folding it would only add bytes");
        }
        let rest = match obstacle {
            Some(user) => {
                let name = function.target().opcode_name(function.opcode(user));
                format!("it has to stay for the {name} on line {}", function.inst(user).line)
            }
            None => format!("folding all its {} uses adds more than it saves", self.editor.uses().count(vreg)),
        };
        Reason::formatted(Code::Cost, format!("folding it here adds bytes, and {rest}"))
    }

    /// What is wrong with the most wanted candidate, in the form that takes most.
    fn illegality(&self, operand: &Operand, vreg: VReg, source: &Source) -> Reason {
        let function = self.editor.function();
        let draft = Draft::in_most_general_form(function, self.inst);
        let desc = function.target().desc(draft.opcode);
        let slot = desc.slots().iter().find(|slot| draft.operands[usize::from(slot.position)] == *operand);
        if let Some(slot) = slot {
            let reader = Reader::of(function.desc(self.inst), self.site);
            let operand = Use { desc, slot, operands: &draft.operands, source, reader };
            if let Some(reason) = self.fault_of_candidate(&draft, &operand, vreg) {
                return reason;
            }
        }
        let name = self.opcode_name();
        if source.has_changed_origin {
            Reason::new(Code::Exec, "lanes may have copied it in different iterations of a loop")
        } else if self.editor.log().has_disabled_rules() {
            Reason::new(Code::Disabled, "no rule that is enabled folds it")
        } else if slot.is_some_and(|slot| slot.element.is_some()) && source.constant().is_some() {
            Reason::formatted(Code::Encoding, format!("no form of {name} can encode this value"))
        } else {
            Reason::formatted(Code::NeedsRegister, format!("{name} needs a register of this class here"))
        }
    }

    fn fault_of_candidate(&self, draft: &Draft, operand: &Use, vreg: VReg) -> Option<Reason> {
        let function = self.editor.function();
        let map = &self.values.map;
        let position = usize::from(operand.slot.position);
        let candidate = operand.candidates(self.editor, map)[0].or_else(|| operand.constant(self.editor, map))?;
        let mut draft = draft.clone();
        candidate.apply(operand.desc, position, &mut draft.operands);
        match draft.judge(function) {
            Err(mut illegal) => {
                // The judge blames whichever operand comes last.
                if let Fault::BusTaken(holder) | Fault::LiteralTaken(holder) = &mut illegal.fault
                    && *holder as usize == position
                {
                    *holder = illegal.position as u32;
                }
                Some(Reason::formatted(
                    Code::of(illegal.fault),
                    illegal.explain(function, draft.opcode, &draft.operands),
                ))
            }
            Ok(_) if candidate.rule == Rule::FRAME_INDEX => {
                let count = self.editor.uses().count(vreg);
                let why = "and frame lowering may compute the address anew for each that names it";
                Some(Reason::formatted(Code::SharedFrameIndex, format!("this frame index has {count} uses, {why}")))
            }
            Ok(_) => None,
        }
    }
}
