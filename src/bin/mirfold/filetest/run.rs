//! Runs the RUN lines of a test.

use std::fs;
use std::path::Path;

use mirfold::internals::cleanup::{self, Guarded};

use super::access::{Access, NULL_DEVICE, Trust, read};
use super::filecheck::{self, CheckError, Options};
use super::pipeline::{self, Command, Paths, Sink};
use super::script::{self, RunLine};

/// What a program left behind.
#[derive(Debug, Default)]
pub(crate) struct Output {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Runs a program, given its name, arguments and standard input.
pub(crate) type Tool<'a> = &'a dyn Fn(&str, &[String], &[u8], &Access) -> Result<Output, Problem>;

/// Why a test did not pass.
#[derive(Debug)]
pub(crate) struct Problem {
    /// The test needs something that is missing here, so there is no verdict.
    pub unsupported: bool,
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    pub fn failed(message: impl Into<String>) -> Self {
        Self { unsupported: false, line: None, message: message.into() }
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self { unsupported: true, ..Self::failed(message) }
    }

    pub(super) fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    fn in_run_line(mut self, run: &RunLine) -> Self {
        if !self.unsupported {
            self.message += &format!("\nin the RUN line at line {}: {}", run.line, run.text);
        }
        self.at(run.line)
    }
}

impl From<CheckError> for Problem {
    fn from(error: CheckError) -> Self {
        Self { unsupported: error.is_unsupported(), line: error.line(), message: error.to_string() }
    }
}

/// A use of FileCheck with the test itself as the check file.
pub(super) struct Check {
    pub line: usize,
    pub options: Options,
    pub input: Vec<u8>,
    /// The input is a plain result: the RUN line has no `not` and no `2>&1`.
    pub plain: bool,
}

/// Runs the test `text`, which is the content of `path`. A failure outranks an unsupported line.
pub(crate) fn run(path: &Path, text: &str, tool: Tool, trust: Trust) -> Result<(), Problem> {
    Runner::new(path, text, tool, trust, None)?.run()
}

/// Runs a test without judging it by its own CHECK lines, and returns what they would have been matched against.
pub(super) fn record(path: &Path, text: &str, tool: Tool, trust: Trust) -> Result<Vec<Check>, Problem> {
    let mut runner = Runner::new(path, text, tool, trust, Some(Vec::new()))?;
    runner.run()?;
    Ok(runner.recorded.unwrap_or_default())
}

struct Runner<'a> {
    text: &'a str,
    tool: Tool<'a>,
    paths: Paths,
    recorded: Option<Vec<Check>>,
    access: Access,
    _scratch: Guarded<tempfile::TempDir>,
}

impl<'a> Runner<'a> {
    fn new(
        path: &Path,
        text: &'a str,
        tool: Tool<'a>,
        trust: Trust,
        recorded: Option<Vec<Check>>,
    ) -> Result<Self, Problem> {
        let io_failure = |error| Problem::failed(format!("cannot prepare the test: {error}"));
        let scratch = cleanup::temporary(tempfile::tempdir).map_err(io_failure)?;
        let path = std::path::absolute(path).map_err(io_failure)?;
        let name =
            |path: &Path| path.to_str().map(String::from).ok_or(Problem::unsupported("a path that is not UTF-8"));
        let paths = Paths {
            test: name(&path)?,
            directory: name(path.parent().unwrap_or(&path))?,
            temporary: name(&scratch.path().join("tmp"))?,
        };
        let access = Access { trust, scratch: scratch.path().to_owned() };
        Ok(Self { text, tool, paths, recorded, access, _scratch: scratch })
    }

    fn run(&mut self) -> Result<(), Problem> {
        let mut first_unsupported = None;
        let mut temporaries_incomplete = false;
        for run in script::run_lines(self.text)? {
            let uses_temporaries = run.text.contains("%t");
            if uses_temporaries && temporaries_incomplete {
                continue;
            }
            match self.run_line(&run).map_err(|problem| problem.in_run_line(&run)) {
                Ok(()) => {}
                Err(problem) if problem.unsupported => {
                    temporaries_incomplete |= uses_temporaries;
                    first_unsupported.get_or_insert(problem);
                }
                Err(problem) => return Err(problem),
            }
        }
        first_unsupported.map_or(Ok(()), Err)
    }

    fn run_line(&mut self, run: &RunLine) -> Result<(), Problem> {
        let commands = pipeline::parse(&run.text, &self.paths)?;
        let plain = commands.iter().all(|command| command.negations == 0 && command.stderr != Sink::Pipe);
        let mut piped = Vec::new();
        for command in &commands {
            let stdin = command.stdin.as_deref().map_or(Ok(piped), read)?;
            let output = match command.program.as_str() {
                "FileCheck" => self.file_check(command, stdin, run.line, plain)?,
                "cat" => cat(&command.args, stdin)?,
                program => (self.tool)(program, &command.args, &stdin, &self.access)?,
            };
            judge(command, &output)?;
            piped = deliver(command, output, &self.access)?;
        }
        Ok(())
    }

