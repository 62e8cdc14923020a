//! Writes SMT-LIB. Arithmetic on its words adds terms to the script in place of computing.

use std::cell::RefCell;
use std::fmt;
use std::ops::{BitAnd, BitOr, BitXor, Not};

use hashbrown::HashMap;

use super::Query;
use crate::expr::{BitVectors, ones};

pub(super) struct Script {
    bits: u16,
    body: RefCell<Body>,
}

#[derive(Default)]
struct Body {
    text: String,
    /// The number of each term by its text. Equal terms are one, which spares the solver from showing that they are.
    terms: HashMap<String, u32>,
    /// The names whose values make up a counterexample.
    shown: Vec<String>,
    has_floats: bool,
}

/// A bit vector of the script's width.
#[derive(Clone, Copy)]
pub(super) struct Word<'s> {
    script: &'s Script,
    pub number: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Bool<'s> {
    script: &'s Script,
    number: u32,
}

impl Script {
    /// `counterexample` says when the claim fails.
    pub fn query(bits: u16, counterexample: impl for<'s> FnOnce(&'s Script) -> Bool<'s>) -> Query {
        let script = Self { bits, body: RefCell::default() };
        script.assume(counterexample(&script));
        let Body { text, shown, has_floats, .. } = script.body.into_inner();
        let logic = if has_floats { "QF_BVFP" } else { "QF_BV" };
        let shown = shown.join(" ");
        let head = format!("(set-option :produce-models true)\n(set-logic {logic})\n");
        Query { bits, text: format!("{head}{text}(check-sat)\n(get-value ({shown}))\n") }
    }

    pub fn assume(&self, fact: Bool) {
        self.line(format_args!("(assert {fact})"));
    }

    /// A word that may have any value. One name is one word.
    pub fn variable(&self, name: &str) -> Word<'_> {
        self.declare(name, &self.word_sort(), true);
        self.word(name.to_owned())
    }

    pub fn condition(&self, name: &str) -> Bool<'_> {
        self.declare(name, "Bool", true);
        self.boolean(name.to_owned())
    }

    /// Makes the word's value a part of any counterexample.
    pub fn show(&self, name: &str, word: Word) {
        self.assume(self.equal(self.variable(name), word));
    }

    pub fn word(&self, text: String) -> Word<'_> {
        Word { script: self, number: self.define(text, &self.word_sort()) }
    }

    pub fn boolean(&self, text: String) -> Bool<'_> {
        Bool { script: self, number: self.define(text, "Bool") }
    }

    /// The word as a float term.
    pub fn float(&self, word: impl fmt::Display) -> String {
        let (exponent, significand) = self.float_format();
        self.body.borrow_mut().has_floats = true;
        format!("((_ to_fp {exponent} {significand}) {word})")
    }

    /// The bits of a float term. SMT-LIB has one NaN, which gets the bits of the usual quiet one.
    pub fn float_bits(&self, term: &str) -> Word<'_> {
        let (exponent, significand) = self.float_format();
        let float = self.define(term.to_owned(), &format!("(_ FloatingPoint {exponent} {significand})"));
        let name = format!("bits{float}");
        if self.declare(&name, &self.word_sort(), false) {
            self.line(format_args!("(assert (= {} t{float}))", self.float(&name)));
        }
        let quiet_nan = self.number(ones(exponent + 1) << (significand - 2));
        self.word(format!("(ite (fp.isNaN t{float}) {quiet_nan} {name})"))
    }

    /// The bits of the exponent, and those of the significand with its hidden one.
    pub fn float_format(&self) -> (u16, u16) {
        match self.bits {
            16 => (5, 11),
            32 => (8, 24),
            _ => (11, 53),
        }
    }

    fn word_sort(&self) -> String {
        format!("(_ BitVec {})", self.bits)
    }

    /// Returns whether the name is new.
    fn declare(&self, name: &str, sort: &str, is_shown: bool) -> bool {
        let is_new = self.body.borrow_mut().terms.insert(format!("declare {name}"), u32::MAX).is_none();
        if is_new {
            self.line(format_args!("(declare-const {name} {sort})"));
            self.body.borrow_mut().shown.extend(is_shown.then(|| name.to_owned()));
        }
        is_new
    }

    fn define(&self, text: String, sort: &str) -> u32 {
        let body = &mut *self.body.borrow_mut();
        let number = body.terms.len() as u32;
        *body.terms.entry(text).or_insert_with_key(|text| {
            body.text += &format!("(define-fun t{number} () {sort} {text})\n");
            number
        })
    }

    fn line(&self, line: fmt::Arguments) {
        self.body.borrow_mut().text += &format!("{line}\n");
    }
}

