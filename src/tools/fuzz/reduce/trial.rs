//! Runs another program's passes on the text of one function, and says how they fail.

use std::io;

use super::nesting::is_well_nested;
use crate::check::{CompareOptions, Verdict, compare};
use crate::legality::unencodable_instructions;
use crate::mir::{Function, Inst};
use crate::target::{Opcode, Target};
use crate::tools::fuzz::against::{Peer, Run};
use crate::tools::fuzz::failure::{Failure, Kind};
use crate::{MirFile, verify};

/// What the passes do with a function.
pub enum Screening {
    Passes,
    Undecided(String),
    /// It is no valid input.
    Rejected(String),
    Fails(Box<Case>),
}

/// A file with one function, and how the passes fail on it.
pub struct Case {
    pub text: String,
    pub function: Function,
    pub failure: Failure,
    /// The line of the output with the instruction that is at fault, if the passes have made or changed that.
    pub(super) faulty_line: Option<String>,
    /// The instructions of the input, as the program prints them.
    pub(super) lines_as_printed: Vec<String>,
    /// The faulty instruction's opcode, if the output has more of those than the input.
    pub(super) new_opcode: Option<Opcode>,
    pub(super) trial: Trial,
}

/// How a text is tried.
#[derive(Clone)]
pub(super) struct Trial {
    target: Target,
    name: String,
    pub comparison: CompareOptions,
    /// What held of the function at first, and so has to go on holding.
    verifies: bool,
    is_well_nested: bool,
}

impl Case {
    /// Whether the output has more instructions with the opcode than the input.
    pub(super) fn introduces(&self, opcode: Opcode) -> bool {
        let count = |function: &Function| function.all_insts().filter(|&inst| function.opcode(inst) == opcode).count();
        self.failure.output.as_deref().is_some_and(|output| count(output) > count(&self.function))
    }
}

impl Trial {
    pub fn new(function: &Function, target: &Target, comparison: CompareOptions) -> Self {
        Self {
            target: target.clone(),
            name: function.name().to_owned(),
            comparison,
            verifies: verify(function).is_ok(),
            is_well_nested: is_well_nested(function),
        }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn read_input(&self, text: &str) -> Result<Function, String> {
        let mut function = self.read(text)?;
        // Nobody sees the text whose lines these are.
        function.forget_lines();
        if self.verifies {
            verify(&function).map_err(|error| error.message().to_owned())?;
        }
        if self.is_well_nested && !is_well_nested(&function) {
            return Err("its divergent branches do not nest".to_owned());
        }
        Ok(function)
    }

    /// The function is what `read_input` makes of the text.
    pub fn judge(&self, peer: &Peer, text: String, function: Function) -> io::Result<Screening> {
        let (failure, faulty) = match peer.run(&self.target, &text)? {
            Run::Failed(failure, _) => (failure, None),
            Run::Printed(printed) => match self.judge_output(&function, &printed) {
                Ok(found) => found,
                Err(screening) => return Ok(screening),
            },
        };
        // The fault is the passes' only if the program reads the text, and reads it as mirfold does.
        let unchanged = match peer.run_no_pass(&self.target, &text)? {
            Run::Printed(printed) => printed,
            Run::Failed(refusal, _) => {
                return Ok(Screening::Rejected(format!("the program fails without a pass too: {}", refusal.detail)));
            }
        };
        if failure.kind == Kind::WrongValue && self.is_misread(&function, &unchanged) {
            return Ok(Screening::Rejected("the program changes what the function does without a pass too".to_owned()));
        }
        let (opcode, line) = faulty.unzip();
        let faulty_line = line.filter(|line: &String| !unchanged.contains(line));
        let lines: Vec<&str> = unchanged.lines().collect();
        let same = self.read(&unchanged).ok();
        let insts = same.iter().flat_map(|same| same.all_insts().filter_map(|inst| line_of(&lines, same, inst)));
        let lines_as_printed = insts.collect();
        let mut case =
            Case { text, function, failure, faulty_line, lines_as_printed, new_opcode: None, trial: self.clone() };
        case.new_opcode = opcode.filter(|&opcode| case.introduces(opcode));
        Ok(Screening::Fails(Box::new(case)))
    }

    /// The failure, with the opcode and the line of the instruction that is at fault. Otherwise what is to be said instead.
    fn judge_output(&self, input: &Function, printed: &str) -> Result<(Failure, Option<(Opcode, String)>), Screening> {
        let numbered =
            self.read(printed).map_err(|cause| Screening::Undecided(format!("the output cannot be read: {cause}")))?;
        let mut output = numbered.clone();
        output.forget_lines();
        let verdict = compare(input, &output, &self.comparison).verdict;
        let unencodable =
            unencodable_instructions(&output).next().filter(|_| unencodable_instructions(input).next().is_none());
        let (failure, inst) = match (verdict, unencodable) {
            (Verdict::Different(difference), _) => (Failure::new(Kind::WrongValue, &difference), difference.insts[1]),
            (_, Some((inst, reason))) => (Failure::new(Kind::InvalidOutput, reason), Some(inst)),
            (Verdict::Equal, None) => return Err(Screening::Passes),
            (Verdict::Undecided(reason), None) => return Err(Screening::Undecided(reason)),
        };
        let lines: Vec<&str> = printed.lines().collect();
        // A return that the comparison has restored is in no line.
        let inst = numbered.all_insts().find(|&known| Some(known) == inst);
        let faulty = inst.and_then(|inst| Some((numbered.opcode(inst), line_of(&lines, &numbered, inst)?)));
        Ok((failure.with_output(&output), faulty))
    }

    fn is_misread(&self, function: &Function, printed: &str) -> bool {
        let options = CompareOptions { is_just_selected: false, ..self.comparison.clone() };
        self.read(printed)
            .map_or(true, |same| matches!(compare(function, &same, &options).verdict, Verdict::Different(_)))
    }

    fn read(&self, text: &str) -> Result<Function, String> {
        let mut cause = "the function is missing".to_owned();
        for function in MirFile::parse(text).map_err(|error| error.message().to_owned())?.functions(&self.target) {
            match function {
                Ok(function) if function.name() != self.name => {}
                Ok(mut function) => {
                    // A test need not keep registers for a caller.
                    for vreg in function.regs.ids() {
                        function.regs[vreg].tracked = false;
                    }
                    return Ok(function);
                }
                Err(error) => error.message().clone_into(&mut cause),
            }
        }
        Err(cause)
    }
}

fn line_of(lines: &[&str], function: &Function, inst: Inst) -> Option<String> {
    Some(lines.get((function.inst(inst).line as usize).checked_sub(1)?)?.trim().to_owned())
}
