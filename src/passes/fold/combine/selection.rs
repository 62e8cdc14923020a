//! Instruction selection: finds opcodes whose meanings cover a formula, and weighs them against what they replace.

use smallvec::SmallVec;

use super::rewriting::{Variant, changes_nothing};
use super::truth_table::{LOGIC, TruthTable, tabulate};
use crate::analysis::{Access, Flags};
use crate::expr::{Bindings, BitVectors, Node, Op, OpSet, Subject, Term, TermSet, matches, ones};
use crate::mir::modifiers::{ABS, NEG};
use crate::passes::dead_code::needs_other_results;
use crate::passes::fold::values::{Kind, Spelled, Speller, Terms, spell_constant};
use crate::target::{Cost, Desc, Element, Opcode, OpcodeFlags, Role, Selectable, WORD};

/// How many instructions deep the replacement of one instruction may be.
const MAX_DEPTH: usize = 3;
const LITERAL: Cost = Cost { time: 0, bytes: 4, complexity: 0 };
const MOVE_OF_LITERAL: Cost = Cost { time: 1, bytes: 8, complexity: 1 };
/// A later pass takes it out of its loop.
const HOISTED_MOVE: Cost = Cost { time: 0, ..MOVE_OF_LITERAL };
/// No rule can look into a truth table, so any opcode that is as quick and as short is plainer.
const TRUTH_TABLE: Cost = Cost { time: 0, bytes: 0, complexity: 64 };

/// An instruction that computes a term, with those that compute its sources.
#[derive(Clone, Debug)]
pub(super) struct Selection {
    pub opcode: Opcode,
    pub sources: [Option<Input>; 3],
    /// The flag that it reads.
    pub flag: Option<Term>,
    /// For its last field.
    pub truth_table: Option<u8>,
    /// Of all of them.
    pub cost: Cost,
}

#[derive(Clone, Debug)]
pub(super) struct Input {
    pub term: Term,
    pub modifiers: i64,
    /// `None` for a constant, or a value that an operand has.
    pub computed_by: Option<Box<Selection>>,
}

pub(super) struct Selector<'s, 'a> {
    pub speller: &'s mut Speller<'a>,
    /// The instruction to replace.
    pub root: &'s Spelled,
}

