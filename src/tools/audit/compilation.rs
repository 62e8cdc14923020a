//! Runs llc once, and finds each function after each pass in what it prints.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use hashbrown::HashMap;

use crate::tools::program::Program;

/// llc stops after the last machine pass, to write a `.mir` file.
pub const LAST_PASS: &str = "stack-frame-layout";
pub const VERIFIER: &str = "machineverifier";
/// The first stage is the function after the last of these. GlobalISel may leave a function to SelectionDAG.
const SELECTORS: [&str; 2] = ["amdgpu-isel", "instruction-select"];
const COPY_FIXING: &str = "si-fix-sgpr-copies";
const FRAME_LOWERING: &str = "prologepilog";

/// When llc prints a function.
#[derive(Clone, Copy)]
pub enum Dumps<'a> {
    /// Whenever a pass up to this one has changed it. That takes several times as long as the compilation.
    Changed { stop: &'a str },
    /// After each of these passes.
    After(&'a [&'a str]),
}

/// Where llc has printed a function that a pass changed.
pub struct Dump {
    /// As llc's `-stop-after` takes it, such as `machine-cse,1` for the second run of that pass.
    pub pass: String,
    /// Instruction selection has run.
    pub is_selected: bool,
    pub is_lowered: bool,
    range: Range<u64>,
}

#[derive(Default)]
pub struct History {
    pub function: String,
    pub dumps: Vec<Dump>,
    /// It has gone through all passes.
    pub is_complete: bool,
    /// How often each pass has run on the function.
    runs: HashMap<String, usize>,
}

pub struct Compilation {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    pub histories: Vec<History>,
    /// The last that ran to its end, other than the verifier, and the position of the history that it ran on.
    pub last_pass: Option<String>,
    pub last_function: Option<usize>,
    /// What llc said besides.
    pub messages: String,
    /// The `.mir` file of the finished functions.
    pub finished: PathBuf,
    log: PathBuf,
}

impl Compilation {
    /// The command has llc's other arguments. The files go into the directory.
    pub fn run(llc: &Program, mut command: Command, dumps: Dumps, source: &Path, directory: &Path) -> io::Result<Self> {
        let finished = directory.join("finished.mir");
        let log = directory.join("log");
        let (printing, stop) = match dumps {
            Dumps::Changed { stop } => ("-print-changed".to_owned(), stop),
            Dumps::After(passes) => (format!("-print-after={}", passes.join(",")), LAST_PASS),
        };
        command.args([&printing, &format!("-stop-after={stop}"), "-o", "-", "--"]).arg(source);
        command.stdin(Stdio::null()).stdout(File::create(&finished)?).stderr(File::create(&log)?);
        let status = llc.run_to_end(&mut command)?;
        let mut compilation = Self {
            status,
            histories: Vec::new(),
            last_pass: None,
            last_function: None,
            messages: String::new(),
            finished,
            log,
        };
        compilation.index()?;
        Ok(compilation)
    }

    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    fn index(&mut self) -> io::Result<()> {
        let mut reader = BufReader::new(File::open(&self.log)?);
        let mut positions = HashMap::<String, usize>::new();
        // The history whose last dump is being read.
        let mut open = None::<usize>;
        // The title of `-print-after` names only the pass, and the next line the function.
        let mut titled_pass = None::<String>;
        let mut bytes = Vec::new();
        let mut end = 0;
        while reader.read_until(b'\n', &mut bytes)? > 0 {
            let start = end;
            end += bytes.len() as u64;
            let line = String::from_utf8_lossy(&bytes);
            if let Some(history) = open {
                if line.starts_with("# End machine code for function ")
                    && let Some(dump) = self.histories[history].dumps.last_mut()
                {
                    dump.range.end = end;
                    open = None;
                }
            } else if let Some(title) = line.strip_prefix("*** IR Dump After ") {
                if let Some((pass, function, has_dump)) = read_title(title) {
                    let history = self.note(&mut positions, function, pass, has_dump.then_some(end));
                    open = has_dump.then_some(history);
                }
            } else if let Some(title) = line.strip_prefix("# *** IR Dump After ") {
                let pass = title.rsplit_once('(').and_then(|(_, rest)| rest.split(')').next());
                titled_pass = pass.map(str::to_owned);
            } else if let Some(pass) = titled_pass.take()
                && let Some(head) = line.strip_prefix("# Machine code for function ")
                && let Some((function, _properties)) = head.rsplit_once(": ")
            {
                open = Some(self.note(&mut positions, function, &pass, Some(start)));
            } else if line != "\n" {
                self.messages += &line;
            }
            bytes.clear();
        }
        Ok(())
    }

    /// Adds a run of a pass to the function's history, and returns the position of that.
    fn note(&mut self, positions: &mut HashMap<String, usize>, function: &str, pass: &str, dump: Option<u64>) -> usize {
        let position = *positions.entry_ref(function).or_insert(self.histories.len());
        if position == self.histories.len() {
            self.histories.push(History { function: function.to_owned(), ..History::default() });
        }
        if pass != VERIFIER || dump.is_some() {
            self.last_pass = Some(self.histories[position].note(pass, dump));
            self.last_function = Some(position);
        }
        position
    }

    pub fn read(&self, dump: &Dump) -> io::Result<String> {
        let mut file = File::open(&self.log)?;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(dump.range.start))?;
        file.take(dump.range.end - dump.range.start).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl History {
    /// Whether the first stage is SelectionDAG's, and has copies that `si-fix-sgpr-copies` has yet to make legal.
    pub(crate) fn starts_before_copy_fixing(&self) -> bool {
        matches!(&self.dumps[..], [first, second, ..] if first.pass == SELECTORS[0] && second.pass == COPY_FIXING)
    }

    /// The pass has run, and has printed the function from this position on if it changed it. Names the run.
    fn note(&mut self, pass: &str, start: Option<u64>) -> String {
        let earlier = self.runs.get(pass).copied().unwrap_or(0);
        self.runs.insert(pass.to_owned(), earlier + 1);
        let name = if earlier == 0 { pass.to_owned() } else { format!("{pass},{earlier}") };
        self.dumps.extend(start.map(|start| Dump {
            pass: name.clone(),
            is_selected: SELECTORS.iter().any(|selector| self.runs.contains_key(*selector)),
            is_lowered: self.runs.contains_key(FRAME_LOWERING),
            range: start..start,
        }));
        self.is_complete |= pass == LAST_PASS;
        if SELECTORS.contains(&pass) {
            self.dumps.drain(..self.dumps.len().saturating_sub(1));
        }
        name
    }
}

/// Takes `Title (pass) on function ***` apart, and says whether the function follows. A pass may have only a title.
fn read_title(line: &str) -> Option<(&str, &str, bool)> {
    let line = line.trim_end().strip_suffix(" ***")?;
    let unchanged = line.strip_suffix(" omitted because no change").or_else(|| line.strip_suffix(" filtered out"));
    let line = unchanged.unwrap_or(line);
    let (pass, function) = match line.split_once(") on ") {
        Some((title, function)) => (title.rsplit_once('(')?.1, function),
        None => line.split_once(" on ")?,
    };
    Some((pass, function, unchanged.is_none()))
}
