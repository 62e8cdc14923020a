//! The one matcher. It finds a rule's `from`, or an opcode's meaning, in the terms of a subject.

use super::{Formula, Node, Op, Symbol, Term, TermSet};

/// Trying both orders of every operation takes exponential time in a contrived pattern.
const MAX_STEPS: u32 = 2000;

/// Terms that patterns can be matched against, and that new terms can be added to. Each comes after its operands.
pub(crate) trait Subject {
    /// The term's own operation, if it is one.
    fn operation(&self, term: Term) -> Option<(Op, [Term; 3])>;

    /// Whether the term is the number or the symbol.
    fn is_atom(&self, term: Term, atom: Node) -> bool;

    /// The term for a node that is no variable, and whose operands are terms of the subject.
    fn term(&mut self, node: Node) -> Option<Term>;

    /// The operands with which `op` gives the term. A subject may look through a register's definition for them.
    fn operands(&mut self, term: Term, op: Op) -> Option<[Term; 3]> {
        self.operation(term).filter(|found| found.0 == op).map(|found| found.1)
    }

    /// Whether extending the term from so many bits changes nothing, so that it may stand for that extension.
    fn is_extended(&mut self, _term: Term, _op: Op, _bits: i64) -> bool {
        false
    }
}

/// The terms that a pattern's variables stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bindings {
    pub variables: [Option<Term>; Formula::VARIABLES],
    /// `flag` in a meaning, `exec` in a rule.
    pub symbol: Option<Term>,
}

/// A part of the pattern that has yet to match a term, and the parts that come after it.
struct Goal<'g> {
    pattern: Term,
    term: Term,
    rest: Option<&'g Goal<'g>>,
}

struct Matcher<'s, S, F> {
    subject: &'s mut S,
    formula: &'s Formula,
    found: F,
    steps: u32,
}

/// Calls `found` for each way in which a pattern matches its term, and the `second` pair does too, if there is one.
pub(crate) fn matches<S: Subject>(
    subject: &mut S,
    formula: &Formula,
    (pattern, term): (Term, Term),
    second: Option<(Term, Term)>,
    found: impl FnMut(&mut S, &Bindings),
) {
    let second = second.map(|(pattern, term)| Goal { pattern, term, rest: None });
    let first = Goal { pattern, term, rest: second.as_ref() };
    Matcher { subject, formula, found, steps: 0 }.solve(Some(&first), Bindings::default());
}

impl<S: Subject, F: FnMut(&mut S, &Bindings)> Matcher<'_, S, F> {
    fn solve(&mut self, mut goals: Option<&Goal>, mut bindings: Bindings) {
        while let Some(&Goal { pattern, term, rest }) = goals {
            let is_met = match self.formula[pattern] {
                Node::Apply(op, patterns) => return self.operation(op, patterns, term, rest, bindings),
                Node::Variable(index) => *bindings.variables[usize::from(index)].get_or_insert(term) == term,
                atom @ Node::Symbol(Symbol::Flag | Symbol::Exec) => {
                    self.subject.is_atom(term, atom) && *bindings.symbol.get_or_insert(term) == term
                }
                atom => self.subject.is_atom(term, atom),
            };
            if !is_met {
                return;
            }
            goals = rest;
        }
        (self.found)(self.subject, &bindings);
    }

    fn operation(&mut self, op: Op, patterns: [Term; 3], term: Term, rest: Option<&Goal>, bindings: Bindings) {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return;
        }
        if let Some([a, b, c]) = self.subject.operands(term, op) {
            self.operands(op, patterns, [a, b, c], rest, bindings);
            if op.commutes() && a != b {
                self.operands(op, patterns, [b, a, c], rest, bindings);
            }
        }
        if op.is_extension()
            && let Node::Number(bits) = self.formula[patterns[1]]
            && self.subject.is_extended(term, op, bits)
        {
            self.solve(Some(&Goal { pattern: patterns[0], term, rest }), bindings);
        }
    }

    fn operands(&mut self, op: Op, patterns: [Term; 3], terms: [Term; 3], rest: Option<&Goal>, bindings: Bindings) {
        let third = Goal { pattern: patterns[2], term: terms[2], rest };
        let second =
            Goal { pattern: patterns[1], term: terms[1], rest: if op.arity() > 2 { Some(&third) } else { rest } };
        let first =
            Goal { pattern: patterns[0], term: terms[0], rest: if op.arity() > 1 { Some(&second) } else { rest } };
        self.solve(Some(&first), bindings);
    }
}

/// Builds a pattern in the subject, with the bound terms in place of its variables.
pub(crate) fn instantiate(
    subject: &mut impl Subject,
    formula: &Formula,
    pattern: Term,
    bindings: &Bindings,
) -> Option<Term> {
    match formula[pattern] {
        Node::Variable(index) => bindings.variables[usize::from(index)],
        Node::Symbol(Symbol::Flag | Symbol::Exec) => bindings.symbol,
        Node::Apply(op, patterns) => {
            let mut operands = patterns;
            for index in 0..op.arity() {
                operands[index..].fill(instantiate(subject, formula, patterns[index], bindings)?);
            }
            subject.term(Node::Apply(op, operands))
        }
        atom => subject.term(atom),
    }
}

/// Builds `root` anew with `new` in every place of `old`.
pub(crate) fn substitute(subject: &mut impl Subject, root: Term, old: Term, new: Term) -> Option<Term> {
    let mut images = [root; Term::CAPACITY];
    for term in subterms(subject, [root]) {
        images[term.index()] = match subject.operation(term) {
            _ if term == old => new,
            Some((op, operands)) => subject.term(Node::Apply(op, operands.map(|operand| images[operand.index()])))?,
            None => term,
        };
    }
    Some(images[root.index()])
}

/// The roots and every term within them.
pub(crate) fn subterms(subject: &impl Subject, roots: impl IntoIterator<Item = Term>) -> TermSet {
    let mut found = TermSet::default();
    let mut unvisited = TermSet::from_iter(roots);
    while let Some(term) = unvisited.next_back() {
        found.insert(term);
        if let Some((_, operands)) = subject.operation(term) {
            for operand in operands {
                unvisited.insert(operand);
            }
        }
    }
    found
}
