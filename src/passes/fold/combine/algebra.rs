//! Replaces an instruction by a constant, a copy or cheaper opcodes, where the rules and the meanings allow.

use smallvec::SmallVec;

use super::emission::{Constants, Replacement, emit, own_results};
use super::rewriting::{Variant, Variants};
use super::selection::{Selection, Selector};
use super::{Reason, Refusal, Refused, refuse};
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::expr::{BitVectors, Op, Term};
use crate::mir::{Error, ErrorKind, Function, Inst, InstFlags, Operand, RegFlags};
use crate::passes::dead_code::needs_other_results;
use crate::passes::fold::encode::is_cheapest_constant;
use crate::passes::fold::values::{Kind, Spelled, Speller, Terms, Values};
use crate::target::{Cost, OpcodeFlags};

/// A rule also applies where it only breaks even. Rules that the loader could not tell to be endless are found out
/// when they have done that so often for each instruction of the function.
const EVEN_REWRITES_PER_INST: usize = 32;

pub(super) struct Algebra {
    variants: Variants,
    even_rewrites_left: usize,
    /// The rule that used up the last of those.
    endless: Option<Rule>,
}

/// A selection for a variant, and what it would save.
struct Choice {
    variant: Variant,
    selection: Selection,
    gain: Cost,
    is_fusion: bool,
}

impl Algebra {
    pub fn new(function: &Function) -> Self {
        let even_rewrites_left = EVEN_REWRITES_PER_INST * function.inst_capacity();
        Self { variants: Variants::default(), even_rewrites_left, endless: None }
    }

    pub fn check_progress(&self, function: &Function, inst: Inst) -> Result<(), Error> {
        let Some(Rule::Algebra(index)) = self.endless else { return Ok(()) };
        let rule = &function.target().rules()[usize::from(index)];
        Err(function
            .error_at(inst, format!("rule `{}` of {} repeats without end", rule.name, rule.place))
            .of_kind(ErrorKind::EndlessRule))
    }

    pub fn run(
        &mut self,
        editor: &mut Editor,
        values: &mut Values,
        terms: &mut Terms,
        site: Site,
        root: &Spelled,
    ) -> Result<(), Refused> {
        let speller = &mut Speller { terms, editor, values, site };
        self.variants.find(speller, root);
        if self.variants.list.len() == 1 && self.variants.unmet.is_none() && has_no_rival(speller, root) {
            return Err(None);
        }
        terms.has_match = true;
        for &Variant { value, flag, .. } in &self.variants.list[1..] {
            // Users gain from a result that a rule has decided, even if the instruction has to stay.
            if [value, flag].iter().flatten().any(|&result| terms[result].kind == Kind::Constant) {
                let value = value.filter(|&value| terms[value].kind == Kind::Constant).or(root.value);
                values.record(editor, terms, root.inst, site, Some(&Spelled { value, flag, ..*root }));
            }
        }
        let (desc, operands) = (editor.function.desc(root.inst), editor.function.operands(root.inst));
        let needs_flag = root.flag.is_some() || needs_other_results(editor, root.inst);
        // Of the physical registers, only the carry has known readers. It may get a copy, but no other opcode.
        let result = operands[..desc.def_count()].first().and_then(Operand::as_reg).filter(|reg| reg.vreg().is_none());
        if let Some(result) = result {
            let is_carry = result.physical().is_some_and(|reg| Some(reg) == editor.function.target().roles().carry);
            return if is_carry { self.reduce(editor, values, terms, root, needs_flag) } else { Err(None) };
        }
        let unmet = self.variants.unmet.map(Rule::Algebra);
        let unmet = unmet
            .and_then(|rule| refuse::<()>(rule, root.inst, "condition", "its condition is not known to hold").err()?);
        self.reduce(editor, values, terms, root, needs_flag).or_else(|refused| {
            let choices = self.choices(&mut Speller { terms, editor, values, site }, root, needs_flag);
            let outcome = choices.and_then(|choices| self.replace(editor, terms, root.inst, &choices, needs_flag));
            outcome.map_err(|other| refused.or(other).or(unmet))
        })
    }

