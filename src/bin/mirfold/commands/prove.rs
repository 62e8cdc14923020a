//! `mirfold prove`: has a solver prove the rules, the twins and the transfer functions.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use mirfold::internals::prove::{self, Claim, Solver, SolverError, Verdict};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::args::TargetOptions;
use crate::Status;
use crate::io::{Failure, Streams};

pub(super) const EXAMPLES: &str = "\
Examples:
  mirfold prove
  mirfold prove --extend-target my-rules.yaml --rule mask-twice

Exit status: 0 all is proved, 1 something is refuted, 2 bad input or no solver, 3 the solver ran out of time.";

#[derive(Args, Debug)]
pub(super) struct Options {
    /// Prove only these rules, or these kinds of claim: rule, twin, commutes, known-bits, ranges, demanded-bits
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    rule: Vec<String>,
    /// A solver that takes an SMT-LIB file, such as z3, bitwuzla or cvc5
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    solver: PathBuf,
    /// How long the solver may take for one claim at one width
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = parse_seconds)]
    timeout: Duration,
    #[command(flatten)]
    target: TargetOptions,
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= 1e6);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "it needs a number above 0, up to a million".to_owned())
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    let mut claims = prove::claims(&options.target.target()?);
    let is_named = |claim: &Claim, name: &str| claim.kind == name || (claim.kind == "rule" && claim.name == name);
    if let Some(unknown) = options.rule.iter().find(|name| !claims.iter().any(|claim| is_named(claim, name))) {
        return Err(Failure::new(format!("--rule: the tables have no rule `{unknown}`")));
    }
    claims.retain(|claim| options.rule.is_empty() || options.rule.iter().any(|name| is_named(claim, name)));

    let solver = Solver { program: options.solver.clone(), time_limit: options.timeout };
    let solve = |claim: &Claim| claim.queries.par_iter().map(|query| solver.solve(query)).collect();
    let mut statuses = Vec::new();
    // A few at a time, so that the lines come in order and soon.
    for some in claims.chunks(rayon::current_num_threads()) {
        let verdicts: Result<Vec<Vec<Verdict>>, _> = some.par_iter().map(solve).collect();
        for (claim, verdicts) in some.iter().zip(verdicts.map_err(|error| failure(options, &error))?) {
            write!(streams.out, "[{:3}/{}] ", statuses.len() + 1, claims.len())?;
            statuses.push(print(claim, &verdicts, streams.out)?);
        }
        streams.out.flush()?;
    }
    let count = |wanted| statuses.iter().filter(|&&status| status == wanted).count();
    let [proved, refuted, undecided] = [Status::Fine, Status::Finding, Status::Undecided].map(count);
    writeln!(streams.out, "\nproved: {proved}, refuted: {refuted}, timed out: {undecided}")?;
    Ok(statuses.into_iter().max().unwrap_or(Status::Fine))
}

fn failure(options: &Options, error: &SolverError) -> Failure {
    let advice = match error {
        SolverError::Start(_) => {
            "; install z3 (`apt-get install z3`, or `pip install z3-solver`), or name another with --solver"
        }
        _ => "",
    };
    Failure::new(format!("{}: {error}{advice}", options.solver.display()))
}

fn print(claim: &Claim, verdicts: &[Verdict], out: &mut dyn Write) -> std::io::Result<Status> {
    let status_of = |verdict: &Verdict| match verdict {
        Verdict::Proved => (Status::Fine, "proved"),
        Verdict::Undecided => (Status::Undecided, "TIMEOUT"),
        Verdict::Refuted(_) => (Status::Finding, "REFUTED"),
    };
    let (status, word) = verdicts.iter().map(status_of).max().unwrap_or((Status::Fine, "proved"));
    let worst = || claim.queries.iter().zip(verdicts).filter(|(_, verdict)| status_of(verdict).0 == status);
    let mut widths: Vec<String> = worst().map(|(query, _)| query.bits.to_string()).collect();
    widths.dedup();
    let note = if claim.note.is_empty() { String::new() } else { format!(" ({})", claim.note) };
    writeln!(out, "{word:7} {} {} at {} bits{note}", claim.kind, claim.name, widths.join(", "))?;
    for (query, verdict) in worst() {
        if let Verdict::Refuted(values) = verdict {
            let values: Vec<String> = values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            writeln!(out, "          counterexample at {} bits: {}", query.bits, values.join(", "))?;
        }
    }
    Ok(status)
}
