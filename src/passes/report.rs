//! What a pass did, and what it left.

use super::Rule;
use crate::mir::Error;

/// What one or more runs of a pass did.
#[derive(Clone, Debug)]
pub struct Report {
    counts: [usize; Rule::ALL.len()],
    pub(super) warnings: Vec<Error>,
}

impl Default for Report {
    fn default() -> Self {
        Self { counts: [0; Rule::ALL.len()], warnings: Vec::new() }
    }
}

impl Report {
    /// The name of each rule that fired, and how often it did.
    pub fn rules(&self) -> impl Iterator<Item = (&'static str, usize)> {
        Rule::ALL.iter().map(|&rule| (rule.name(), self.count(rule))).filter(|entry| entry.1 > 0)
    }

    /// The instructions that were illegal in the input, and so were left alone.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Adds another report to this one.
    pub fn merge(&mut self, other: Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(own, more)| *own += more);
        self.warnings.extend(other.warnings);
    }

    pub(crate) fn count(&self, rule: Rule) -> usize {
        self.counts[rule as usize]
    }

    #[inline]
    pub(super) fn fired(&mut self, rule: Rule) {
        self.counts[rule as usize] += 1;
    }
}

/// A use of a constant or a copy that stays in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leftover {
    pub(super) register: String,
    pub(super) definition_line: u32,
    pub(super) use_line: u32,
    pub(super) code: &'static str,
    pub(super) reason: String,
}

impl Leftover {
    /// The register that holds the constant or the copy, as the input spelt it.
    pub fn register(&self) -> &str {
        &self.register
    }

    /// The line of the input that defines the register.
    pub fn definition_line(&self) -> Option<usize> {
        (self.definition_line > 0).then_some(self.definition_line as usize)
    }

    /// The line of the input that still reads it.
    pub fn use_line(&self) -> Option<usize> {
        (self.use_line > 0).then_some(self.use_line as usize)
    }

    /// The kind of reason, such as `constant-bus`, for programs.
    pub fn code(&self) -> &str {
        self.code
    }

    /// The reason, such as "the constant bus is taken by %4", for people.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}