    /// Makes a move or a copy of the instruction, if a variant is no more than that.
    fn reduce(
        &self,
        editor: &mut Editor,
        values: &Values,
        terms: &Terms,
        root: &Spelled,
        needs_flag: bool,
    ) -> Result<(), Refused> {
        let (function, desc) = (&*editor.function, editor.function.desc(root.inst));
        let source = |variant: &Variant, kind: fn(Kind) -> bool| {
            let result = &terms[variant.value.or(variant.flag).filter(|&result| kind(terms[result].kind))?];
            match (result.kind, result.facts.known.min, variant.value) {
                (Kind::Constant, number, Some(_)) => Some((Operand::Imm(number as i64), Rule::Evaluate)),
                (Kind::Constant, 0, None) => Some((Operand::Imm(0), Rule::Compare)),
                (Kind::Constant, _, None) => {
                    let gives_exec = desc.is(OpcodeFlags::MASKS_RESULT) && !values.map.exec.is_widened_later;
                    let exec = function.target().roles().exec.filter(|_| gives_exec)?;
                    Some((Operand::physical(exec, RegFlags::empty()), Rule::Compare))
                }
                (Kind::Value(_, bits), _, Some(_)) if bits >= terms.width.bits() => {
                    Some((result.operand?, if desc.op == Some(Op::Select) { Rule::Select } else { Rule::Identity }))
                }
                (Kind::Undefined, _, Some(_)) if result.facts.known.max == terms.width.all_ones() => {
                    Some((result.operand?, Rule::Identity))
                }
                _ => None,
            }
        };
        let kinds: [fn(Kind) -> bool; 2] =
            [|kind| kind == Kind::Constant, |kind| matches!(kind, Kind::Value(..) | Kind::Undefined)];
        let find = |kind| self.variants.list.iter().find_map(|variant| Some((variant, source(variant, kind)?)));
        let (variant, (source, outcome)) =
            kinds.into_iter().find_map(find).filter(|_| desc.def_count() > 0).ok_or(None)?;
        let mut rules = self.variants.rules(variant);
        rules.push(outcome);
        if needs_flag && root.value.is_some() {
            return refuse(rules[0], root.inst, "flag", "the instruction's carry or condition is read");
        }
        let result = *function.operands(root.inst)[0].as_reg().ok_or(None)?;
        if source.as_imm().is_some_and(|number| is_cheapest_constant(function, root.inst, number)) {
            return Err(None);
        }
        let Some((draft, encoding)) = Draft::copy_or_move(function, result, source) else {
            return refuse(rules[0], root.inst, "encoding", "no move or copy can give that value to this register");
        };
        editor.begin(&rules).ok_or(None)?;
        editor.recompute(root.inst, &draft, &encoding, InstFlags::empty());
        Ok(())
    }

    /// The selections that pay, best first.
    fn choices(&self, speller: &mut Speller, root: &Spelled, needs_flag: bool) -> Result<Vec<Choice>, Refused> {
        let (mut selector, mut choices, mut refused) = (Selector { speller, root }, Vec::new(), None);
        for (index, &variant) in self.variants.list.iter().enumerate() {
            let mut why = match needs_flag && root.value.is_some() {
                true => ("flag", "the instruction's carry or condition is read"),
                false => ("no-opcode", "no opcode of this CPU computes the result"),
            };
            let may_break_even = variant.is_notable && !selector.is_root(&variant);
            // Without a formula for a flag that is read, nothing can be known to compute it.
            let selections =
                if needs_flag && variant.flag.is_none() { Vec::new() } else { selector.select(&variant, index == 0) };
            for selection in selections {
                let (gain, is_fusion) = selector.gain(&selection);
                let editor = selector.speller.editor;
                let is_shuffled = |term| {
                    let def = selector.speller.terms[term].operand.and_then(|it| editor.uses.def(it.vreg()?));
                    def.is_some_and(|def| editor.function.is(def, OpcodeFlags::DPP))
                };
                if gain < Cost::default() || (gain == Cost::default() && !may_break_even) {
                    why = ("cost", "the result would be slower or longer");
                } else if is_fusion && selection.operands().any(is_shuffled) {
                    why = ("cost", "a later pass merges a lane shuffle only into an instruction with two sources");
                } else if is_fusion && masks_for_free(selector.speller, root) {
                    why = ("cost", "a later pass merges the mask into the instruction, and needs no constant for it");
                } else {
                    choices.push(Choice { variant, selection, gain, is_fusion });
                }
            }
            if may_break_even {
                refused =
                    refused.or(refuse::<()>(self.variants.rules(&variant)[0], root.inst, why.0, why.1).err().flatten());
            }
        }
        choices.sort_by_key(|choice| std::cmp::Reverse(choice.gain));
        if choices.is_empty() { Err(refused) } else { Ok(choices) }
    }

