//! Instruction selection: finds opcodes whose meanings cover an expression.

use smallvec::SmallVec;

use super::equivalents::Equivalent;
use super::truth_table::{LOGIC, TruthTable, tabulate};
use super::{ExprBuilder, Expression, TermKind, Terms, gain};
use crate::analysis::{Access, Flags};
use crate::expr::{
    Bindings, BitVectors, Node, Op, OpSet, Subject, Term, TermSet, evaluate, instantiate, matches, ones,
};
use crate::mir::modifiers::{ABS, NEG};
use crate::passes::fold::cost::TRUTH_TABLE;
use crate::passes::fold::values::Facts;
use crate::target::{Cost, Desc, Opcode, OpcodeFlags, Role, Selectable, WORD};

/// How many instructions deep the replacement of one instruction may be.
const MAX_DEPTH: usize = 3;

/// An instruction that computes a term, with those that compute its sources.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    pub(super) opcode: Opcode,
    pub(super) sources: [Option<Input>; 3],
    /// The flag that it reads.
    pub(super) flag: Option<Term>,
    /// For its last field.
    pub(super) truth_table: Option<u8>,
    /// Of all of them.
    pub cost: Cost,
    /// How many of its own constants are not inline, and how many of those are counted as hoisted moves.
    pub(super) constants: i32,
    pub(super) hoisted_moves: i32,
}

#[derive(Clone, Debug)]
pub(super) struct Input {
    pub term: Term,
    pub modifiers: i64,
    /// `None` for a constant, or a value that an operand has.
    pub computed_by: Option<Box<Selection>>,
}

impl Selection {
    pub fn is_one_instruction(&self) -> bool {
        self.sources.iter().flatten().all(|input| input.computed_by.is_none())
    }

    /// The terms that its instructions read from outside.
    pub(super) fn operands(&self) -> TermSet {
        let mut terms = TermSet::default();
        for input in self.sources.iter().flatten() {
            match &input.computed_by {
                Some(selection) => terms = terms.chain(selection.operands()).collect(),
                None => terms.insert(input.term),
            }
        }
        terms
    }
}

pub(crate) struct Selector<'s, 'a> {
    pub builder: &'s mut ExprBuilder<'a>,
    /// The instruction to replace.
    pub root: &'s Expression,
}

