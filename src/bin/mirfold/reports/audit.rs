//! What an audit found, as text and as JSON.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use mirfold::internals::audit::{Audit, Excerpt, Invalid, Step};
use mirfold::internals::{Comparison, Verdict};
use serde_json::json;

use super::verdicts::Counts;
use crate::Status;
use crate::audit::culprit::Culprit;
use crate::audit::runs::Breakdown;
use crate::audit::source::{SourceLine, Sources};
use crate::names::plain_name;

/// The most characters of one side of an excerpt on a line.
const COLUMN_WIDTH: usize = 64;

pub(crate) struct Audited {
    pub function: String,
    /// Those that have changed it, from instruction selection on.
    pub passes: Vec<String>,
    pub audit: Audit,
}

#[derive(Default)]
pub(crate) struct Report {
    pub functions: Vec<Audited>,
    pub breakdown: Option<Breakdown>,
    pub sources: Sources,
}

impl Audited {
    fn first_different(&self) -> Option<&Step> {
        self.audit.steps.iter().find(|step| matches!(step.comparison.verdict, Verdict::Different(_)))
    }

    fn blame<'a>(&'a self, first_pass: &'a str, last_pass: &'a str, needs_verifier: bool) -> Culprit<'a> {
        let earlier = self.passes.iter().take_while(|pass| *pass != first_pass).count();
        Culprit {
            function: &self.function,
            first_pass,
            last_pass,
            earlier_passes: &self.passes[..earlier],
            needs_verifier,
        }
    }

    /// A wrong value comes before invalid code, which may be harmless.
    fn culprits(&self) -> impl Iterator<Item = Culprit<'_>> {
        let different = self
            .first_different()
            .map(|step| self.blame(step.first_pass.as_ref().unwrap_or(&step.pass), &step.pass, false));
        let invalid =
            self.audit.invalid.iter().map(|invalid| self.blame(&invalid.pass, &invalid.pass, invalid.fails_verifier));
        different.into_iter().chain(invalid)
    }
}

impl Report {
    fn counts(&self) -> Counts {
        Counts::of(self.functions.iter().flat_map(|function| &function.audit.steps).map(|step| &step.comparison))
    }

    fn invalid_count(&self) -> usize {
        self.functions.iter().map(|function| function.audit.invalid.len()).sum()
    }

    /// Whether nothing was compared, and nothing found.
    pub fn is_empty(&self) -> bool {
        self.status() == Status::Fine && self.counts().equal == 0
    }

    pub fn status(&self) -> Status {
        if self.breakdown.is_some() || self.invalid_count() > 0 { Status::Finding } else { self.counts().status() }
    }

