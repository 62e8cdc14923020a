//! Allows or refuses each rewrite as the user asked, and keeps the record of those that were made.

use super::trace::{Side, Snapshots};
use super::{Report, Rule};
use crate::mir::{Function, Inst};
use crate::target::{Desc, Remedy, Target};

/// The means to see a pass work, and to bisect it.
#[doc = example!(
    "let mut options = mirfold::Options::default();"
    "options.max_rewrites = Some(1);"
    "assert_eq!(mirfold::Pass::FoldOperands.run_with(&mut function, &options)?.rewrites(), 1);"
)]
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Make no rewrite by the rules of these names.
    pub disabled_rules: Vec<String>,
    /// Stop after so many rewrites. Those without which the code would be illegal or wrong are made all the same.
    pub max_rewrites: Option<usize>,
    /// Fill [`Report::trace`].
    pub traces: bool,
    /// Fill [`Report::leftovers`].
    pub explains: bool,
    /// Take the registers of the input to fit their instructions, as a compiler's own verifier sees to. The fold then
    /// judges only the instructions with a constant source, and those that it changes.
    pub trusts_registers: bool,
}

#[derive(Default)]
pub(crate) struct Log {
    pub report: Report,
    pub explains: bool,
    pub trusts_registers: bool,
    disabled: Vec<Rule>,
    max_rewrites: Option<usize>,
    /// How often each rule has fired. Few do in one function.
    counts: Vec<(Rule, usize)>,
    /// While tracing, the instructions that have yet to be printed.
    snapshots: Option<Snapshots>,
}

impl Log {
    /// `disabled` are the rules that the options name.
    pub fn new(options: &Options, disabled: Vec<Rule>) -> Self {
        Self {
            explains: options.explains,
            trusts_registers: options.trusts_registers,
            disabled,
            max_rewrites: options.max_rewrites,
            snapshots: options.traces.then(Snapshots::default),
            ..Self::default()
        }
    }

    pub fn is_enabled(&self, rule: Rule) -> bool {
        !self.disabled.contains(&rule)
    }

    /// Whether a workaround with this remedy is enabled, and lists the opcode.
    #[inline]
    pub fn works_around(&self, target: &Target, remedy: Remedy, desc: Desc) -> bool {
        desc.workarounds.iter().any(|&number| {
            target.all_workarounds()[usize::from(number)].remedy == remedy && self.is_enabled(Rule::Workaround(number))
        })
    }

    pub fn has_disabled_rules(&self) -> bool {
        !self.disabled.is_empty()
    }

    pub fn is_at_limit(&self) -> bool {
        self.max_rewrites.is_some_and(|most| self.report.rewrites >= most)
    }

    pub fn allows(&self, rules: &[Rule]) -> bool {
        !self.is_at_limit() && rules.iter().all(|&rule| self.is_enabled(rule))
    }

    pub fn into_report(mut self, target: &Target) -> Report {
        for (rule, count) in self.counts {
            self.report.add(rule.name(target), count);
        }
        self.report
    }

    /// Counts a rewrite, whether or not it is allowed.
    pub(super) fn begin(&mut self, rules: &[Rule]) {
        self.report.rewrites += 1;
        for &rule in rules {
            match self.counts.iter_mut().find(|entry| entry.0 == rule) {
                Some((_, count)) => *count += 1,
                None => self.counts.push((rule, 1)),
            }
        }
        if let Some(snapshots) = &mut self.snapshots {
            snapshots.begin(rules);
        }
    }

    pub(super) fn note(&mut self, function: &Function, inst: Inst, side: Side) {
        if let Some(snapshots) = &mut self.snapshots {
            snapshots.take(function, inst, side);
        }
    }

    pub(super) fn print_trace(&mut self, function: &Function) {
        if let Some(snapshots) = &mut self.snapshots {
            self.report.trace.extend(std::mem::take(snapshots).print(function));
        }
    }
}
