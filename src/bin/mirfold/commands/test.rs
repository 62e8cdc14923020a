//! `mirfold test`: runs `.mir` files by their RUN and CHECK lines.

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::styling::AnsiColor;
use clap::error::ErrorKind;
use mirfold::internals::shortened;
use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};
use walkdir::WalkDir;

use super::{Arguments, Command};
use crate::Status;
use crate::filetest::{self, Access, Problem, Trust};
use crate::io::output::{Output, is_standard_output};
use crate::io::{Failure, Streams, files};

#[derive(Args, Debug)]
#[command(after_help = "Examples:\n  mirfold test mir-tests\n  mirfold test --update mir-tests/new.mir")]
pub(super) struct Options {
    /// Test files, and directories to search for .mir files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Rewrite the CHECK lines from the output first
    #[arg(long)]
    update: bool,
    /// Exit with status 1 if a test is unsupported, too
    #[arg(long)]
    strict: bool,
    /// Let RUN lines start other programs, and write to files other than %t
    #[arg(long)]
    trusted: bool,
}

struct Test {
    path: PathBuf,
    text: String,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    let mut tests = find(&options.paths)?;
    let trust = if options.trusted { Trust::Trusted } else { Trust::Confined };
    let refusals =
        if options.update { update(&mut tests, trust, streams)? } else { tests.iter().map(|_| None).collect() };
    let outcomes: Vec<_> = (tests.par_iter().zip(refusals))
        .map(|(test, refusal)| {
            refusal.map_or_else(|| guarded(|| filetest::run(&test.path, &test.text, &tool, trust)), Err)
        })
        .collect();
    for (test, outcome) in tests.iter().zip(&outcomes) {
        print(&test.path, outcome, streams.out)?;
    }
    let passed = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
    let unsupported = outcomes.iter().filter(|outcome| outcome.as_ref().is_err_and(|error| error.unsupported)).count();
    let failed = outcomes.len() - passed - unsupported;
    writeln!(streams.out, "\npassed: {passed}, failed: {failed}, unsupported: {unsupported}")?;
    let fine = failed == 0 && passed > 0 && !(options.strict && unsupported > 0);
    Ok(if fine { Status::Fine } else { Status::Finding })
}

fn find(paths: &[PathBuf]) -> Result<Vec<Test>, Failure> {
    let mut tests = Vec::new();
    for root in paths {
        let before = tests.len();
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| match (error.path(), error.io_error()) {
                (Some(path), Some(cause)) => Failure::new(format!("{}: {cause}", path.display())),
                _ => Failure::new(&error),
            })?;
            let is_mir = entry.path().extension().is_some_and(|extension| extension == "mir");
            if entry.file_type().is_file() && (is_mir || entry.depth() == 0) {
                tests.push(Test { text: files::read(entry.path())?.text.to_owned(), path: entry.into_path() });
            }
        }
        if tests.len() == before {
            return Err(Failure::new(format!("{}: there is no .mir file here", root.display())));
        }
    }
    Ok(tests)
}

/// Rewrites the tests whose CHECK lines change. Returns, for each test, why it could not be updated.
fn update(tests: &mut [Test], trust: Trust, streams: &mut Streams) -> Result<Vec<Option<Problem>>, Failure> {
    let texts: Vec<_> =
        tests.par_iter().map(|test| guarded(|| filetest::update(&test.path, &test.text, &tool, trust))).collect();
    for (test, text) in tests.iter_mut().zip(&texts) {
        if let Ok(text) = text
            && *text != test.text
        {
            // As a relative path, `-` would mean standard output.
            let mut output = Output::create(&Path::new(".").join(&test.path))?;
            output.write(text.as_bytes())?;
            output.finish(streams)?;
            test.text.clone_from(text);
            writeln!(streams.out, "UPDATED {}", test.path.display())?;
        }
    }
    Ok(texts.into_iter().map(Result::err).collect())
}

/// A crash fails the test that caused it, and lets the others run.
fn guarded<T>(work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Problem::failed("mirfold crashed")))
}

fn tool(program: &str, args: &[String], stdin: &[u8], access: &Access) -> Result<filetest::Output, Problem> {
    let args = match program {
        "mirfold" => args.to_vec(),
        "llc" => from_llc(args).map_err(Problem::unsupported)?,
        _ => return Err(Problem::unsupported(format!("the program `{program}`"))),
    };
    match super::parse(args.iter().map(OsString::from)) {
        Ok(arguments) => check_access(&arguments, access).map(|()| run_captured(arguments, stdin)),
        // A flag or a pass that mirfold lacks.
        Err(error) if matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::ValueValidation) => Err(
            Problem::unsupported(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ")),
        ),
        Err(error) => {
            Ok(filetest::Output { status: error.exit_code(), stdout: Vec::new(), stderr: error.to_string().into() })
        }
    }
}

/// Names what is harmless, so that a new command needs trust until it is listed.
fn check_access(arguments: &Arguments, access: &Access) -> Result<(), Problem> {
    match &arguments.command {
        None => match arguments.fold.output.as_deref() {
            Some(path) if !is_standard_output(path) => access.check_write(path),
            _ => Ok(()),
        },
        Some(Command::Check(_) | Command::Run(_) | Command::Completions { .. }) => Ok(()),
        Some(Command::Cc(_)) => {
            Err(Problem::unsupported("`mirfold cc`, whose compiler would take this process's place"))
        }
        Some(Command::Test(_)) => Err(Problem::unsupported("a test that runs tests")),
        Some(_) => access.require_trust("a command that can start other programs"),
    }
}

