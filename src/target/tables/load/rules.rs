//! Loads rules of algebra, and refuses those that would repeat without end.

use super::super::{RewriteRule, Tables};
use super::{Loaded, declared_twice, is_name_byte, mistake, schema};
use crate::expr::{Formula, Node, Op, Parser, Scope, Shape, Subject, Symbol, Term, Type};
use crate::expr::{float_bits, instantiate, matches, substitute, subterms};

const MAX_RULES: usize = 2000;
/// How many expressions the search for an endless rule looks at.
const MAX_SEARCHED: usize = 48;

/// The file that a rule is in.
pub(super) struct RuleFile<'a> {
    pub name: &'a str,
    /// Its rules so far, by their numbers in the tables.
    pub rules: Vec<u16>,
}

/// A rule takes the place of an earlier file's rule of the same name, and is tried before all of those.
pub(super) fn add(tables: &mut Tables, file: &mut RuleFile, entry: &schema::Rule, line: usize) -> Loaded {
    let (rule, op) = parse(entry, format!("{}:{line}", file.name))?;
    let number = tables.rules.iter().position(|earlier| earlier.name == rule.name).unwrap_or(tables.rules.len());
    if number == MAX_RULES {
        return Err(mistake(&entry.name, format!("more than {MAX_RULES} rules")));
    }
    let index = number as u16;
    if file.rules.contains(&index) {
        return Err(declared_twice("rule", &entry.name));
    }
    Op::ALL.iter().for_each(|&op| tables.rules_by_op.get_mut(op).retain(|&other| other != index));
    let list = tables.rules_by_op.get_mut(op);
    list.insert(list.partition_point(|other| file.rules.contains(other)), index);
    file.rules.push(index);
    if rule.uses_demanded_bits {
        tables.ops_with_demanded_rules.insert(op);
    }
    tables.rules.splice(number..tables.rules.len().min(number + 1), [rule]);
    match rules_that_lead_back(tables, &tables.rules[number]).as_deref() {
        None => Ok(()),
        Some([]) => Err(endless(entry, "its `to` matches its `from`".to_owned())),
        Some(others) => Err(endless(entry, format!("`{}` leads back to its `from`", others.join("`, then `")))),
    }
}

fn endless(entry: &schema::Rule, cause: String) -> super::Mistake {
    mistake(&entry.name, format!("rule `{}` would repeat without end: {cause}", entry.name))
}

/// Also gives the outermost operation of `from`.
fn parse(entry: &schema::Rule, place: String) -> Loaded<(RewriteRule, Op)> {
    let name = &entry.name;
    if name.is_empty() || !name.bytes().all(|byte| is_name_byte(byte) || byte == b'-') {
        return Err(mistake(name, format!("rule name `{name}` needs letters, digits, `-` and `_` only")));
    }
    let blame = |text: &str, cause: String| mistake(text, format!("rule `{name}`, in `{text}`: {cause}"));
    let mut parser = Parser::default();
    let from = parser.parse(&entry.from, Scope::From, None).map_err(|cause| blame(&entry.from, cause))?;
    let op = parser.formula.op(from).ok_or_else(|| blame(&entry.from, "`from` has to be an operation".to_owned()))?;
    let result = if op.result_type() == Type::Float { Type::Float } else { Type::Integer };
    let to = parser.parse(&entry.to, Scope::To, Some(result)).map_err(|cause| blame(&entry.to, cause))?;
    let mut condition =
        |text| parser.parse(text, Scope::When, Some(Type::Condition)).map_err(|cause| blame(text, cause));
    let when = entry.when.as_deref().map(&mut condition).transpose()?;

    let formula = parser.formula;
    if let Some(odd) = entry.bits.iter().flatten().find(|bits| !RewriteRule::WIDTHS.contains(bits)) {
        return Err(mistake("bits", format!("rule `{name}` has a width of {odd}; a rule has 16, 32 or 64")));
    }
    let is_exact =
        |node: &Node, bits| !matches!(*node, Node::Float(it) if float_bits(f64::from_bits(it), bits).is_none());
    let applies = |bits: &u16| {
        entry.bits.as_ref().is_none_or(|listed| listed.contains(bits))
            && formula.nodes().iter().all(|node| is_exact(node, *bits))
    };
    let widths = RewriteRule::WIDTHS.into_iter().filter(applies).sum();
    if widths == 0 {
        return Err(mistake(name, format!("rule `{name}` has no width at which its numbers are exact")));
    }
    let uses_demanded_bits = formula.has(Symbol::Demanded);
    let conjuncts = when.map_or(Vec::new(), |when| conjuncts(&formula, when));
    let is_constant =
        |variable| conjuncts.iter().any(|&part| formula[part] == Node::Apply(Op::IsConstant, [variable; 3]));
    let shape = Shape::of_pattern(&formula, from, is_constant);
    let symbol = |&part: &Term| if let Node::Symbol(symbol) = formula[part] { Some(symbol) } else { None };
    let required = conjuncts.iter().filter_map(symbol).collect();
    let conjuncts = conjuncts.iter().map(|&part| subterms(&formula, [part]).collect()).collect();
    Ok((
        RewriteRule {
            name: name.clone(),
            place,
            may_break_even: entry.break_even,
            is_quiet: entry.quiet,
            formula,
            from,
            shape,
            to,
            when,
            conjuncts,
            required,
            widths,
            uses_demanded_bits,
        },
        op,
    ))
}

/// The operands of the outermost `and`s.
fn conjuncts(formula: &Formula, condition: Term) -> Vec<Term> {
    match formula[condition] {
        Node::Apply(Op::And, [left, right, _]) => [conjuncts(formula, left), conjuncts(formula, right)].concat(),
        _ => vec![condition],
    }
}

/// Rewrites the rule's `to` as if every condition held, in search of something that the rule matches again.
/// Gives the names of the rules on the way there.
fn rules_that_lead_back<'t>(tables: &'t Tables, rule: &RewriteRule) -> Option<Vec<&'t str>> {
    // A rule for constants ends when they have been folded, which this search cannot see.
    let takes_part = |other: &RewriteRule| {
        other.widths & rule.widths != 0
            && !other.formula.nodes().iter().any(|node| matches!(node, Node::Apply(Op::IsConstant, _)))
    };
    let (mut subject, mut reached) = (rule.formula.clone(), vec![(rule.to, Vec::new())]);
    for next in (0..MAX_SEARCHED).take_while(|_| takes_part(rule)) {
        let (root, names) = reached.get(next)?.clone();
        for term in subterms(&subject, [root]) {
            let Some((op, _)) = subject.operation(term) else { continue };
            let others = tables.rules_by_op.get(op).iter().map(|&index| &tables.rules[usize::from(index)]);
            for other in others.filter(|other| takes_part(other)) {
                let results = rewrite(&mut subject, other, term);
                if other.name == rule.name && !results.is_empty() {
                    return Some(names);
                }
                for result in results.into_iter().flatten() {
                    let new = substitute(&mut subject, root, term, result);
                    if let Some(new) = new.filter(|&new| reached.iter().all(|known| known.0 != new)) {
                        reached.push((new, [&names[..], &[other.name.as_str()]].concat()));
                    }
                }
            }
        }
    }
    None
}

/// For each match, the result, if the subject has room for it.
fn rewrite(subject: &mut Formula, rule: &RewriteRule, term: Term) -> Vec<Option<Term>> {
    let mut results = Vec::new();
    matches(subject, &rule.formula, (rule.from, term), None, |subject, bindings| {
        results.push(instantiate(subject, &rule.formula, rule.to, bindings));
    });
    results
}
