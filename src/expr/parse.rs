//! Reads expressions such as `or(and(a, b), c)`, and checks their types.

use super::{Formula, Node, Op, Symbol, Term, Type};

/// The most words that one expression may have. This also bounds how deep anything recurses.
const MAX_WORDS: usize = 200;
/// The most nodes that the expressions of one meaning or rule may have together.
const MAX_NODES: usize = 48;

/// Where an expression stands, which decides the names that it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// With what `value` stands for, once that is defined.
    Meaning(Option<Term>),
    From,
    To,
    When,
}

/// Adds expressions that share their variables to one formula.
#[derive(Default)]
pub(crate) struct Parser {
    pub formula: Formula,
    variables: [Option<Type>; Formula::VARIABLES],
}

struct Lexer<'t> {
    rest: &'t str,
    scope: Scope,
    words: usize,
}

impl Parser {
    /// Without a `wanted` type, the outermost operation decides.
    pub fn parse(&mut self, text: &str, scope: Scope, wanted: Option<Type>) -> Result<Term, String> {
        let mut lexer = Lexer { rest: text, scope, words: 0 };
        let term = self.expression(&mut lexer, wanted)?;
        match lexer.rest.trim() {
            "" => Ok(term),
            extra => Err(format!("unexpected `{extra}`")),
        }
    }

    fn expression(&mut self, lexer: &mut Lexer, wanted: Option<Type>) -> Result<Term, String> {
        let word = lexer.word()?;
        let (node, actual) = if let Some(&op) = Op::ALL.iter().find(|op| op.name() == word) {
            self.call(op, lexer, wanted)?
        } else if lexer.rest.starts_with('(') {
            return Err(format!("unknown operation `{word}`"));
        } else {
            self.atom(word, lexer.scope, wanted)?
        };
        match wanted {
            Some(wanted) if wanted != actual && (wanted, actual) != (Type::Integer, Type::Condition) => {
                Err(format!("`{word}` is {}, where {} is needed", describe(actual), describe(wanted)))
            }
            _ => self.add(node),
        }
    }

    fn add(&mut self, node: Node) -> Result<Term, String> {
        let term = self.formula.add(node).filter(|term| term.index() < MAX_NODES);
        term.ok_or_else(|| format!("more than {MAX_NODES} distinct steps"))
    }

    fn call(&mut self, op: Op, lexer: &mut Lexer, wanted: Option<Type>) -> Result<(Node, Type), String> {
        if op.is_query() && lexer.scope != Scope::When {
            return Err(format!("`{}` may stand only in the `when` of a rule", op.name()));
        }
        let is_logic = wanted == Some(Type::Condition) && matches!(op, Op::And | Op::Or | Op::Xor | Op::Not);
        let operand_type = if is_logic { Type::Condition } else { op.operand_type() };
        let result_type = if is_logic { Type::Condition } else { op.result_type() };
        let mut operands = Vec::new();
        for index in 0..op.arity() {
            lexer.punctuation(if index == 0 { '(' } else { ',' }, op)?;
            operands.push(self.expression(lexer, Some(operand_type))?);
        }
        lexer.punctuation(')', op)?;
        // The opposite of a condition is a condition, which the complement of its bits is not.
        let op = if is_logic && op == Op::Not {
            operands.push(self.add(Node::Number(1))?);
            Op::Xor
        } else {
            op
        };
        Ok((Node::Apply(op, std::array::from_fn(|index| operands[index.min(operands.len() - 1)])), result_type))
    }

    fn atom(&mut self, word: &str, scope: Scope, wanted: Option<Type>) -> Result<(Node, Type), String> {
        if let Some(number) = number(word) {
            return Ok(number);
        }
        if let Some(&(_, symbol)) = Symbol::NAMES.iter().find(|entry| entry.0 == word) {
            let is_defined = match (symbol, scope) {
                (Symbol::Width, _) | (Symbol::Flag, Scope::Meaning(_)) => true,
                (Symbol::Flag, _) | (_, Scope::Meaning(_)) => false,
                (Symbol::Exec, _) => scope == Scope::From || self.formula.has(symbol),
                _ => scope == Scope::When,
            };
            let actual = if symbol.is_condition() { Type::Condition } else { Type::Integer };
            return if is_defined { Ok((Node::Symbol(symbol), actual)) } else { Err(undefined(word)) };
        }
        match (word.as_bytes(), scope) {
            (b"value", Scope::Meaning(Some(value))) => {
                Ok((self.formula[value], self.formula.op(value).map_or(Type::Integer, Op::result_type)))
            }
            (&[letter @ b'a'..=b'c'], Scope::Meaning(_)) | (&[letter @ b'a'..=b'h'], Scope::From) => {
                let first_type = if wanted == Some(Type::Float) { Type::Float } else { Type::Integer };
                let actual = *self.variables[usize::from(letter - b'a')].get_or_insert(first_type);
                Ok((Node::Variable(letter - b'a'), actual))
            }
            (&[letter @ b'a'..=b'h'], Scope::To | Scope::When) => match self.variables[usize::from(letter - b'a')] {
                Some(actual) => Ok((Node::Variable(letter - b'a'), actual)),
                None => Err(format!("`{word}` is not in the rule's `from`")),
            },
            _ => Err(undefined(word)),
        }
    }
}

impl<'t> Lexer<'t> {
    fn word(&mut self) -> Result<&'t str, String> {
        let (word, rest) = self.rest.split_at(self.rest.find(['(', ')', ',']).unwrap_or(self.rest.len()));
        self.rest = rest;
        self.words += 1;
        match word.trim() {
            _ if self.words > MAX_WORDS => Err(format!("more than {MAX_WORDS} steps")),
            "" => Err("an operand is missing".to_owned()),
            word => Ok(word),
        }
    }

    fn punctuation(&mut self, mark: char, op: Op) -> Result<(), String> {
        let rest = self.rest.trim_start().strip_prefix(mark);
        self.rest = rest.ok_or_else(|| format!("`{}` takes {} operands in parentheses", op.name(), op.arity()))?;
        Ok(())
    }
}

fn number(word: &str) -> Option<(Node, Type)> {
    if word.contains('.') {
        let value = word.parse::<f64>().ok().filter(|value| value.is_finite())?;
        return Some((Node::Float(value.to_bits()), Type::Float));
    }
    let value = match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()? as i64,
        None => word.parse().ok()?,
    };
    Some((Node::Number(value), Type::Integer))
}

fn undefined(word: &str) -> String {
    format!("`{word}` is not defined here")
}

fn describe(kind: Type) -> &'static str {
    match kind {
        Type::Integer => "an integer",
        Type::Float => "a float",
        Type::Condition => "a condition",
    }
}
