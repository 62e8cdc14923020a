//! Applies the tables' rules to an instruction's expression, and collects the expressions that are equal to it.

use smallvec::SmallVec;

use super::{ExprBuilder, Expression};
use crate::edit::Rule;
use crate::expr::{Bindings, BitVectors, Node, Subject, Symbol, Term, instantiate, matches, substitute, subterms};
use crate::mir::InstFlags;
use crate::passes::fold::values::Facts;
use crate::target::RewriteRule;

/// The search ends here whatever the rules are. Real instructions have a handful.
const MAX_EQUIVALENTS: usize = 24;

/// One way to write an instruction's results.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Equivalent {
    pub value: Option<Term>,
    pub flag: Option<Term>,
    /// `None` for the instruction's own expression.
    origin: Option<Origin>,
    /// It is worth making though it saves nothing, because a rule on the way here has matched the whole expression, or
    /// says so. One that merely reads past a definition would keep two registers live in place of one.
    pub may_break_even: bool,
}

#[derive(Clone, Copy, Debug)]
struct Origin {
    parent: u8,
    rule: u16,
}

/// A rule never replaces an expression, so one that leads nowhere cannot hide one that pays.
#[derive(Default)]
pub(crate) struct Equivalents {
    /// The instruction's own expression comes first.
    pub list: Vec<Equivalent>,
    /// Whether to look for `unmet_rule`, which takes longer.
    pub(super) explains: bool,
    /// A rule that matched, but whose condition is not known to hold.
    pub(super) unmet_rule: Option<u16>,
    demanded: Vec<u64>,
    scratch: Vec<Facts>,
}

/// A term of one of the expressions, at which rules are tried.
#[derive(Clone, Copy)]
struct Position {
    equivalent: usize,
    term: Term,
    /// The bits of the term that the results depend on.
    demanded: u64,
}

impl Equivalent {
    fn roots(self) -> impl Iterator<Item = Term> {
        self.value.into_iter().chain(self.flag)
    }

    /// Its value, or for a compare its flag.
    pub fn result(&self) -> Option<Term> {
        self.value.or(self.flag)
    }
}

impl Equivalents {
    pub fn find(&mut self, builder: &mut ExprBuilder, own: &Expression) {
        self.list.clear();
        self.list.push(Equivalent { value: own.value, flag: own.flag, origin: None, may_break_even: false });
        self.unmet_rule = None;
        self.apply_rules(builder, 0);
    }

    /// The rules that lead to an expression, in the order in which they apply.
    pub fn rules(&self, equivalent: &Equivalent) -> SmallVec<[Rule; 8]> {
        let mut rules = SmallVec::new();
        let mut origin = equivalent.origin;
        while let Some(Origin { parent, rule }) = origin {
            rules.push(Rule::Algebra(rule));
            origin = self.list[usize::from(parent)].origin;
        }
        rules.reverse();
        rules
    }

    /// Depth first, so that a long chain of rules reaches its end before the search does.
    fn apply_rules(&mut self, builder: &mut ExprBuilder, index: usize) {
        let target = builder.editor.target();
        let equivalent = self.list[index];
        let within = subterms(builder, equivalent.roots());
        let all_bits = builder.terms.width.all_ones();
        let first_new = self.list.len();
        let mut has_demanded_bits = false;
        for term in within {
            let operation = builder.operation(term);
            let op = match (operation, builder.terms.defining_op(term)) {
                (Some((op, _)), _) => op,
                (None, Some((_, op))) if target.has_demanded_rules(op) => op,
                _ => continue,
            };
            if !has_demanded_bits && target.has_demanded_rules(op) && Some(term) != equivalent.value {
                builder.terms.demanded_bits(equivalent.roots(), within, &mut self.demanded);
                has_demanded_bits = true;
            }
            let demanded = if has_demanded_bits { self.demanded[term.index()] } else { all_bits };
            let shape = operation.map(|(op, operands)| builder.terms.shape(op, operands));
            for (number, rule) in target.rules_for(op) {
                let may_match = match shape {
                    Some(shape) => shape.contains(rule.shape) || self.reports(rule),
                    // A definition has had its own turn. What is new here is that this user may read only some bits.
                    None => rule.uses_demanded_bits && demanded != all_bits,
                };
                if may_match && rule.applies_at(builder.terms.width.bits()) {
                    self.apply_rule(builder, Position { equivalent: index, term, demanded }, number, rule);
                }
            }
        }
        for new in first_new..self.list.len() {
            self.apply_rules(builder, new);
        }
    }

