//! Allows or refuses each rewrite as the user asked, and keeps the record of those that were made.

use super::trace::{Side, Snapshots};
use super::{Report, Rule};
use crate::mir::{Error, Function, Inst};
use crate::target::Target;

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
    /// Stop after so many rewrites. Those that make operands legal are made all the same.
    pub max_rewrites: Option<usize>,
    /// Fill [`Report::trace`].
    pub traces: bool,
    /// Fill [`Report::leftovers`].
    pub explains: bool,
}

impl Options {
    /// Refuses a disabled rule that the target lacks, as a pass would.
    #[doc = example!(
        "let mut options = mirfold::Options::default();"
        r#"options.disabled_rules.push("no-such-rule".into());"#
        "assert!(options.check(&target).is_err());"
    )]
    pub fn check(&self, target: &Target) -> Result<(), Error> {
        for name in &self.disabled_rules {
            Rule::check_disabled(target, name).map_err(Error::invalid_argument)?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Log {
    pub report: Report,
    pub explains: bool,
    disabled: Vec<Rule>,
    max_rewrites: Option<usize>,
    /// While tracing, the instructions that have yet to be printed.
    snapshots: Option<Snapshots>,
}

impl Log {
    pub fn new(target: &Target, options: &Options) -> Self {
        let is_disabled = |rule: &Rule| options.disabled_rules.iter().any(|name| name == rule.name(target));
        let any_disabled = !options.disabled_rules.is_empty();
        Self {
            report: Report::default(),
            explains: options.explains,
            disabled: Rule::all(target).take_while(|_| any_disabled).filter(is_disabled).collect(),
            max_rewrites: options.max_rewrites,
            snapshots: options.traces.then(Snapshots::default),
        }
    }

    pub fn is_enabled(&self, rule: Rule) -> bool {
        !self.disabled.contains(&rule)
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

    /// Counts a rewrite, whether or not it is allowed.
    pub fn begin(&mut self, target: &Target, rules: &[Rule]) {
        self.report.rewrites += 1;
        rules.iter().for_each(|&rule| self.report.count_one(target, rule));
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