impl<'a> Selector<'_, 'a> {
    /// The ways to compute a variant's results in the root's place. With `is_own`, the variant is the root's own
    /// formula, and only a single instruction that may be cheaper is of interest.
    pub fn select(&mut self, variant: &Variant, is_own: bool) -> Vec<Selection> {
        let (function, mut found) = (&*self.speller.editor.function, Vec::new());
        let (target, own) = (function.target(), function.desc(self.root.inst));
        let Some(result) = variant.value.or(variant.flag) else { return found };
        for candidate in self.rivals(result, is_own) {
            let desc = target.desc(candidate.opcode);
            let Some(meaning) = desc.meaning().filter(|it| it.value.is_some() == variant.value.is_some()) else {
                continue;
            };
            let has_room_for_flag = match variant.flag {
                Some(_) => has_same_results(desc, own) && meaning.flag.is_some(),
                None => self.may_write(desc, self.live_flags().0),
            };
            if has_room_for_flag {
                let second = meaning.flag.zip(variant.flag).filter(|_| variant.value.is_some());
                self.cover(candidate, result, second, if is_own { 0 } else { MAX_DEPTH - 1 }, &mut found);
            }
        }
        if let Some(desc) = self.truth_table_opcode(result).filter(|_| variant.flag.is_none()) {
            found.extend(tabulate(self.speller, result).iter().filter_map(|table| self.with_table(desc, table)));
        }
        found
    }

    /// The CPU's opcode for any logic of three words, if the term is logic that feeds logic.
    pub fn truth_table_opcode(&self, term: Term) -> Option<Desc<'a>> {
        let (function, terms) = (&*self.speller.editor.function, &*self.speller.terms);
        let desc = function.target().desc(function.target().truth_table_opcode()?);
        let fits = desc.unit() == function.desc(self.root.inst).unit() && terms.width.bits() == WORD;
        let inner_ops = (fits && LOGIC.contains(&terms.operation(term)?.0)).then(|| self.inner_ops(term))?;
        LOGIC.iter().any(|&op| inner_ops.contains(op)).then_some(desc)
    }

    fn with_table(&mut self, desc: Desc, table: &TruthTable) -> Option<Selection> {
        // The table does not depend on a source that it lacks.
        let source = |index: usize| table.sources.get(index).or(table.sources.first()).copied();
        let bindings = Bindings { variables: std::array::from_fn(source), ..Bindings::default() };
        let cost = self.speller.editor.function.target().cost(desc) + TRUTH_TABLE;
        Some(Selection { truth_table: Some(table.rows), ..self.selection(desc, cost, &bindings, 0)? })
    }

    /// The opcodes that may take the root's place. For its own formula, one has to be cheaper or do more of the work.
    pub fn rivals(&self, result: Term, is_own: bool) -> impl Iterator<Item = &'a Selectable> + use<'a> {
        let function = &*self.speller.editor.function;
        let (target, own, inner_ops) = (function.target(), function.desc(self.root.inst), self.inner_ops(result));
        let limit = target.has_cheaper(own).then(|| target.cost(own));
        let has_any = !is_own || !inner_ops.is_empty() || limit.is_some();
        let may_gain = move |it: &&Selectable| !is_own || !it.inner_ops.is_empty() || Some(it.cost) < limit;
        self.candidates(result, inner_ops).take(if has_any { usize::MAX } else { 0 }).filter(may_gain)
    }

    /// The cheapest way to compute a term in a new register, just before the root.
    fn select_source(&mut self, term: Term, depth: usize) -> Option<Selection> {
        let (target, mut found) = (self.speller.editor.function.target(), Vec::new());
        for candidate in self.candidates(term, self.inner_ops(term)) {
            let desc = target.desc(candidate.opcode);
            if desc.meaning().is_some_and(|it| it.value.is_some()) && self.may_write(desc, self.live_flags().1) {
                self.cover(candidate, term, None, depth, &mut found);
            }
        }
        found.into_iter().min_by_key(|selection| selection.cost)
    }

    /// The operations that a term's operands are. Doing the work of a definition that has to stay gains nothing.
    fn inner_ops(&self, term: Term) -> OpSet {
        let (terms, uses, mut ops) = (&*self.speller.terms, &self.speller.editor.uses, OpSet::default());
        let Some((op, operands)) = terms.operation(term) else { return ops };
        for &operand in &operands[..op.arity()] {
            match (terms.operation(operand), terms.defining_op(operand)) {
                (Some((op, _)), _) => ops.insert(op),
                (_, Some((vreg, op))) if uses.count(vreg) == 1 => ops.insert(op),
                _ => {}
            }
        }
        ops
    }

    /// The opcodes of the root's unit and width whose two outermost operations are there in the term.
    fn candidates(&self, term: Term, inner_ops: OpSet) -> impl Iterator<Item = &'a Selectable> + use<'a> {
        let (function, terms) = (&*self.speller.editor.function, &*self.speller.terms);
        let (unit, bits) = (function.desc(self.root.inst).unit(), terms.width.bits());
        let all = terms.operation(term).map_or(&[][..], |(op, _)| function.target().selectable(op));
        all.iter().filter(move |it| it.inner_ops.is_subset(inner_ops) && (it.unit, it.bits) == (unit, bits))
    }

    /// The flags that the root's replacement has to leave alone, and those that what comes before it has to.
    fn live_flags(&self) -> (Flags, Flags) {
        let editor = self.speller.editor;
        let (access, after) = (Access::of(editor.function, self.root.inst), editor.flags.after(self.root.inst));
        ((after - access.overwrites) | editor.flags.reserved, access.before(after) | editor.flags.reserved)
    }

    fn may_write(&self, desc: Desc, live: Flags) -> bool {
        desc.writes()
            .iter()
            .all(|&reg| !Flags::overlapping(self.speller.editor.function.target(), reg).intersects(live))
    }

    fn cover(
        &mut self,
        candidate: &Selectable,
        term: Term,
        flag: Option<(Term, Term)>,
        depth: usize,
        found: &mut Vec<Selection>,
    ) {
        let desc = self.speller.editor.function.target().desc(candidate.opcode);
        let Some((meaning, pattern)) = desc.meaning().and_then(|it| Some((it, it.result()?))) else { return };
        let mut all = SmallVec::<[Bindings; 4]>::new();
        matches(self, &meaning.formula, (pattern, term), flag, |_, bindings| all.push(*bindings));
        found.extend(all.iter().filter_map(|bindings| self.selection(desc, candidate.cost, bindings, depth)));
    }

    fn selection(&mut self, desc: Desc, mut cost: Cost, bindings: &Bindings, depth: usize) -> Option<Selection> {
        let mut sources = [const { None }; 3];
        for (index, term) in (0..3).filter_map(|index| Some((index, bindings.variables[index]?))) {
            let input = self.input(desc, index, term, depth)?;
            cost = cost + input.computed_by.as_ref().map_or(Cost::default(), |inner| inner.cost);
            sources[index] = Some(input);
        }
        cost = cost + self.cost_of_constants(desc, sources.each_ref().map(|input| input.as_ref().map(|it| it.term)));
        Some(Selection { opcode: desc.opcode, sources, flag: bindings.symbol, truth_table: None, cost })
    }

    fn input(&mut self, desc: Desc, index: usize, term: Term, depth: usize) -> Option<Input> {
        let (terms, slot) = (&*self.speller.terms, &desc.slots()[desc.position(Role::SOURCES[index])?]);
        let has_signs = desc.is(OpcodeFlags::SIGN_MODIFIERS) || desc.meaning().is_some_and(|it| !it.is_integer());
        let (term, modifiers) =
            if has_signs && slot.modifiers.is_some() { without_signs(terms, term) } else { (term, 0) };
        let target = self.speller.editor.function.target();
        let bits = slot.element.map(Element::bits).or(slot.class.map(|class| target.class(class).bits))?;
        // A narrower source is zero-extended, so it has to hold all of the value.
        let computed_by = match terms[term].kind {
            Kind::Constant if terms[term].facts.known.max <= ones(bits) => None,
            Kind::Value(_, read) if read == bits => None,
            Kind::Apply(..) if bits == terms.width.bits() => {
                Some(Box::new(self.select_source(term, depth.checked_sub(1)?)?))
            }
            _ => return None,
        };
        Some(Input { term, modifiers, computed_by })
    }

    /// What the constants among an instruction's sources will add, once `encode` has had its turn.
    fn cost_of_constants(&self, desc: Desc, sources: [Option<Term>; 3]) -> Cost {
        let (editor, terms) = (self.speller.editor, &*self.speller.terms);
        let target = editor.function.target();
        let mut cost = Cost::default();
        for (index, &term) in sources.iter().enumerate().filter(|&(index, term)| !sources[..index].contains(term)) {
            let Some((term, value)) = term.and_then(|term| Some((term, terms.as_constant(term)?))) else { continue };
            let slot = desc.position(Role::SOURCES[index]).or(desc.position(Role::Src0)).map(|at| &desc.slots()[at]);
            let element = slot.and_then(|slot| slot.element).unwrap_or(Element::integer(terms.width.bits()));
            if spell_constant(target, desc, element, value, None).is_some_and(|spelling| spelling.is_inline) {
                continue;
            }
            let has_literal = cost == Cost::default()
                && (!desc.is(OpcodeFlags::LONG)
                    || target.limits().long_literal
                    || target.family(desc, desc).has_short_twin);
            // The move of a shared constant may have to stay anyway.
            let is_shared =
                terms[term].operand.and_then(|it| it.vreg()).is_some_and(|vreg| editor.uses.count(vreg) > 1);
            let is_in_loop = self.speller.values.map.exec.loops.innermost(self.speller.site.block).is_some();
            let of_move = if is_in_loop { HOISTED_MOVE } else { MOVE_OF_LITERAL };
            cost = cost + if has_literal || is_shared { LITERAL } else { of_move };
        }
        cost
    }

    /// What the selection saves over the root and the definitions that go with it, and whether any of those does.
    pub fn gain(&self, selection: &Selection) -> (Cost, bool) {
        let freed = self.freed_by(self.root, selection.operands());
        (self.cost_of(self.root) + freed - selection.cost, freed != Cost::default())
    }

    fn cost_of(&self, spelled: &Spelled) -> Cost {
        let function = &*self.speller.editor.function;
        let desc = function.desc(spelled.inst);
        function.target().cost(desc) + self.cost_of_constants(desc, spelled.sources)
    }

    /// The definitions that only this instruction uses, beside it and under its exec, unless their values are `kept`.
    fn freed_by(&self, spelled: &Spelled, kept: TermSet) -> Cost {
        let (editor, terms) = (self.speller.editor, &*self.speller.terms);
        let cost = |term: Term| {
            let (definition, vreg) =
                (terms.definition(term).filter(|_| !kept.contains(term))?, terms.defining_op(term)?.0);
            let goes = terms[term].operand?.vreg() == Some(vreg)
                && editor.uses.count(vreg) == 1
                && !editor.function.regs[vreg].tracked
                && self.speller.values.map.get(vreg)?.site == self.speller.site
                && !needs_other_results(editor, definition.inst);
            goes.then(|| self.cost_of(definition) + self.freed_by(definition, kept))
        };
        let sources = spelled.sources.iter().flatten().map(|&source| without_signs(terms, source).0);
        TermSet::from_iter(sources).filter_map(cost).fold(Cost::default(), |sum, cost| sum + cost)
    }

    /// Whether the root, as it is, computes the variant too.
    pub fn is_root(&mut self, variant: &Variant) -> bool {
        let (root, mut is_root) = (self.root, false);
        let Some(meaning) = self.speller.editor.function.desc(root.inst).meaning() else { return false };
        let Some(goal) = meaning.result().zip(variant.value.or(variant.flag)) else { return false };
        matches(self, &meaning.formula, goal, None, |this, bindings| {
            let is_own =
                |&term: &Term| root.sources.contains(&Some(term)) || this.speller.terms[term].kind == Kind::Constant;
            is_root |= bindings.variables.iter().flatten().all(is_own);
        });
        is_root
    }
}