impl<'s> BitVectors for &'s Script {
    type Word = Word<'s>;
    type Bool = Bool<'s>;

    fn bits(&self) -> u16 {
        self.bits
    }

    fn number(&self, value: u64) -> Word<'s> {
        self.word(format!("(_ bv{} {})", value & ones(self.bits), self.bits))
    }

    fn add(&self, a: Word, b: Word) -> Word<'s> {
        self.word(format!("(bvadd {a} {b})"))
    }

    fn sub(&self, a: Word, b: Word) -> Word<'s> {
        self.word(format!("(bvsub {a} {b})"))
    }

    fn mul(&self, a: Word, b: Word) -> Word<'s> {
        self.word(format!("(bvmul {a} {b})"))
    }

    fn mul_high(&self, a: Word, b: Word) -> Word<'s> {
        let bits = self.bits;
        let wide = |word| format!("((_ zero_extend {}) {word})", self.bits);
        self.word(format!(
            "((_ extract {} {bits}) (bvmul {} {}))",
            2 * bits - 1,
            wide(a.to_string()),
            wide(b.to_string())
        ))
    }

    fn shl(&self, a: Word, count: Word) -> Word<'s> {
        self.word(format!("(bvshl {a} {count})"))
    }

    fn lshr(&self, a: Word, count: Word) -> Word<'s> {
        self.word(format!("(bvlshr {a} {count})"))
    }

    fn ashr(&self, a: Word, count: Word) -> Word<'s> {
        self.word(format!("(bvashr {a} {count})"))
    }

    fn reverse(&self, a: Word) -> Word<'s> {
        self.word((1..self.bits).fold(a.bit(0), |high, index| format!("(concat {high} {})", a.bit(index))))
    }

    fn popcount(&self, a: Word) -> Word<'s> {
        // Seven bits hold any count, and a narrow sum is far easier for the solver.
        let count = |index| format!("((_ zero_extend 6) {})", a.bit(index));
        let sum = (1..self.bits).fold(count(0), |sum, index| format!("(bvadd {sum} {})", count(index)));
        self.word(format!("((_ zero_extend {}) {sum})", self.bits - 7))
    }

    fn leading_zeros(&self, a: Word) -> Word<'s> {
        let number = |value| format!("(_ bv{value} {})", self.bits);
        let with_bit =
            |lower, index| format!("(ite (= {} #b1) {} {lower})", a.bit(index), number(self.bits - 1 - index));
        self.word((0..self.bits).fold(number(self.bits), with_bit))
    }

    fn equal(&self, a: Word, b: Word) -> Bool<'s> {
        self.boolean(format!("(= {a} {b})"))
    }

    fn less(&self, a: Word, b: Word) -> Bool<'s> {
        self.boolean(format!("(bvult {a} {b})"))
    }

    fn select(&self, condition: Bool, then: Word, otherwise: Word) -> Word<'s> {
        self.word(format!("(ite {condition} {then} {otherwise})"))
    }
}

impl Word<'_> {
    fn bit(self, index: u16) -> String {
        format!("((_ extract {index} {index}) {self})")
    }
}

macro_rules! operators {
    ($($sort:ident $make:ident $operator:ident $method:ident $name:literal;)*) => {$(
        impl $operator for $sort<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.script.$make(format!("({} {self} {other})", $name))
            }
        }
    )*};
}

operators! {
    Word word BitAnd bitand "bvand";
    Word word BitOr bitor "bvor";
    Word word BitXor bitxor "bvxor";
    Bool boolean BitAnd bitand "and";
    Bool boolean BitOr bitor "or";
}

impl Not for Bool<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.script.boolean(format!("(not {self})"))
    }
}

impl fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.number)
    }
}

impl fmt::Display for Bool<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.number)
    }
}
