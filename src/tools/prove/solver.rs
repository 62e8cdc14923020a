//! Hands a query to a solver process, and reads its answer.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use super::Query;
use crate::tools::cleanup;
use crate::tools::program::{Overdue, Program, read_back};

/// Any program that takes an SMT-LIB file as its argument.
pub struct Solver {
    pub program: PathBuf,
    /// For one query.
    pub time_limit: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    /// With the names and values of a counterexample.
    Refuted(Vec<(String, String)>),
    /// The solver ran out of time, or gave up.
    Undecided,
}

#[derive(Debug, thiserror::Error)]
pub enum SolverError {
    #[error("cannot start the solver: {0}")]
    Start(io::Error),
    #[error("the solver gave no verdict, but `{0}`")]
    NoVerdict(String),
    #[error("cannot exchange files with the solver: {0}")]
    Files(#[from] io::Error),
}

impl Solver {
    pub fn solve(&self, query: &Query) -> Result<Verdict, SolverError> {
        let mut script = cleanup::temporary(|| tempfile::Builder::new().suffix(".smt2").tempfile())?;
        script.write_all(query.text.as_bytes())?;
        let answer = tempfile::tempfile()?;
        let solver = Program { path: self.program.clone(), time_limit: self.time_limit };
        let mut command = solver.command();
        command.arg(script.path()).stdin(Stdio::null()).stdout(answer.try_clone()?).stderr(answer.try_clone()?);
        if solver.start(&mut command).map_err(SolverError::Start)?.wait(Overdue::Kill)?.is_none() {
            return Ok(Verdict::Undecided);
        }
        read_answer(&String::from_utf8_lossy(&read_back(answer, u64::MAX)?))
    }
}

/// After `unsat`, a solver complains that it has no values to give. A complaint before its verdict is about the script,
/// and so voids that.
fn read_answer(answer: &str) -> Result<Verdict, SolverError> {
    let (verdict, values) = answer.trim_start().split_once('\n').unwrap_or((answer, ""));
    match verdict.trim() {
        "unsat" => Ok(Verdict::Proved),
        "unknown" | "timeout" => Ok(Verdict::Undecided),
        "sat" => {
            let words: Vec<&str> =
                values.split(|c: char| c.is_whitespace() || "()".contains(c)).filter(|word| !word.is_empty()).collect();
            Ok(Verdict::Refuted(
                words.chunks_exact(2).map(|pair| (pair[0].to_owned(), as_hexadecimal(pair[1]))).collect(),
            ))
        }
        other => Err(SolverError::NoVerdict(other.to_owned())),
    }
}

fn as_hexadecimal(value: &str) -> String {
    let digits = |prefix, radix| u64::from_str_radix(value.strip_prefix(prefix)?, radix).ok();
    digits("#x", 16).or_else(|| digits("#b", 2)).map_or(value.to_owned(), |number| format!("{number:#x}"))
}
