//! Reduces the first finding of an audit.

use std::io;
use std::time::Duration;

use mirfold::internals::Program;
use mirfold::internals::fuzz::Peer;

use super::subject::Subject;
use crate::Status;
use crate::io::files::Input;
use crate::io::{Failure, Streams};
use crate::reduction::Reduction;
use crate::reports::audit::Report;

/// No later start gives a pass that needs the register allocator's state a function in SSA form.
const LAST_SSA_START: &str = "phi-node-elimination";
/// Of the passes before the guilty ones, so many are tried as the start.
const EARLIER_STARTS: usize = 2;
const MAX_CULPRITS: usize = 4;
const STEP_TIME_LIMIT: Duration = Duration::from_secs(20);

/// The passes that have gone wrong on a function. All are named as `-stop-after` takes them.
pub(crate) struct Culprit<'a> {
    pub function: &'a str,
    pub first_pass: &'a str,
    pub last_pass: &'a str,
    /// Those that have changed the function before, from instruction selection on.
    pub earlier_passes: &'a [String],
    pub needs_verifier: bool,
}

/// Writes a test of the first finding that shows again, and says whether there is one.
pub(crate) fn reduce_first(
    report: &Report,
    subject: &Subject,
    reduction: &Reduction,
    streams: &mut Streams,
) -> Result<bool, Failure> {
    for culprit in report.culprits().take(MAX_CULPRITS) {
        if culprit.reduce(subject, reduction, streams)? {
            return Ok(true);
        }
    }
    let reason = match report.status() {
        Status::Finding => "the finding does not show when llc starts from machine IR",
        _ => "nothing was found",
    };
    writeln!(streams.err, "no test is written: {reason}")?;
    Ok(false)
}

impl Culprit<'_> {
    /// A pass may go wrong only in its place in the pipeline, or only on what earlier ones have worked out. So ever
    /// longer parts of the pipeline are tried.
    fn reduce(&self, subject: &Subject, reduction: &Reduction, streams: &mut Streams) -> Result<bool, Failure> {
        for (start, pipeline) in self.pipelines() {
            let Ok(input) = stage_before(subject, start) else { continue };
            let mut peer = peer(subject, pipeline);
            peer.arguments.extend(self.needs_verifier.then(|| "-verify-machineinstrs".to_owned()));
            if peer.check_pipeline(&subject.target).is_err() {
                continue;
            }
            if reduction.run(peer, &input, &subject.tables, Some(self.function), streams)?.is_written {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Each with the pass that it starts at.
    fn pipelines(&self) -> Vec<(&str, Vec<String>)> {
        let mut pipelines = Vec::new();
        if self.first_pass == self.last_pass {
            let name = self.first_pass.split(',').next().unwrap_or_default();
            pipelines.push((self.first_pass, vec![format!("-run-pass={name}")]));
        }
        let after_selection = self.earlier_passes.get(1..).unwrap_or_default().iter().map(String::as_str);
        let mut starts = vec![self.first_pass];
        starts.extend(after_selection.clone().find(|pass| *pass == LAST_SSA_START));
        starts.extend(after_selection.clone().rev().take(EARLIER_STARTS).chain(after_selection.take(1)));
        for start in starts {
            let pipeline = vec![format!("-start-before={start}"), format!("-stop-after={}", self.last_pass)];
            if !pipelines.contains(&(start, pipeline.clone())) {
                pipelines.push((start, pipeline));
            }
        }
        pipelines
    }
}

/// The subject's llc, with the flags that choose the passes.
fn peer(subject: &Subject, pipeline: Vec<String>) -> Peer {
    let arguments = subject.options.iter().map(|option| option.to_string_lossy().into_owned()).collect();
    // The audit's limit is for a whole module. Each step that keeps a hang takes this long.
    let time_limit = subject.program.time_limit.min(STEP_TIME_LIMIT);
    Peer { program: Program { time_limit, ..subject.program.clone() }, pipeline, arguments }
}

/// The `.mir` file of all functions, as the pass gets them.
pub(crate) fn stage_before(subject: &Subject, pass: &str) -> Result<Input, Failure> {
    let bytes = subject.llc.run(&subject.ir, &[&format!("-stop-before={pass}")], &mut io::sink())?;
    Input::decode(format!("{} before {pass}", subject.file.display()), bytes)
}