impl<'a> Selector<'_, 'a> {
    /// The ways to compute the results in the root's place, in up to `MAX_DEPTH` steps.
    pub fn select(&mut self, goal: &Equivalent) -> Vec<Selection> {
        let Some(result) = goal.result() else { return Vec::new() };
        self.select_among(self.candidates(result), goal, MAX_DEPTH - 1)
    }

    /// The same for the root's own expression, where only a single instruction that may be cheaper is of interest.
    pub(super) fn select_alternatives(&mut self, own: &Equivalent) -> Vec<Selection> {
        let Some(result) = own.result() else { return Vec::new() };
        self.select_among(self.alternatives(result).into_iter(), own, 0)
    }

    /// A quick test of whether `select_alternatives` may find anything.
    pub(super) fn may_have_alternatives(&self, result: Term) -> bool {
        !self.alternatives(result).is_empty() || self.truth_table_opcode(result).is_some()
    }

    fn select_among(
        &mut self,
        candidates: impl Iterator<Item = &'a Selectable>,
        goal: &Equivalent,
        depth: usize,
    ) -> Vec<Selection> {
        let target = self.builder.editor.target();
        let mut found = Vec::new();
        let Some(result) = goal.result() else { return found };
        for candidate in candidates {
            let desc = target.desc(candidate.opcode);
            let Some(meaning) = desc.meaning() else { continue };
            let has_room_for_flag = match goal.flag {
                Some(_) => has_same_results(desc, self.own()) && meaning.flag.is_some(),
                None => self.may_write(desc, self.flags_live_across()),
            };
            if has_room_for_flag && meaning.value.is_some() == goal.value.is_some() {
                let flag = if goal.value.is_some() { meaning.flag.zip(goal.flag) } else { None };
                self.cover(candidate, result, flag, depth, &mut found);
            }
        }
        if goal.flag.is_none()
            && let Some(desc) = self.truth_table_opcode(result)
        {
            for table in tabulate(self.builder, result) {
                found.extend(self.with_table(desc, &table));
            }
        }
        found
    }

    fn own(&self) -> Desc<'a> {
        self.builder.editor.function().desc(self.root.inst)
    }

    /// The CPU's opcode for any logic of three words, if the term is logic that feeds logic.
    fn truth_table_opcode(&self, term: Term) -> Option<Desc<'a>> {
        let target = self.builder.editor.target();
        let desc = target.desc(target.truth_table_opcode()?);
        let (op, _) = self.builder.terms.operation(term)?;
        if desc.unit() != self.own().unit() || self.builder.terms.width.bits() != WORD || !LOGIC.contains(&op) {
            return None;
        }
        let inner_ops = self.inner_ops(term);
        LOGIC.iter().any(|&op| inner_ops.contains(op)).then_some(desc)
    }

    fn with_table(&mut self, desc: Desc, table: &TruthTable) -> Option<Selection> {
        // The table does not depend on a source that it lacks.
        let source = |index: usize| table.sources.get(index).or(table.sources.first()).copied();
        let bindings = Bindings { variables: std::array::from_fn(source), ..Bindings::default() };
        let cost = self.builder.editor.target().cost(desc) + TRUTH_TABLE;
        Some(Selection { truth_table: Some(table.rows), ..self.selection(desc, cost, &bindings, 0)? })
    }

    /// The opcodes of the root's unit and width whose two outermost operations are there in the term.
    fn candidates(&self, term: Term) -> impl Iterator<Item = &'a Selectable> + use<'a> {
        let all = match self.builder.terms.operation(term) {
            Some((op, _)) => self.builder.editor.target().selectable(op),
            None => &[],
        };
        let inner_ops = self.inner_ops(term);
        let unit = self.own().unit();
        let bits = self.builder.terms.width.bits();
        all.iter().filter(move |other| other.inner_ops.is_subset(inner_ops) && (other.unit, other.bits) == (unit, bits))
    }

    /// The candidates that may gain in the root's place: those that do all its work, and either cost less or do that of a
    /// definition too. Labels decide this, so that most instructions try no match at all.
    fn alternatives(&self, term: Term) -> SmallVec<[&'a Selectable; 4]> {
        let target = self.builder.editor.target();
        let own = self.own();
        let own_cost = target.has_cheaper(own).then(|| target.cost(own));
        let freed_ops = gain::ops_of_private_definitions(self.builder, self.root);
        if own_cost.is_none() && !freed_ops.intersects(target.absorbed_ops(own)) {
            return SmallVec::new();
        }
        let own_ops = self.own_inner_ops(term);
        let may_gain = |other: &&Selectable| {
            own_ops.is_subset(other.deeper_ops)
                && (other.deeper_ops.intersects(freed_ops) || Some(other.cost) < own_cost)
        };
        self.candidates(term).filter(may_gain).collect()
    }

    /// The operations within a term that no register holds, and that no modifier can stand for.
    fn own_inner_ops(&self, term: Term) -> OpSet {
        let terms = &*self.builder.terms;
        let operands = terms.operation(term).into_iter().flat_map(|(_, operands)| operands);
        operands.filter_map(|operand| Some(terms.operation(without_signs(terms, operand).0)?.0)).collect()
    }

    /// The operations that a term's operands are. Doing the work of a definition that has to stay gains nothing.
    fn inner_ops(&self, term: Term) -> OpSet {
        let terms = &*self.builder.terms;
        let mut ops = OpSet::default();
        let Some((op, operands)) = terms.operation(term) else { return ops };
        for &operand in &operands[..op.arity()] {
            match (terms.operation(operand), terms.defining_op(operand)) {
                (Some((op, _)), _) => ops.insert(op),
                (_, Some((vreg, op))) if self.builder.editor.uses().count(vreg) == 1 => ops.insert(op),
                _ => {}
            }
        }
        ops
    }

    /// The cheapest way to compute a term in a new register, just before the root.
    fn select_source(&mut self, term: Term, depth: usize) -> Option<Selection> {
        let mut found = Vec::new();
        for candidate in self.candidates(term) {
            let desc = self.builder.editor.target().desc(candidate.opcode);
            let has_value = desc.meaning().is_some_and(|meaning| meaning.value.is_some());
            if has_value && self.may_write(desc, self.flags_live_before()) {
                self.cover(candidate, term, None, depth, &mut found);
            }
        }
        found.into_iter().min_by_key(|it| it.cost + gain::cost_of_kept_definitions(self.builder, it.operands()))
    }

    /// Those that the root's replacement has to leave alone.
    fn flags_live_across(&self) -> Flags {
        let editor = self.builder.editor;
        let access = Access::of(editor.function(), self.root.inst);
        editor.flags().after(self.root.inst) - access.overwrites
    }

    fn flags_live_before(&self) -> Flags {
        let editor = self.builder.editor;
        editor.flags().before(editor.function(), self.root.inst)
    }

    fn may_write(&self, desc: Desc, live: Flags) -> bool {
        !Flags::written_by(self.builder.editor.target(), desc).intersects(live)
    }

    /// Adds a selection for each way in which the candidate's meaning matches the term, and its flag the second term.
    fn cover(
        &mut self,
        candidate: &Selectable,
        term: Term,
        flag: Option<(Term, Term)>,
        depth: usize,
        found: &mut Vec<Selection>,
    ) {
        let desc = self.builder.editor.target().desc(candidate.opcode);
        let Some(meaning) = desc.meaning() else { return };
        let Some(pattern) = meaning.result() else { return };
        let mut all = SmallVec::<[Bindings; 4]>::new();
        // A flag that known bits have decided has no shape to match. The candidate's has to come out the same.
        let decided = flag.filter(|&(_, flag)| self.builder.terms.as_constant(flag).is_some());
        let flag = if decided.is_some() { None } else { flag };
        matches(self, &meaning.formula, (pattern, term), flag, |selector, bindings| {
            if decided.is_none_or(|(own, flag)| instantiate(selector, &meaning.formula, own, bindings) == Some(flag)) {
                all.push(*bindings);
            }
        });
        for bindings in &all {
            found.extend(self.selection(desc, candidate.cost, bindings, depth));
        }
    }

    fn selection(&mut self, desc: Desc, mut cost: Cost, bindings: &Bindings, depth: usize) -> Option<Selection> {
        let mut sources = [const { None }; 3];
        let mut terms = [None; 3];
        for index in 0..3 {
            let Some(term) = bindings.variables[index] else { continue };
            let input = self.input(desc, index, term, depth)?;
            if let Some(inner) = &input.computed_by {
                cost = cost + inner.cost;
            }
            terms[index] = Some(input.term);
            sources[index] = Some(input);
        }
        let gain::Constants { cost: added, count: constants, hoisted_moves } =
            gain::constants(self.builder, desc, terms);
        cost.time += gain::wait_states(self.builder, desc, terms);
        let (opcode, flag) = (desc.opcode, bindings.symbol);
        Some(Selection { opcode, sources, flag, truth_table: None, cost: cost + added, constants, hoisted_moves })
    }

    fn input(&mut self, desc: Desc, index: usize, term: Term, depth: usize) -> Option<Input> {
        let terms = &*self.builder.terms;
        let slot = &desc.slots()[desc.position(Role::SOURCES[index])?];
        let has_signs =
            slot.modifiers.is_some() && (desc.is(OpcodeFlags::SIGN_MODIFIERS) || !desc.meaning()?.is_integer());
        let (term, modifiers) = if has_signs { without_signs(terms, term) } else { (term, 0) };
        let bits = match slot.element {
            Some(element) => element.bits(),
            None => self.builder.editor.target().class(slot.class?).bits,
        };
        // A narrower source is zero-extended, so it has to hold all of the value.
        let computed_by = match terms[term].kind {
            TermKind::Constant if terms[term].facts.known.max <= ones(bits) => None,
            TermKind::Value(_, read) if read == bits => None,
            TermKind::Apply(..) if bits == terms.width.bits() && depth > 0 => {
                Some(Box::new(self.select_source(term, depth - 1)?))
            }
            _ => return None,
        };
        Some(Input { term, modifiers, computed_by })
    }

    /// Whether the root, as it is, computes the goal too.
    pub(super) fn is_root(&mut self, goal: &Equivalent) -> bool {
        let root = self.root;
        let Some(meaning) = self.own().meaning() else { return false };
        let Some(pair) = meaning.result().zip(goal.result()) else { return false };
        let mut is_root = false;
        matches(self, &meaning.formula, pair, None, |selector, bindings| {
            let terms = &*selector.builder.terms;
            let is_own = |&term: &Term| root.sources.contains(&Some(term)) || terms[term].kind == TermKind::Constant;
            is_root |= bindings.variables.iter().flatten().all(is_own);
        });
        is_root
    }
}