    fn file_check(&mut self, command: &Command, stdin: Vec<u8>, line: usize, plain: bool) -> Result<Output, Problem> {
        let options = Options::parse(&command.args)?;
        let file = options.check_file.clone().ok_or(Problem::failed("FileCheck needs a check file, such as %s"))?;
        let input = options.input_file.as_deref().filter(|file| *file != "-").map_or(Ok(stdin), read)?;
        let expects_failure = command.negations % 2 == 1;
        let own_checks = file == self.paths.test;
        let verdict = match &mut self.recorded {
            Some(recorded) if own_checks && !expects_failure => {
                recorded.push(Check { line, options, input, plain });
                Ok(())
            }
            _ if own_checks => filecheck::check(self.text, &input, &options),
            _ => filecheck::check(&String::from_utf8_lossy(&read(&file)?), &input, &options),
        };
        match verdict {
            Ok(()) => Ok(Output::default()),
            Err(error) if expects_failure && !error.is_unsupported() => {
                Ok(Output { status: 1, stderr: format!("{error}\n").into(), ..Output::default() })
            }
            Err(error) if own_checks => Err(error.into()),
            Err(error) => {
                let place = error.line().map_or(file.clone(), |line| format!("{file}:{line}"));
                Err(Problem { line: None, message: format!("{place}: {error}"), ..error.into() })
            }
        }
    }
}

fn cat(files: &[String], stdin: Vec<u8>) -> Result<Output, Problem> {
    if let Some(flag) = files.iter().find(|file| file.starts_with('-')) {
        return Err(Problem::unsupported(format!("cat's option {flag}")));
    }
    let contents = files.iter().map(|file| read(file)).collect::<Result<Vec<_>, _>>()?;
    Ok(Output { stdout: if files.is_empty() { stdin } else { contents.concat() }, ..Output::default() })
}

/// Every command of a pipeline must succeed, or fail if `not` says so.
fn judge(command: &Command, output: &Output) -> Result<(), Problem> {
    let program = &command.program;
    match (output.status, command.negations % 2) {
        (0, 1) => Err(Problem::failed(format!("{program} succeeded, but `not` expects it to fail"))),
        (0, _) | (_, 1) => Ok(()),
        (status, _) => {
            let message = format!("{program} exited with status {status}\n{}", String::from_utf8_lossy(&output.stderr));
            Err(Problem::failed(message.trim_end()))
        }
    }
}

/// Writes the redirected streams, and returns what goes down the pipe. Of merged streams, messages come first.
fn deliver(command: &Command, output: Output, access: &Access) -> Result<Vec<u8>, Problem> {
    let streams = if command.stderr == command.stdout {
        vec![(&command.stdout, [output.stderr, output.stdout].concat())]
    } else {
        vec![(&command.stderr, output.stderr), (&command.stdout, output.stdout)]
    };
    let mut piped = Vec::new();
    for (sink, bytes) in streams {
        match sink {
            Sink::Pipe => piped = bytes,
            Sink::File(file) if file != NULL_DEVICE => {
                access.check_write(Path::new(file))?;
                fs::write(file, bytes).map_err(|error| Problem::failed(format!("cannot write {file}: {error}")))?;
            }
            Sink::File(_) | Sink::Log => {}
        }
    }
    Ok(piped)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::{Access, Output, Problem, Trust};

    fn tool(name: &str, args: &[String], stdin: &[u8], _: &Access) -> Result<Output, Problem> {
        match name {
            "echo" => Ok(Output { status: 0, stdout: args.join(" ").into(), stderr: b"noise\n".into() }),
            "upper" => Ok(Output { stdout: stdin.to_ascii_uppercase(), ..Output::default() }),
            "false" => Ok(Output { status: 2, stdout: Vec::new(), stderr: b"broken\n".into() }),
            _ => Err(Problem::unsupported(name)),
        }
    }

    fn run(text: &str) -> Result<(), Problem> {
        super::run(Path::new("test.mir"), text, &tool, Trust::Confined)
    }

    #[test]
    fn streams_go_where_they_are_sent() {
        run("RUN: echo a | upper | FileCheck %s --implicit-check-not=NOISE\nCHECK: A").unwrap();
        run("RUN: echo a 2>&1 | FileCheck %s\nCHECK: noise\nCHECK-NEXT: a").unwrap();
        run("RUN: echo a 2>&1 >/dev/null | FileCheck %s\nCHECK: noise\nCHECK-NOT: a").unwrap();
        run("RUN: echo a >%t 2>%t.e\nRUN: cat %t.e %t | FileCheck %s\nCHECK: noise\nCHECK-NEXT: a").unwrap();
        run("RUN: echo a >%t\nRUN: FileCheck %s <%t\nRUN: FileCheck %s --input-file %t\nCHECK: a").unwrap();
    }

    #[test]
    fn any_failing_command_fails_the_line_unless_negated() {
        let problem = run("\nRUN: false 2>&1 | FileCheck %s\nCHECK: broken").unwrap_err();
        assert_eq!((problem.unsupported, problem.line), (false, Some(2)));
        assert!(problem.message.starts_with("false exited with status 2\nbroken\n"), "{}", problem.message);
        run("RUN: not false 2>&1 | FileCheck %s\nCHECK: broken").unwrap();
        run("RUN: not echo").unwrap_err();
        run("RUN: echo a | not FileCheck %s\nCHECK: b").unwrap();
        run("RUN: echo a | not FileCheck %s\nCHECK: a").unwrap_err();
    }

    #[test]
    fn unsupported_is_never_a_pass_and_hides_no_failure() {
        assert!(run("RUN: not opt").unwrap_err().unsupported);
        assert!(run("RUN: echo a | not FileCheck %s\nCHECK: [[#N]]").unwrap_err().unsupported);
        assert!(run("RUN: opt\nRUN: echo").unwrap_err().unsupported);
        assert!(run("RUN: opt > %t\nRUN: cat %t").unwrap_err().unsupported);
        let problem = run("RUN: opt\nRUN: echo a | FileCheck %s\nCHECK: b").unwrap_err();
        assert_eq!((problem.unsupported, problem.line), (false, Some(3)));
    }
}
