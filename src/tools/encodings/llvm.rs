//! Runs llc and llvm-mc on a batch of instructions.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use crate::Target;
use crate::tools::program::Program;

/// For one batch, which takes seconds.
const TIME_LIMIT: Duration = Duration::from_secs(600);
const TRIPLE: &str = "amdgcn-amd-amdhsa";
/// Stands after each line that llvm-mc gets, since it may answer a line with any number of instructions.
const SEPARATOR: (&str, &str) = ("s_nop 0x7abc", "[0xbc,0x7a,0x80,0xbf]");
const ENCODING: &str = "; encoding: [";

pub struct Tools {
    pub llc: PathBuf,
    pub llvm_mc: PathBuf,
}

/// An instruction as llc writes it.
pub(super) struct Emitted {
    pub text: String,
    pub bytes: Vec<u8>,
}

pub(super) struct RoundTrip {
    pub emitted: Emitted,
    /// What its bytes say. `None` before gfx8, for which LLVM has no disassembler.
    pub disassembled: Option<String>,
    /// The bytes that its text stands for, or the assembler's complaint.
    pub assembled: Result<Vec<u8>, String>,
}

impl Tools {
    /// Has llc encode a function of `count` instructions as it stands. The inner error is llc's refusal.
    pub(super) fn emit(
        &self,
        target: &Target,
        mir: &str,
        count: usize,
    ) -> Result<Result<Vec<Emitted>, String>, String> {
        let triple = format!("-mtriple={TRIPLE}");
        let flags = [&triple, "-x=mir", "-start-before=amdgpu-resource-usage", "-show-mc-encoding", "-o=-"];
        let done = run(&self.llc, target, &flags, mir)?;
        let emitted: Vec<_> = String::from_utf8_lossy(&done.stdout).lines().filter_map(parse_emitted).collect();
        Ok(if !done.status.success() {
            Err(format!("llc fails ({}): {}", done.status, first_line(&done.stderr)))
        } else if emitted.len() != count {
            Err(format!("llc encodes {} instructions for {count}", emitted.len()))
        } else {
            Ok(emitted)
        })
    }

    pub(super) fn read_back(&self, target: &Target, emitted: Vec<Emitted>) -> Result<Vec<RoundTrip>, String> {
        let spell = |emitted: &Emitted| {
            format!("[{}]", emitted.bytes.iter().map(|byte| format!("{byte:#x}")).collect::<Vec<_>>().join(","))
        };
        let disassembled = target
            .has_feature("gfx8-insts")
            .then(|| self.ask_mc(target, "-disassemble", emitted.iter().map(spell).collect(), SEPARATOR.1));
        let mut disassembled = disassembled.transpose()?.into_iter().flatten();
        let texts = emitted.iter().map(|emitted| emitted.text.clone()).collect();
        let assembled = self.ask_mc(target, "-show-encoding", texts, SEPARATOR.0)?;
        let trip = |(emitted, answer): (Emitted, Answer)| RoundTrip {
            emitted,
            disassembled: disassembled.next().map(|answer| answer.complaint.unwrap_or_else(|| answer.lines.join("; "))),
            assembled: answer.complaint.map_or_else(
                || {
                    Ok(answer
                        .lines
                        .iter()
                        .filter_map(|line| parse_emitted(line))
                        .flat_map(|emitted| emitted.bytes)
                        .collect())
                },
                Err,
            ),
        };
        Ok(emitted.into_iter().zip(assembled).map(trip).collect())
    }

    fn ask_mc(
        &self,
        target: &Target,
        action: &str,
        questions: Vec<String>,
        separator: &str,
    ) -> Result<Vec<Answer>, String> {
        let input: String = questions.iter().flat_map(|line| [line, "\n", separator, "\n"]).collect();
        let done = run(&self.llvm_mc, target, &[&format!("-triple={TRIPLE}"), action], &input)?;
        let mut answers = vec![Answer::default()];
        for line in String::from_utf8_lossy(&done.stdout).lines().map(str::trim) {
            if line.starts_with(SEPARATOR.0) {
                answers.push(Answer::default());
            } else if let Some(answer) = answers.last_mut()
                && !line.is_empty()
                && !line.starts_with('.')
            {
                answer.lines.push(line.to_owned());
            }
        }
        answers.pop();
        if answers.len() != questions.len() {
            let name = self.llvm_mc.display();
            let said = first_line(&done.stderr);
            return Err(format!("`{name} {action}` answers {} lines of {}: {said}", answers.len(), questions.len()));
        }
        for (number, complaint) in String::from_utf8_lossy(&done.stderr).lines().filter_map(parse_complaint) {
            if let Some(answer) = answers.get_mut(number / 2) {
                answer.complaint.get_or_insert_with(|| complaint.to_owned());
            }
        }
        Ok(answers)
    }
}

/// What llvm-mc says to one line.
#[derive(Default)]
struct Answer {
    lines: Vec<String>,
    complaint: Option<String>,
}

fn run(program: &Path, target: &Target, flags: &[&str], input: &str) -> Result<Output, String> {
    // llc compiles for the generic CPUs as it does for these, but the assembler knows nothing of them.
    let cpu = match target.cpu() {
        "generic" => "gfx600",
        "generic-hsa" => "gfx700",
        cpu => cpu,
    };
    let program = Program { path: program.to_owned(), time_limit: TIME_LIMIT };
    let mut command = program.command();
    command.args(flags).args([format!("-mcpu={cpu}"), format!("-mattr={}", target.attributes())]);
    program.output(&mut command, input).map_err(|error| error.to_string())
}

fn first_line(said: &[u8]) -> String {
    String::from_utf8_lossy(said).lines().next().unwrap_or_default().to_owned()
}

/// Reads `v_nop ; encoding: [0x00,0x00,0x00,0x7e]`.
fn parse_emitted(line: &str) -> Option<Emitted> {
    let (text, bytes) = line.split_once(ENCODING)?;
    let bytes = bytes.trim_end().strip_suffix(']')?.split(',').map(|byte| u8::from_str_radix(byte.get(2..)?, 16).ok());
    Some(Emitted { text: text.trim().to_owned(), bytes: bytes.collect::<Option<_>>()? })
}

/// Reads `<stdin>:3:1: error: invalid operand`, and counts lines from 0.
fn parse_complaint(line: &str) -> Option<(usize, &str)> {
    let (number, rest) = line.strip_prefix("<stdin>:")?.split_once(':')?;
    Some((number.parse::<usize>().ok()?.checked_sub(1)?, rest.splitn(3, ": ").last()?))
}
