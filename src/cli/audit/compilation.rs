//! Runs llc once, and finds each function after each pass in what it prints.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use hashbrown::HashMap;

use crate::cleanup;

/// llc prints a function whenever a pass has changed it, and stops after the last machine pass to write a `.mir` file.
const ARGUMENTS: [&str; 2] = ["-print-changed", "-stop-after=stack-frame-layout"];
/// The first stage is the function after the last of these. GlobalISel has only the second.
const FIRST_PASSES: [&str; 2] = ["si-fix-sgpr-copies", "instruction-select"];
const FRAME_LOWERING: &str = "prologepilog";

/// Where llc has printed a function that a pass changed.
pub(super) struct Dump {
    /// As llc's `-stop-after` takes it, such as `machine-cse,1` for the second run of that pass.
    pub pass: String,
    pub is_lowered: bool,
    range: Range<u64>,
}

#[derive(Default)]
pub(super) struct History {
    pub function: String,
    pub dumps: Vec<Dump>,
    /// How often each pass has run on the function.
    runs: HashMap<String, usize>,
}

pub(super) struct Compilation {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    pub histories: Vec<History>,
    /// The last that ran to its end.
    pub last_pass: Option<String>,
    /// What llc said besides.
    pub messages: String,
    /// The `.mir` file of the finished functions.
    pub finished: PathBuf,
    log: PathBuf,
}

impl Compilation {
    /// The command has llc's other arguments. The files go into the directory.
    pub fn run(mut llc: Command, source: &Path, directory: &Path, time_limit: Duration) -> io::Result<Self> {
        let (finished, log) = (directory.join("finished.mir"), directory.join("log"));
        llc.args(ARGUMENTS).args(["-o", "-", "--"]).arg(source).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let mut child =
            cleanup::spawn(llc.stdin(Stdio::null()).stdout(File::create(&finished)?).stderr(File::create(&log)?))?;
        let status = cleanup::wait_within(&mut child, time_limit)?;
        let mut compilation =
            Self { status, histories: Vec::new(), last_pass: None, messages: String::new(), finished, log };
        compilation.index()?;
        Ok(compilation)
    }

    fn index(&mut self) -> io::Result<()> {
        let (mut reader, mut bytes, mut end) = (BufReader::new(File::open(&self.log)?), Vec::new(), 0);
        let (mut positions, mut open) = (HashMap::<String, usize>::new(), None::<usize>);
        while reader.read_until(b'\n', &mut bytes)? > 0 {
            end += bytes.len() as u64;
            if let Some(history) = open {
                if bytes.starts_with(b"# End machine code for function ") {
                    self.histories[history].dumps.iter_mut().rev().take(1).for_each(|dump| dump.range.end = end);
                    open = None;
                }
            } else if let Some(title) = bytes.strip_prefix(b"*** IR Dump After ") {
                if let Some((pass, function, has_dump)) = read_title(&String::from_utf8_lossy(title)) {
                    let position = *positions.entry_ref(function).or_insert(self.histories.len());
                    if position == self.histories.len() {
                        self.histories.push(History { function: function.to_owned(), ..History::default() });
                    }
                    self.last_pass = Some(self.histories[position].note(pass, has_dump.then_some(end)));
                    open = has_dump.then_some(position);
                }
            } else if bytes != b"\n" {
                self.messages += &String::from_utf8_lossy(&bytes);
            }
            bytes.clear();
        }
        Ok(())
    }

    pub fn read(&self, dump: &Dump) -> io::Result<String> {
        let (mut file, mut bytes) = (File::open(&self.log)?, Vec::new());
        file.seek(SeekFrom::Start(dump.range.start))?;
        file.take(dump.range.end - dump.range.start).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl History {
    /// The pass has run, and has printed the function from this position on if it changed it. Names the run.
    fn note(&mut self, pass: &str, start: Option<u64>) -> String {
        let earlier = self.runs.get(pass).copied().unwrap_or(0);
        self.runs.insert(pass.to_owned(), earlier + 1);
        let name = if earlier == 0 { pass.to_owned() } else { format!("{pass},{earlier}") };
        self.dumps.extend(start.map(|start| Dump {
            pass: name.clone(),
            is_lowered: self.runs.contains_key(FRAME_LOWERING),
            range: start..start,
        }));
        if FIRST_PASSES.contains(&pass) {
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