    /// In the order in which they are worth reducing.
    pub fn culprits(&self) -> impl Iterator<Item = Culprit<'_>> {
        let broken = self.breakdown.as_ref().and_then(|breakdown| {
            let audited =
                self.functions.iter().find(|audited| Some(&audited.function) == breakdown.function.as_ref())?;
            breakdown.pass.as_ref().map(|pass| audited.blame(pass, pass, false))
        });
        self.functions.iter().flat_map(Audited::culprits).chain(broken)
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for audited in &self.functions {
            self.write_function(audited, out)?;
        }
        if let Some(breakdown) = &self.breakdown {
            writeln!(out, "{}", breakdown.message)?;
        }
        if self.functions.is_empty() {
            return Ok(());
        }
        let counts = self.counts();
        let functions = self.functions.len();
        let invalid = match self.invalid_count() {
            0 => String::new(),
            1 => "; 1 stage is invalid".to_owned(),
            count => format!("; {count} stages are invalid"),
        };
        writeln!(
            out,
            "{functions} function{}, {} pairs of stages: {counts}; reached {}% of the blocks{invalid}",
            if functions == 1 { "" } else { "s" },
            counts.equal + counts.different + counts.undecided,
            counts.percent_reached()
        )
    }

    fn write_function(&self, audited: &Audited, out: &mut dyn Write) -> io::Result<()> {
        let function = plain_name(&audited.function);
        let mut is_first = true;
        for step @ Step { pass, first_pass, comparison, excerpt } in &audited.audit.steps {
            let passes = step.passes();
            match &comparison.verdict {
                Verdict::Equal => {}
                Verdict::Undecided(reason) => writeln!(out, "{function}: {passes} is undecided: {reason}")?,
                Verdict::Different(difference) => {
                    let lead = if is_first { "is the first pass that changes" } else { "also changes" };
                    is_first = false;
                    writeln!(out, "{function}: {passes} {lead} what it does: {difference}")?;
                    if let Some(excerpt) = excerpt {
                        self.write_source(excerpt.location.as_deref(), out)?;
                        write_excerpt(excerpt, [first_pass.as_ref().unwrap_or(pass), pass], out)?;
                    }
                }
            }
        }
        if audited.audit.is_undone {
            writeln!(
                out,
                "{function}: note: no input shows the difference in the finished code, so a later pass may undo it"
            )?;
        }
        for Invalid { pass, reason, location, .. } in &audited.audit.invalid {
            writeln!(out, "{function}: {pass} leaves invalid code: {reason}")?;
            self.write_source(location.as_deref(), out)?;
        }
        Ok(())
    }

    fn source_lines(&self, location: Option<&str>) -> Vec<SourceLine> {
        location.map(|location| self.sources.lines(location)).unwrap_or_default()
    }

    /// The line itself and, if that was inlined, the line of the function that it has ended up in.
    fn write_source(&self, location: Option<&str>, out: &mut dyn Write) -> io::Result<()> {
        let lines = self.source_lines(location);
        if let Some(own) = lines.first() {
            writeln!(out, "{}", snippet(own, "the cause comes from here"))?;
        }
        if let [_, .., outermost] = &lines[..] {
            writeln!(out, "{}", snippet(outermost, "by way of this call"))?;
        }
        Ok(())
    }

    pub fn as_json(&self) -> serde_json::Value {
        let counts = self.counts();
        json!({
            "functions": self.functions.iter().map(|audited| self.function_as_json(audited)).collect::<Vec<_>>(),
            "equal": counts.equal,
            "different": counts.different,
            "undecided": counts.undecided,
            "invalid": self.invalid_count(),
            "llc_failure": self.breakdown.as_ref().map(|breakdown| &breakdown.message),
            "llc_failure_pass": self.breakdown.as_ref().map(|breakdown| &breakdown.pass),
        })
    }

    fn function_as_json(&self, audited: &Audited) -> serde_json::Value {
        let invalid = |Invalid { pass, reason, location, .. }: &Invalid| json!({ "pass": pass, "reason": reason, "source": self.source_lines(location.as_deref()) });
        json!({
            "function": audited.function,
            "name": plain_name(&audited.function),
            "first_different": audited.first_different().map(|step| &step.pass),
            "undone": audited.audit.is_undone,
            "stages": audited.audit.steps.iter().map(|step| self.step_as_json(step)).collect::<Vec<_>>(),
            "invalid": audited.audit.invalid.iter().map(invalid).collect::<Vec<_>>(),
        })
    }

    fn step_as_json(&self, Step { pass, first_pass, comparison, excerpt }: &Step) -> serde_json::Value {
        let Comparison { verdict, blocks, blocks_reached, notes } = comparison;
        let difference = if let Verdict::Different(difference) = verdict { Some(difference) } else { None };
        json!({
            "pass": pass,
            "first_pass": first_pass,
            "verdict": verdict.name(),
            "detail": verdict.detail(),
            "difference": difference,
            "source": self.source_lines(excerpt.as_ref().and_then(|excerpt| excerpt.location.as_deref())),
            "excerpt": excerpt.as_ref().map(|excerpt| &excerpt.rows),
            "notes": notes,
            "blocks": blocks,
            "blocks_reached": blocks_reached,
        })
    }
}

fn snippet(source: &SourceLine, label: &str) -> String {
    let SourceLine { file, line, column, text } = source;
    let Some(text) = text else { return format!("  --> {file}:{line}: {label}") };
    // The file may have changed since it was compiled.
    let known = column.checked_sub(1).filter(|&start| start < text.len() && text.is_char_boundary(start));
    let start = known.unwrap_or(text.len() - text.trim_start().len());
    let word = text[start..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len() - start);
    let snippet = Snippet::source(text).path(file).line_start(*line);
    let snippet = snippet.annotation(AnnotationKind::Primary.span(start..start + word).label(label));
    Renderer::styled().render(&[Group::with_level(Level::ERROR).element(snippet)])
}

fn write_excerpt(excerpt: &Excerpt, [first_pass, last_pass]: [&str; 2], out: &mut dyn Write) -> io::Result<()> {
    let heading = (' ', [format!("before {first_pass}"), format!("after {last_pass}")]);
    let rows = excerpt.rows.iter().map(|row| {
        (if row.is_marked { '>' } else { ' ' }, [&row.before, &row.after].map(|side| side.clone().unwrap_or_default()))
    });
    let rows: Vec<_> =
        [heading].into_iter().chain(rows).map(|(mark, sides)| (mark, sides.map(|side| wrapped(&side)))).collect();
    let width = rows.iter().flat_map(|row| &row.1[0]).map(|line| line.chars().count()).max().unwrap_or(0);
    writeln!(out)?;
    for (mark, sides) in &rows {
        for index in 0..sides[0].len().max(sides[1].len()) {
            let [left, right] = sides.each_ref().map(|side| side.get(index).map_or("", String::as_str));
            writeln!(out, "{}", format!("  {mark} {left:width$} | {mark} {right}").trim_end())?;
        }
    }
    writeln!(out)
}

/// Further lines are indented.
fn wrapped(text: &str) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    // A register mask can take thousands of characters.
    for word in
        text.split(' ').map(|word| word.get(..COLUMN_WIDTH).map_or(word.to_owned(), |start| format!("{start}...")))
    {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < COLUMN_WIDTH => *line += &format!(" {word}"),
            Some(_) => lines.push(format!("    {word}")),
            None => lines.push(word),
        }
    }
    lines
}
