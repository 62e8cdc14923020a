//! Counts why functions were set aside.

use std::collections::BTreeMap;

use super::failure::stable_words;

/// Messages count as one reason if they differ only in names and numbers.
#[derive(Debug, Default)]
pub struct Reasons(BTreeMap<String, Reason>);

#[derive(Debug)]
pub struct Reason {
    pub count: u64,
    /// The first function that it was given for, and that message.
    pub example: String,
}

impl Reasons {
    pub fn add(&mut self, function: &str, message: &str) {
        let first = || Reason { count: 0, example: format!("{function}: {message}") };
        self.0.entry(stable_words(message)).or_insert_with(first).count += 1;
    }

    pub fn total(&self) -> u64 {
        self.0.values().map(|reason| reason.count).sum()
    }

    pub fn commonest_first(&self) -> Vec<&Reason> {
        let mut reasons: Vec<&Reason> = self.0.values().collect();
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.count));
        reasons
    }
}