/// Matching a meaning differs from matching a rule in one thing: `mul(a, b)` is a `mul(zext(a, 24), zext(b, 24))`
/// wherever the rules say that those extensions change nothing.
impl Subject for Selector<'_, '_> {
    fn operation(&self, term: Term) -> Option<(Op, [Term; 3])> {
        self.speller.operation(term)
    }

    fn is_atom(&self, term: Term, atom: Node) -> bool {
        self.speller.is_atom(term, atom)
    }

    fn term(&mut self, node: Node) -> Option<Term> {
        self.speller.term(node)
    }

    fn operands(&mut self, term: Term, op: Op) -> Option<[Term; 3]> {
        self.speller.operands(term, op)
    }

    fn is_extended(&mut self, term: Term, op: Op, bits: i64) -> bool {
        changes_nothing(self.speller, op, term, bits) == Some(true)
    }
}

impl Selection {
    /// The terms that its instructions read from outside.
    pub fn operands(&self) -> TermSet {
        let of =
            |input: &Input| input.computed_by.as_ref().map_or(TermSet::from_iter([input.term]), |it| it.operands());
        self.sources.iter().flatten().flat_map(of).collect()
    }
}

fn has_same_results(desc: Desc, other: Desc) -> bool {
    let results = |it: Desc| (it.def_count(), it.is(OpcodeFlags::MASKS_RESULT));
    results(desc) == results(other) && desc.writes() == other.writes()
}

/// The term within neg and abs, and those as source modifiers.
fn without_signs(terms: &Terms, term: Term) -> (Term, i64) {
    let peel = |(term, modifiers), (op, modifier)| match terms.operation(term) {
        Some((outer, [inner, ..])) if outer == op => (inner, modifiers | modifier),
        _ => (term, modifiers),
    };
    [(Op::FNeg, NEG), (Op::FAbs, ABS)].into_iter().fold((term, 0), peel)
}
