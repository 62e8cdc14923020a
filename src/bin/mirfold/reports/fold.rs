//! `--stats`, `--diff`, `--explain`, `--trace` and `--dot`, as text and as JSON.

use std::io::{self, Write};
use std::time::Duration;

use clap::Args;
use clap::builder::styling::{AnsiColor, Style};
use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};
use mirfold::internals::{Comparison, FunctionInternals};
use mirfold::{Function, Leftover, Report, Rewrite};
use serde_json::json;

use crate::io::files::Input;

#[derive(Args, Debug)]
#[command(next_help_heading = "Reports (these take the result's place on standard output, unless -o is given)")]
pub(crate) struct ReportOptions {
    /// Count the folds by rule, and the instructions before and after
    #[arg(long)]
    stats: bool,
    /// Show each function before and after
    #[arg(long)]
    pub diff: bool,
    /// Say why each constant or copy that stays was not folded, and why each rewrite that matches was refused
    #[arg(long)]
    pub explain: bool,
    /// Show each rewrite with its rules, before and after
    #[arg(long)]
    pub trace: bool,
    /// Draw each function's control-flow graph after the passes, for Graphviz
    #[arg(long)]
    pub dot: bool,
    /// Give the time that the passes took, without reading and writing
    #[arg(long)]
    time_passes: bool,
    /// Print the reports as one JSON object, which always has the counts
    #[arg(long)]
    json: bool,
}

impl ReportOptions {
    pub fn any(&self) -> bool {
        self.stats || self.diff || self.explain || self.trace || self.dot || self.time_passes || self.json
    }
}

#[derive(Default)]
pub(crate) struct Findings {
    pub report: Report,
    pub pass_time: Duration,
    /// Each with its function's name.
    pub comparisons: Vec<(String, Comparison)>,
    functions: usize,
    instructions_before: usize,
    instructions_after: usize,
    /// Each with its function's name.
    diffs: Vec<(String, String)>,
    graphs: Vec<(String, String)>,
    /// The function's name for each of the report's leftovers, and for each rewrite of its trace.
    leftover_functions: Vec<String>,
    trace_functions: Vec<String>,
}

impl Findings {
    pub fn add_report(&mut self, function: &Function, report: Report) {
        let name = || function.name().to_owned();
        self.leftover_functions.extend(report.leftovers().iter().map(|_| name()));
        self.trace_functions.extend(report.trace().iter().map(|_| name()));
        self.report.merge(report);
    }

    fn leftovers(&self) -> impl Iterator<Item = (&String, &Leftover)> {
        self.leftover_functions.iter().zip(self.report.leftovers())
    }

    fn trace(&self) -> impl Iterator<Item = (&String, &Rewrite)> {
        self.trace_functions.iter().zip(self.report.trace())
    }

    pub fn add_graph(&mut self, function: &Function) {
        self.graphs.push((function.name().to_owned(), function.dot()));
    }

    /// `before` is how many instructions the function had.
    pub fn count(&mut self, before: usize, after: &Function) {
        self.functions += 1;
        self.instructions_before += before;
        self.instructions_after += after.instruction_count();
    }

