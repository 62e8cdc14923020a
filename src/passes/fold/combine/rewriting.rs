//! Applies the tables' rules to an instruction's formulas, and collects the formulas that are equal to them.

use smallvec::SmallVec;

use crate::edit::Rule;
use crate::expr::{
    Bindings, BitVectors, Node, Op, Subject, Symbol, Term, instantiate, matches, number, substitute, subterms,
};
use crate::mir::InstFlags;
use crate::passes::fold::values::{Facts, Spelled, Speller};
use crate::target::RewriteRule;

/// The search ends here whatever the rules are. Real instructions have a handful.
const MAX_VARIANTS: usize = 24;

/// One way to write an instruction's results.
#[derive(Clone, Copy, Debug)]
pub(super) struct Variant {
    pub value: Option<Term>,
    pub flag: Option<Term>,
    /// The variant that it was made from, and the rule that made it. The instruction's own has none.
    step: Option<(u8, u16)>,
    /// A rule has matched the whole formula on the way here, or is a user's. Such a variant is worth making though it
    /// only breaks even. One that merely reads past a definition would keep two registers live in place of one.
    pub is_notable: bool,
}

/// A rule never replaces a variant, so one that leads nowhere cannot hide one that pays.
#[derive(Default)]
pub(super) struct Variants {
    pub list: Vec<Variant>,
    /// One of a user's rules that matched, but whose condition is not known to hold.
    pub unmet: Option<u16>,
    demanded: Vec<u64>,
}

impl Variant {
    fn roots(self) -> impl Iterator<Item = Term> {
        self.value.into_iter().chain(self.flag)
    }
}

impl Variants {
    /// Depth first, so that a long chain of rules reaches its end before the search does.
    pub fn find(&mut self, speller: &mut Speller, own: &Spelled) {
        self.list.clear();
        self.list.push(Variant { value: own.value, flag: own.flag, step: None, is_notable: false });
        self.unmet = None;
        self.rewrite(speller, 0);
    }

    /// The rules that lead to a variant, in the order in which they apply.
    pub fn rules(&self, variant: &Variant) -> SmallVec<[Rule; 8]> {
        let steps = std::iter::successors(variant.step, |&(parent, _)| self.list[usize::from(parent)].step);
        let mut rules: SmallVec<[Rule; 8]> = steps.map(|(_, rule)| Rule::Algebra(rule)).collect();
        rules.reverse();
        rules
    }

    fn rewrite(&mut self, speller: &mut Speller, index: usize) {
        let (variant, target) = (self.list[index], speller.editor.function.target());
        let (within, first_new) = (subterms(speller, variant.roots()), self.list.len());
        let (all_bits, mut has_demanded_bits) = (speller.terms.width.all_ones(), false);
        for term in within {
            let operation = speller.operation(term);
            let defining_op = || Some(speller.terms.defining_op(term)?.1).filter(|&op| target.has_demanded_rules(op));
            let Some(op) = operation.map(|found| found.0).or_else(defining_op) else { continue };
            if target.has_demanded_rules(op)
                && Some(term) != variant.value
                && !std::mem::replace(&mut has_demanded_bits, true)
            {
                speller.terms.demanded_bits(variant.roots(), within, &mut self.demanded);
            }
            let demanded = if has_demanded_bits { self.demanded[term.index()] } else { all_bits };
            let shape = operation.map(|(op, operands)| speller.terms.shape(op, operands));
            // A definition has had its own turn. What is new here is that this user may read only some bits.
            let is_new = |rule: &RewriteRule| rule.uses_demanded_bits && demanded != all_bits;
            for (number, rule) in target.rules_for(op) {
                if shape.map_or_else(|| is_new(rule), |shape| shape.contains(rule.shape)) {
                    self.apply(speller, index, term, (number, rule), demanded);
                }
            }
        }
        (first_new..self.list.len()).for_each(|new| self.rewrite(speller, new));
    }

    fn apply(
        &mut self,
        speller: &mut Speller,
        index: usize,
        term: Term,
        (number, rule): (u16, &RewriteRule),
        demanded: u64,
    ) {
        if !rule.applies_at(speller.terms.width.bits()) {
            return;
        }
        matches(speller, &rule.formula, (rule.from, term), None, |speller, bindings| {
            if !holds(speller, rule, bindings, demanded) {
                self.unmet = self.unmet.or((!rule.is_built_in).then_some(number));
            } else if speller.editor.log.is_enabled(Rule::Algebra(number))
                && let Some(new) = instantiate(speller, &rule.formula, rule.to, bindings)
            {
                self.add(speller, index, [term, new], number, rule);
            }
        });
    }