    /// Commits the first choice that can be encoded.
    fn replace(
        &mut self,
        editor: &mut Editor,
        terms: &Terms,
        root: Inst,
        choices: &[Choice],
        needs_flag: bool,
    ) -> Result<(), Refused> {
        let (vregs, mut first_refusal) = (editor.function.regs.len(), None::<(Rule, Reason)>);
        // Of choices that gain the same, one that needs no new move comes first.
        let groups = choices.chunk_by(|one, other| one.gain == other.gain);
        let attempts = groups
            .flat_map(|group| Constants::ALL.into_iter().flat_map(move |it| group.iter().zip(std::iter::repeat(it))));
        for (choice, constants) in attempts {
            let mut rules = self.variants.rules(&choice.variant);
            rules.push(if choice.is_fusion { Rule::Fuse } else { Rule::PlainerOpcode });
            match emit(editor, terms, own_results(editor.function, root), &choice.selection, needs_flag, constants) {
                Ok(replacement) if editor.log.allows(&rules) => {
                    return self.commit(editor, terms, root, choice, rules, replacement);
                }
                Ok(_) => {}
                Err(reason) => _ = first_refusal.get_or_insert((rules[0], reason)),
            }
            editor.truncate_vregs(vregs);
        }
        Err(first_refusal.map(|(rule, reason)| Refusal { rule, producer: root, reason }))
    }

    fn commit(
        &mut self,
        editor: &mut Editor,
        terms: &Terms,
        root: Inst,
        choice: &Choice,
        rules: SmallVec<[Rule; 8]>,
        replacement: Replacement,
    ) -> Result<(), Refused> {
        if choice.gain == Cost::default() {
            self.even_rewrites_left = self.even_rewrites_left.saturating_sub(1);
            self.endless = (self.even_rewrites_left == 0).then_some(rules[0]);
        }
        // Flags such as `nuw` speak of the old way to compute the value.
        let is_float = editor.function.desc(root).meaning().is_some_and(|meaning| !meaning.is_integer());
        let kept = if is_float { terms.flags - InstFlags::PLACEMENT } else { InstFlags::empty() };
        editor.begin(&rules).map(|()| replacement.commit(editor, root, kept)).ok_or(None)
    }
}

/// Whether the result is no constant and no copy, and no other opcode is worth trying on it.
fn has_no_rival(speller: &mut Speller, root: &Spelled) -> bool {
    let result = root.value.or(root.flag).filter(|&result| speller.terms.operation(result).is_some());
    let selector = Selector { speller, root };
    result.is_some_and(|it| selector.rivals(it, true).next().is_none() && selector.truth_table_opcode(it).is_none())
}

/// Whether a source is the low byte or half of a value, which the instruction can come to read in place.
fn masks_for_free(speller: &Speller, root: &Spelled) -> bool {
    let (terms, function) = (&*speller.terms, &*speller.editor.function);
    let (target, desc) = (function.target(), function.desc(root.inst));
    let is_masked = |&source: &Term| match terms.definition(source).and_then(|it| terms.operation(it.value?)) {
        Some((Op::And, operands)) => operands.iter().any(|&it| matches!(terms.as_constant(it), Some(0xFF | 0xFFFF))),
        _ => false,
    };
    target.limits().selects_bytes
        && desc.is(OpcodeFlags::VECTOR)
        && (!desc.is(OpcodeFlags::LONG) || target.family(desc, desc).has_short_twin)
        && root.sources.iter().flatten().any(is_masked)
}