    pub fn add_diff(&mut self, before: &Function, after: &Function) {
        let old = before.body_text();
        let new = after.body_text();
        let lines = InternedInput::new(old.as_str(), new.as_str());
        let mut changes = Diff::compute(Algorithm::Myers, &lines);
        changes.postprocess_lines(&lines);
        let printer = BasicLineDiffPrinter(&lines.interner);
        let diff = changes.unified_diff(&printer, UnifiedDiffConfig::default(), &lines).to_string();
        if !diff.is_empty() {
            self.diffs.push((before.name().to_owned(), diff));
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.report.merge(other.report);
        self.pass_time += other.pass_time;
        self.comparisons.extend(other.comparisons);
        self.functions += other.functions;
        self.instructions_before += other.instructions_before;
        self.instructions_after += other.instructions_after;
        self.diffs.extend(other.diffs);
        self.leftover_functions.extend(other.leftover_functions);
        self.trace_functions.extend(other.trace_functions);
        self.graphs.extend(other.graphs);
    }
}

pub(crate) fn print(
    options: &ReportOptions,
    findings: &Findings,
    input: &Input,
    stream: &mut dyn Write,
) -> io::Result<()> {
    let mut out = io::BufWriter::new(stream);
    if options.json {
        writeln!(out, "{:#}", as_json(options, findings))?;
        return out.flush();
    }
    let bold = Style::new().bold();
    for (name, diff) in &findings.diffs {
        writeln!(out, "{bold}--- {name}\n+++ {name}{bold:#}")?;
        for line in diff.lines() {
            write_diff_line(&mut out, line)?;
        }
    }
    for ((function, Rewrite { rules, line, before, after, .. }), number) in findings.trace().zip(1..) {
        writeln!(out, "{bold}{}:{line}:{bold:#} rewrite {number} in {function}: {}", input.name, rules.join(", "))?;
        let lines = before.iter().map(|text| format!("- {text}")).chain(after.iter().map(|text| format!("+ {text}")));
        for line in lines {
            write_diff_line(&mut out, &line)?;
        }
    }
    for (_, graph) in findings.graphs.iter() {
        out.write_all(graph.as_bytes())?;
    }
    for leftover in findings.report.leftovers() {
        let [definition, user] = [leftover.definition_line(), leftover.use_line()].map(Option::unwrap_or_default);
        let register = leftover.register();
        let reason = leftover.reason();
        writeln!(out, "{bold}{}:{definition}:{bold:#} {register} stays for line {user}: {reason}", input.name)?;
    }
    if options.stats {
        let Findings { functions, instructions_before: before, instructions_after: after, .. } = findings;
        writeln!(out, "{functions:9}  functions\n{before:9}  instructions before\n{after:9}  instructions after")?;
        for (name, count) in findings.report.rules() {
            writeln!(out, "{count:9}  {name}")?;
        }
    }
    if options.time_passes {
        writeln!(out, "{:9.6}  seconds in passes, summed over threads", findings.pass_time.as_secs_f64())?;
    }
    out.flush()
}

fn write_diff_line(out: &mut impl Write, line: &str) -> io::Result<()> {
    let colours = [('-', AnsiColor::Red), ('+', AnsiColor::Green), ('@', AnsiColor::Cyan)];
    let style =
        colours.iter().find(|entry| line.starts_with(entry.0)).map_or(Style::new(), |entry| entry.1.on_default());
    writeln!(out, "{style}{line}{style:#}")
}

fn as_json(options: &ReportOptions, findings: &Findings) -> serde_json::Value {
    let rules: serde_json::Map<_, _> =
        findings.report.rules().map(|(name, count)| (name.to_owned(), count.into())).collect();
    let warnings =
        findings.report.warnings().iter().map(|warning| json!({"line": warning.line(), "message": warning.message()}));
    let mut object = json!({
        "functions": findings.functions,
        "instructions_before": findings.instructions_before,
        "instructions_after": findings.instructions_after,
        "rewrites": findings.report.rewrites(),
        "rules": rules,
        "warnings": warnings.collect::<Vec<_>>(),
    });
    if options.diff {
        object["diffs"] = findings.diffs.iter().map(|(name, diff)| json!({"function": name, "diff": diff})).collect();
    }
    if options.explain {
        let describe = |(name, leftover): (&String, &Leftover)| {
            json!({
                "function": name,
                "register": leftover.register(),
                "definition_line": leftover.definition_line(),
                "use_line": leftover.use_line(),
                "code": leftover.code(),
                "reason": leftover.reason(),
            })
        };
        object["leftovers"] = findings.leftovers().map(describe).collect();
    }
    if options.trace {
        let describe = |(name, Rewrite { rules, line, before, after, .. }): (&String, &Rewrite)| json!({"function": name, "line": line, "rules": rules, "before": before, "after": after});
        object["trace"] = findings.trace().map(describe).collect();
    }
    if options.dot {
        object["graphs"] = findings.graphs.iter().map(|(name, dot)| json!({"function": name, "dot": dot})).collect();
    }
    if options.time_passes {
        object["pass_seconds"] = findings.pass_time.as_secs_f64().into();
    }
    object
}