    fn reports(&self, rule: &RewriteRule) -> bool {
        self.explains && !rule.is_quiet
    }

    fn apply_rule(&mut self, builder: &mut ExprBuilder, at: Position, number: u16, rule: &RewriteRule) {
        matches(builder, &rule.formula, (rule.from, at.term), None, |builder, bindings| {
            if !condition_holds(builder, rule, bindings, at.demanded, &mut self.scratch) {
                if self.reports(rule) {
                    self.unmet_rule.get_or_insert(number);
                }
                return;
            }
            if builder.editor.log().is_enabled(Rule::Algebra(number))
                && let Some(replacement) = instantiate(builder, &rule.formula, rule.to, bindings)
                && let Some(mut new) = self.with_replacement(builder, at, replacement)
                && self.list.len() < MAX_EQUIVALENTS
                && !self.list.iter().any(|known| (known.value, known.flag) == (new.value, new.flag))
            {
                new.origin = Some(Origin { parent: at.equivalent as u8, rule: number });
                new.may_break_even |= rule.may_break_even || self.list[at.equivalent].result() == Some(at.term);
                self.list.push(new);
            }
        });
    }

    /// `None` if there is no room for the terms.
    fn with_replacement(&self, builder: &mut ExprBuilder, at: Position, replacement: Term) -> Option<Equivalent> {
        let mut equivalent = self.list[at.equivalent];
        for root in [&mut equivalent.value, &mut equivalent.flag].into_iter().flatten() {
            *root = substitute(builder, *root, at.term, replacement)?;
        }
        Some(equivalent)
    }
}

/// Whether the rule's condition follows from what is known.
fn condition_holds(
    builder: &ExprBuilder,
    rule: &RewriteRule,
    bindings: &Bindings,
    demanded: u64,
    scratch: &mut Vec<Facts>,
) -> bool {
    let terms = &*builder.terms;
    let width = terms.width;
    let bound = |term: Option<Term>| term.map_or(Facts::unknown(width.bits()), |term| terms[term].facts);
    let leaf = |node| {
        Some(match node {
            Node::Variable(index) => bound(bindings.variables[usize::from(index)]),
            Node::Symbol(Symbol::Exec) => bound(bindings.symbol),
            Node::Symbol(Symbol::Demanded) => Facts::constant(width, demanded),
            Node::Symbol(symbol) if symbol.is_condition() => match setting(builder, symbol) {
                Some(is_on) => Facts::constant(width, is_on.into()),
                None => Facts::unknown(1),
            },
            _ => bound(None),
        })
    };
    rule.conjuncts.iter().all(|terms| {
        let facts = Facts::of_formula(width, &rule.formula, terms.iter().copied(), leaf, scratch);
        facts.is_some_and(|facts| facts.known.min != 0)
    })
}

/// A fast-math flag, or a part of the float mode if nothing may have written that.
fn setting(builder: &ExprBuilder, symbol: Symbol) -> Option<bool> {
    if let Some(flag) = InstFlags::of_symbol(symbol) {
        return Some(builder.terms.flags.contains(flag));
    }
    if !builder.values.analyses.knows_float_mode(builder.site.block) {
        return None;
    }
    let mode = builder.editor.function().mode;
    let (input_denormals, output_denormals) = mode.denormals(builder.terms.width.bits());
    match symbol {
        Symbol::Ieee => Some(mode.ieee),
        Symbol::Dx10Clamp => Some(mode.dx10_clamp),
        Symbol::InputDenormals => Some(input_denormals),
        Symbol::OutputDenormals => Some(output_denormals),
        _ => None,
    }
}
