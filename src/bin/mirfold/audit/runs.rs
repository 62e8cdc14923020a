//! Has llc compile with its verifier on. Where that stops it, it runs again without, and where it crashes or hangs, it
//! runs again up to the last pass that changed the function.

use mirfold::internals::audit::{Compilation, Dumps, Invalid, LAST_PASS, VERIFIER};

use super::subject::Subject;
use crate::io::Failure;
use crate::io::diagnostics::failure_at;
use crate::llc::last_lines;

/// Another function may stop llc at a still earlier pass.
const MAX_RUNS: usize = 5;

pub(crate) struct Runs {
    /// `None` if llc does not get through instruction selection.
    pub compilation: Option<Compilation>,
    /// The first function that the verifier has rejected.
    pub rejected: Option<(String, Invalid)>,
    pub breakdown: Option<Breakdown>,
}

/// A crash or a hang of llc.
pub(crate) struct Breakdown {
    pub message: String,
    pub function: Option<String>,
    /// As `-stop-after` takes it.
    pub pass: Option<String>,
}

impl Runs {
    pub fn of(subject: &Subject) -> Result<Self, Failure> {
        let mut runs = Self { compilation: None, rejected: None, breakdown: None };
        let mut stop = LAST_PASS.to_owned();
        for run in 0..MAX_RUNS {
            let compilation = compile(subject, &stop, run == 0)?;
            if compilation.is_success() {
                runs.compilation = Some(compilation);
                break;
            }
            if let Some(rejected) = rejection(&compilation).filter(|_| run == 0) {
                runs.rejected = Some(rejected);
                continue;
            }
            let breakdown = Breakdown::of(subject, &compilation)?;
            runs.breakdown.get_or_insert(breakdown);
            let last_history = compilation.last_function.map(|index| &compilation.histories[index]);
            match last_history.and_then(|history| history.dumps.last()) {
                Some(dump) if dump.pass != stop && dump.is_selected => stop.clone_from(&dump.pass),
                _ => break,
            }
        }
        Ok(runs)
    }
}

fn compile(subject: &Subject, stop: &str, verifies: bool) -> Result<Compilation, Failure> {
    let mut command = subject.llc.command();
    command.args(verifies.then_some("-verify-machineinstrs"));
    // The option takes a list, and saves llc the printing of the others.
    if let Some(symbols) =
        subject.functions.as_ref().filter(|symbols| symbols.iter().all(|symbol| !symbol.contains(',')))
    {
        command.arg(format!("-filter-print-funcs={}", symbols.join(",")));
    }
    let compilation =
        Compilation::run(&subject.program, command, Dumps::Changed { stop }, &subject.ir, subject.scratch.path());
    compilation.map_err(failure_at(&subject.program.path))
}

fn rejection(compilation: &Compilation) -> Option<(String, Invalid)> {
    let (_, report) = compilation.messages.split_once("*** Bad machine code: ")?;
    let complaint = report.lines().next()?.trim_end_matches([' ', '*']);
    let field = |name: &str| report.lines().take(5).find_map(|line| Some(line.strip_prefix(name)?.trim()));
    let mut reason = format!("LLVM's verifier says \"{complaint}\"");
    let mut location = None;
    if let Some(line) = field("- instruction:") {
        let (code, comment) = line.rsplit_once("; ").filter(|_| line.contains("debug-location")).unwrap_or((line, ""));
        let code = code.rsplit('\t').next().and_then(|code| code.split(", debug-location").next());
        reason += &format!(" of `{}`", code.and_then(|code| code.split(" :: ").next()).unwrap_or_default());
        location = (!comment.is_empty()).then(|| comment.to_owned());
    }
    let invalid = Invalid { pass: compilation.last_pass.clone()?, reason, location, fails_verifier: true };
    Some((field("- function:")?.to_owned(), invalid))
}

impl Breakdown {
    /// Where llc has only refused its input, that is the user's error.
    fn of(subject: &Subject, compilation: &Compilation) -> Result<Self, Failure> {
        let llc = subject.program.path.display();
        let said = &compilation.messages;
        let running = said.rsplit_once("Running pass ").and_then(|(_, rest)| rest.lines().next());
        let last_history = compilation.last_function.map(|index| &compilation.histories[index]);
        // If another function is named, llc has not got as far as its first machine pass.
        let function =
            last_history.map(|history| &history.function).filter(|name| running.is_none_or(|it| it.contains(*name)));
        let last_pass = compilation.last_pass.as_deref().filter(|_| function.is_some());
        // Before that, analyses of the IR run in between, of which llc says nothing.
        let is_selected = last_history.and_then(|history| history.dumps.last()).is_some_and(|dump| dump.is_selected);
        let pass = last_pass.filter(|_| is_selected).map(|last| pass_after(subject, last)).transpose()?.flatten();
        let mut place = running.map_or(String::new(), |running| format!(" in the pass {running}"));
        place.extend(pass.as_ref().map(|pass| format!(", which is {pass}")).filter(|_| running.is_some()));
        place.extend(last_pass.map(|pass| format!(", after {pass}")));
        let cause: String = last_lines(said).into_iter().flat_map(|line| ["\n  ", line]).collect();
        let message = match compilation.status {
            None => format!(
                "`{llc}` hangs{place}: it has not ended after {} seconds",
                subject.program.time_limit.as_secs_f64()
            ),
            Some(status) if status.code() == Some(1) && !said.contains("LLVM ERROR") => {
                return Err(Failure::new(format!("`{llc}` failed ({status}):{cause}")));
            }
            Some(status) => format!("`{llc}` crashes ({status}){place}{cause}"),
        };
        Ok(Self { message, function: function.cloned(), pass })
    }
}

/// Both are named as `-stop-after` takes them.
fn pass_after(subject: &Subject, last: &str) -> Result<Option<String>, Failure> {
    let passes = subject.llc.passes()?;
    let numbered = passes.iter().enumerate().filter(|(_, pass)| *pass != VERIFIER).map(|(index, pass)| {
        match passes[..index].iter().filter(|earlier| *earlier == pass).count() {
            0 => pass.clone(),
            earlier => format!("{pass},{earlier}"),
        }
    });
    Ok(numbered.skip_while(|pass| pass != last).nth(1))
}