    fn add(
        &mut self,
        speller: &mut Speller,
        index: usize,
        [old, new]: [Term; 2],
        number: u16,
        rule: &RewriteRule,
    ) -> Option<()> {
        let parent = self.list[index];
        let mut image =
            |root: Option<Term>| root.map_or(Some(None), |root| substitute(speller, root, old, new).map(Some));
        let (value, flag) = (image(parent.value)?, image(parent.flag)?);
        let is_notable = parent.is_notable || !rule.is_built_in || parent.value.or(parent.flag) == Some(old);
        if self.list.len() < MAX_VARIANTS && !self.list.iter().any(|known| (known.value, known.flag) == (value, flag)) {
            self.list.push(Variant { value, flag, step: Some((index as u8, number)), is_notable });
        }
        Some(())
    }
}

/// Whether a rule turns the operation on a term and a number into the term itself.
pub(super) fn changes_nothing(speller: &mut Speller, op: Op, term: Term, number: i64) -> Option<bool> {
    let number = speller.term(Node::Number(number))?;
    let (applied, all_bits) = (speller.term(Node::Apply(op, [term, number, number]))?, speller.terms.width.all_ones());
    let mut is_same = applied == term;
    for (_, rule) in speller.editor.function.target().rules_for(op) {
        matches(speller, &rule.formula, (rule.from, applied), None, |speller, bindings| {
            is_same |= rule.applies_at(speller.terms.width.bits())
                && holds(speller, rule, bindings, all_bits)
                && instantiate(speller, &rule.formula, rule.to, bindings) == Some(term);
        });
    }
    Some(is_same)
}

/// Whether the rule's condition follows from what is known.
fn holds(speller: &Speller, rule: &RewriteRule, bindings: &Bindings, demanded: u64) -> bool {
    rule.when.is_none_or(|when| Condition { speller, rule, bindings, demanded }.facts(when).known.min != 0)
}

struct Condition<'a> {
    speller: &'a Speller<'a>,
    rule: &'a RewriteRule,
    bindings: &'a Bindings,
    demanded: u64,
}

impl Condition<'_> {
    fn facts(&self, part: Term) -> Facts {
        let (terms, width) = (&*self.speller.terms, self.speller.terms.width);
        let bound = |term: Option<Term>| term.map_or(Facts::unknown(width.bits()), |term| terms[term].facts);
        match self.rule.formula[part] {
            Node::Variable(index) => bound(self.bindings.variables[usize::from(index)]),
            Node::Symbol(Symbol::Exec) => bound(self.bindings.symbol),
            Node::Symbol(Symbol::Demanded) => Facts::constant(width, self.demanded),
            Node::Apply(op, [first, second, third]) => {
                let a = self.facts(first);
                let b = if second == first { a } else { self.facts(second) };
                Facts::apply(width, op, [a, b, if third == second { b } else { self.facts(third) }])
            }
            Node::Symbol(symbol) if symbol.is_condition() => {
                self.setting(symbol).map_or(Facts::unknown(1), |is_on| Facts::constant(width, is_on.into()))
            }
            atom => number(width, atom).map_or(bound(None), |value| Facts::constant(width, value)),
        }
    }

    /// A fast-math flag, or a part of the float mode if nothing may have written that.
    fn setting(&self, symbol: Symbol) -> Option<bool> {
        let (terms, mode) = (&self.speller.terms, self.speller.editor.function.mode);
        if let Some(flag) = InstFlags::of_symbol(symbol) {
            return Some(terms.flags.contains(flag));
        }
        let (input_denormals, output_denormals) = mode.denormals(terms.width.bits());
        match symbol {
            _ if !self.speller.values.analyses.knows_float_mode(self.speller.site.block) => None,
            Symbol::Ieee => Some(mode.ieee),
            Symbol::Dx10Clamp => Some(mode.dx10_clamp),
            Symbol::InputDenormals => Some(input_denormals),
            Symbol::OutputDenormals => Some(output_denormals),
            _ => None,
        }
    }
}