/// Matching a meaning differs from matching a rule in one thing: `mul(a, b)` is a `mul(zext(a, 24), zext(b, 24))`
/// wherever known bits or a range show that those extensions change nothing.
impl Subject for Selector<'_, '_> {
    fn operation(&self, term: Term) -> Option<(Op, [Term; 3])> {
        self.builder.operation(term)
    }

    fn is_atom(&self, term: Term, atom: Node) -> bool {
        self.builder.is_atom(term, atom)
    }

    fn term(&mut self, node: Node) -> Option<Term> {
        self.builder.term(node)
    }

    fn operands(&mut self, term: Term, op: Op) -> Option<[Term; 3]> {
        self.builder.operands(term, op)
    }

    fn is_extended(&mut self, term: Term, op: Op, bits: i64) -> bool {
        let width = self.builder.terms.width;
        let Facts { known, bounds, .. } = self.builder.terms[term].facts;
        if let Some(value) = known.as_constant() {
            return evaluate(&width, op, [value, bits as u64, 0]) == Some(value);
        }
        if op == Op::Sext && width.bits() == WORD && bounds.fit_signed(bits as u32) {
            return true;
        }
        let magnitude_bits = if op == Op::Sext { bits - 1 } else { bits };
        bits >= width.bits().into() || (magnitude_bits >= 0 && known.max >> magnitude_bits == 0)
    }
}

fn has_same_results(desc: Desc, other: Desc) -> bool {
    desc.def_count() == other.def_count()
        && desc.is(OpcodeFlags::MASKS_RESULT) == other.is(OpcodeFlags::MASKS_RESULT)
        && desc.writes() == other.writes()
}

/// The term within neg and abs, and those as source modifiers.
pub(super) fn without_signs(terms: &Terms, mut term: Term) -> (Term, i64) {
    let mut modifiers = 0;
    for (op, modifier) in [(Op::FNeg, NEG), (Op::FAbs, ABS)] {
        if let Some((outer, [inner, ..])) = terms.operation(term)
            && outer == op
        {
            term = inner;
            modifiers |= modifier;
        }
    }
    (term, modifiers)
}