/// Runs a command within this process, and gives what it printed without colours.
fn run_captured(arguments: Arguments, mut input: &[u8]) -> filetest::Output {
    let mut out = anstream::StripStream::new(Vec::new());
    let mut err = anstream::StripStream::new(Vec::new());
    let status = super::run(arguments, &mut Streams { input: &mut input, out: &mut out, err: &mut err, raw_out: None });
    filetest::Output { status: status.into(), stdout: out.into_inner(), stderr: err.into_inner() }
}

/// mirfold stands in for llc only where that runs chosen passes for AMDGPU.
fn from_llc(args: &[String]) -> Result<Vec<String>, String> {
    let mut names_passes = false;
    let mut translated = args.to_vec();
    for (index, arg) in args.iter().enumerate().filter(|(_, arg)| arg.starts_with('-')) {
        let flag = arg.trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or((flag, args.get(index + 1).map_or("", String::as_str)));
        match name {
            "run-pass" => names_passes = true,
            "passes" => (names_passes, translated[index]) = (true, arg.replacen("passes", "run-pass", 1)),
            "mtriple" | "march" if !value.starts_with("amdg") => return Err(format!("llc for the target `{value}`")),
            _ => {}
        }
    }
    if names_passes { Ok(translated) } else { Err("llc without -run-pass".into()) }
}

fn print(path: &Path, outcome: &Result<(), Problem>, out: &mut dyn Write) -> io::Result<()> {
    let (verdict, colour) = match outcome {
        Ok(()) => ("PASS", AnsiColor::Green),
        Err(problem) if problem.unsupported => ("UNSUPPORTED", AnsiColor::Yellow),
        Err(_) => ("FAIL", AnsiColor::Red),
    };
    let style = colour.on_default().bold();
    write!(out, "{style}{verdict}{style:#} {}", path.display())?;
    let Err(problem) = outcome else { return writeln!(out) };
    let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
    writeln!(out, "{line}: {}", shortened(&problem.message).replace('\n', "\n    "))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::run_captured;

    const FUNCTION: &str =
        "---\nname: f\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 7\n    S_ENDPGM 0, implicit %0\n...\n";
    const RUN: &str = "llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none -o - %s";

    fn write(path: &Path, run: &str, check: &str) {
        fs::write(path, format!("# RUN: {run} | FileCheck %s\n# CHECK: {check}\n{FUNCTION}")).unwrap();
    }

    struct Captured {
        status: i32,
        out: String,
    }

    fn test(flags: &[&str], path: &Path) -> Captured {
        let arguments = [&["test"], flags, &[path.to_str().unwrap()]].concat();
        let output = run_captured(crate::commands::parse(arguments.into_iter().map(Into::into)).unwrap(), b"");
        Captured { status: output.status, out: String::from_utf8(output.stdout).unwrap() }
    }

    #[test]
    fn a_directory_is_reported_in_order_with_the_right_status() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path();
        assert_eq!([test(&[], root).status, test(&[], &root.join("missing.mir")).status], [2, 2]);
        fs::write(root.join("notes.txt"), "not a test").unwrap();
        write(&root.join("c.mir"), "llc -run-pass=greedy %s", "S_MOV_B32 7");
        assert_eq!(test(&[], root).status, 1);
        fs::create_dir(root.join("a b")).unwrap();
        write(&root.join("a b/a.mir"), RUN, "S_MOV_B32 7");
        assert_eq!([test(&[], root).status, test(&["--strict"], root).status], [0, 1]);
        write(&root.join("b.mir"), RUN, "S_MOV_B32 8");
        let Captured { status, out } = test(&[], root);
        let heads = out.lines().filter(|line| !line.starts_with(' ')).filter_map(|line| line.split(' ').next());
        assert_eq!((status, heads.collect()), (1, vec!["PASS", "FAIL", "UNSUPPORTED", "", "passed:"]));
        assert!(out.contains("b.mir:2: expected text was not found"), "{out}");
    }

    #[test]
    fn what_only_llvm_can_run_is_unsupported_even_under_not() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for run in ["opt %s", "llc %s", "llc -mtriple x86_64 -run-pass=none %s", "mirfold -O3 %s", "mirfold test %s"] {
            write(file.path(), &format!("not {run} 2>&1"), "{{.}}");
            assert!(test(&[], file.path()).out.starts_with("UNSUPPORTED"), "{run}");
        }
        write(file.path(), "llc -mcpu=gfx900 -passes=none -o - %s", "S_MOV_B32 7");
        assert_eq!(test(&[], file.path()).status, 0);
    }

    #[test]
    fn update_mends_a_test_once_and_leaves_a_broken_one_alone() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.mir");
        write(&path, RUN, "stale");
        assert!(test(&["--update"], &path).out.starts_with("UPDATED"));
        assert!(fs::read_to_string(&path).unwrap().contains("; CHECK-NEXT: S_ENDPGM 0, implicit [[S_MOV_B32_]]\n"));
        assert!(test(&["--update"], &path).out.starts_with("PASS"));

        write(&path, "mirfold -mcpu=unheard-of %s", "stale");
        let before = fs::read(&path).unwrap();
        assert_eq!(test(&["--update"], &path).status, 1);
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}
