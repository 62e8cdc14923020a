//! Audits a compilation.
//!
//! `subject.rs` makes LLVM IR of the user's file, `runs.rs` has llc compile that as far as it can, `source.rs` finds the
//! lines that instructions come from, and `culprit.rs` makes a test of the first finding.

pub(crate) mod culprit;
pub(crate) mod runs;
pub(crate) mod source;
pub(crate) mod subject;

use std::path::Path;
use std::time::Duration;

use hashbrown::HashMap;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mirfold::internals::audit::{Audit, Compilation, History, Lines, compare_stages, read_stages, undecided};
use mirfold::internals::fuzz::{Extent, Module};
use mirfold::internals::{CompareOptions, FileInternals, Finished};
use rayon::prelude::*;

use crate::io::output::write_file;
use crate::io::{Failure, Streams, files};
use crate::reports::audit::{Audited, Report};
use runs::Runs;
use source::Sources;
use subject::Subject;

/// How much of a function's name goes into that of a file.
const NAME_CHARACTERS: usize = 80;

struct Auditor<'a> {
    compilation: &'a Compilation,
    options: &'a CompareOptions,
    /// Where the stages are kept, and the IR that they need.
    keeping: Option<(&'a Path, Module<'a>)>,
    progress: &'a ProgressBar,
}

pub(crate) fn audit(
    subject: &Subject,
    options: &CompareOptions,
    save_temps: Option<&Path>,
    streams: &mut Streams,
) -> Result<Report, Failure> {
    let progress = ProgressBar::new_spinner().with_style(style("{elapsed} {spinner} llc is compiling"));
    let progress = progress.with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(200));
    let Runs { compilation, mut rejected, breakdown } = Runs::of(subject)?;
    let mut report = Report { breakdown, ..Report::default() };
    let Some(compilation) = compilation else { return Ok(report) };
    progress.suspend(|| streams.err.write_all(compilation.messages.as_bytes()))?;

    let input = files::Input { name: "llc's output".to_owned(), ..files::read(&compilation.finished)? };
    let file = input.parse()?;
    let finished = (0..file.function_count()).map(|index| file.finished(index, &subject.target));
    let finished = finished.collect::<Result<Vec<_>, _>>().map_err(|error| Failure::at(&input, &error))?;
    let by_name: HashMap<&str, &Finished> =
        finished.iter().map(|finished| (finished.function.name(), finished)).collect();
    let mut module = String::new();
    file.write_module(&mut module);
    report.sources = Sources::new(&module, &subject.file);

    let is_wanted = |history: &&History| !history.dumps.is_empty() && subject.includes(&history.function);
    let histories: Vec<&History> = compilation.histories.iter().filter(is_wanted).collect();
    progress.set_length(histories.iter().map(|history| history.dumps.len() as u64 - 1).sum());
    progress.set_style(style("{elapsed} {wide_bar} {human_pos}/{human_len} stages"));
    let keeping = save_temps.map(|directory| (directory, Module::new(&module)));
    let auditor = Auditor { compilation: &compilation, options, keeping, progress: &progress };
    let audit = |(number, history): (usize, &&History)| {
        auditor.function(number, history, by_name.get(&*history.function).copied())
    };
    report.functions = histories.par_iter().with_max_len(1).enumerate().map(audit).collect::<Result<_, _>>()?;
    for audited in &mut report.functions {
        if let Some((_, invalid)) = rejected.take_if(|(function, _)| *function == audited.function) {
            audited.audit.invalid.retain(|other| other.pass != invalid.pass);
            audited.audit.invalid.insert(0, invalid);
        }
    }
    if report.functions.is_empty() && report.breakdown.is_none() {
        return Err(Failure::new(format!("{}: llc compiles no function", subject.file.display())));
    }
    if report.is_empty() {
        return Err(Failure::new(format!(
            "{}: no pass changes a function, so nothing was compared",
            subject.file.display()
        )));
    }
    Ok(report)
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

impl Auditor<'_> {
    fn function(&self, number: usize, history: &History, finished: Option<&Finished>) -> Result<Audited, Failure> {
        let audit = match finished {
            Some(finished) => self.compare(number, history, finished)?,
            None => Audit {
                steps: vec![undecided("every pass", "llc's output lacks the function".to_owned())],
                invalid: Vec::new(),
                is_undone: false,
            },
        };
        let passes = history.dumps.iter().map(|dump| dump.pass.clone()).collect();
        Ok(Audited { function: history.function.clone(), passes, audit })
    }

    fn compare(&self, number: usize, history: &History, finished: &Finished) -> Result<Audit, Failure> {
        let stages = read_stages(self.compilation, history, finished);
        let mut stages = stages.map_err(|error| Failure::new(format!("llc's messages: {error}")))?;
        if let Some((directory, module)) = &self.keeping {
            let function = file_name(&format!("{number}-{}", history.function));
            for (index, (dump, stage)) in history.dumps.iter().zip(&mut stages).enumerate() {
                let stubs = module.for_function(&history.function, &stage.document, Extent::Stubs);
                stage.document.insert_str(0, &stubs);
                let name = format!("{function}.{index:02}-{}.mir", file_name(&dump.pass));
                write_file(&directory.join(name), &stage.document)?;
            }
        }
        let lines = if self.keeping.is_some() { Lines::Shown } else { Lines::Hidden };
        Ok(compare_stages(history, stages, finished.function.target(), self.options, lines, || self.progress.inc(1)))
    }
}

fn file_name(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-,".contains(c);
    text.chars().take(NAME_CHARACTERS).map(|c| if is_plain(c) { c } else { '_' }).collect()
}
