//! Reduces a function of a user's file, on which another program's passes fail.
//!
//! Such a function is large, and tied to an IR module. So the module goes first, then the instructions in ever smaller
//! runs, then what the fuzzer's own edits find, and at last single lines of the text.

use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::time::Instant;

use hashbrown::HashSet;
use indicatif::ProgressBar;

use super::module::{Extent, Module, detached};
use super::{branches, cuts, lines, one_edit_away, size, tidied, without_dead_code};
use crate::analysis::Cfg;
use crate::check::{CompareOptions, NewValues, Verdict, compare};
use crate::legality::check_ssa;
use crate::mir::Function;
use crate::target::Target;
use crate::tools::fuzz::against::{Peer, Run};
use crate::tools::fuzz::failure::{Failure, Kind};
use crate::tools::shrink::shrink;
use crate::{MirFile, verify};

/// Listing all the functions that are one edit away takes quadratic time and memory.
const MOST_FOR_SINGLE_EDITS: usize = 200;

pub struct Reducer<'a> {
    peer: &'a Peer,
    module: Module<'a>,
    deadline: Option<Instant>,
    progress: &'a ProgressBar,
    /// The hashes of the texts that did not fail as the first one does.
    tried: RefCell<HashSet<u64>>,
}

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
    trial: Trial,
    extent: Extent,
}

/// How a text is tried.
#[derive(Clone)]
struct Trial {
    target: Target,
    name: String,
    comparison: CompareOptions,
    /// The function verified at first, and so has to go on doing so.
    verifies: bool,
}

impl<'a> Reducer<'a> {
    pub fn new(peer: &'a Peer, module: &'a str, deadline: Option<Instant>, progress: &'a ProgressBar) -> Self {
        Self { peer, module: Module::new(module), deadline, progress, tried: RefCell::default() }
    }

    pub fn screen(&self, function: &Function, target: &Target) -> io::Result<Screening> {
        self.progress.set_message(format!("trying {}", function.name()));
        let comparison = CompareOptions { new_values: NewValues::Ignore, ..CompareOptions::THOROUGH.clone() };
        let target = target.clone();
        let name = function.name().to_owned();
        let trial = Trial { target, name, comparison, verifies: verify(function).is_ok() };
        match self.judge(self.file(function, Extent::Body), &trial, Extent::Body)? {
            Screening::Rejected(_) => self.judge(self.file(function, Extent::Whole), &trial, Extent::Whole),
            screening => Ok(screening),
        }
    }

    pub fn reduce(&self, mut best: Case) -> io::Result<Case> {
        // Most candidates are equal, and those take all the runs.
        let quick = Trial { comparison: CompareOptions { runs: 8, ..CompareOptions::default() }, ..best.trial.clone() };
        if let Screening::Fails(case) = self.judge(best.text.clone(), &quick, best.extent)? {
            best = *case;
        }
        self.shrink_module(&mut best)?;
        if check_ssa(&best.function, &Cfg::new(&best.function)).is_ok() {
            while self.shrink_branches(&mut best)? | self.shrink_runs(&mut best)? {}
            self.shrink_by_single_edits(&mut best)?;
            self.shrink_module(&mut best)?;
        }
        loop {
            let before = best.text.clone();
            let extent = best.extent;
            lines::reduce(&before, |text| self.replace_if_failing(&mut best, text, extent))?;
            if best.text.len() == before.len() {
                return Ok(best);
            }
        }
    }

    fn shrink_module(&self, best: &mut Case) -> io::Result<()> {
        let function = best.function.clone();
        let most = best.extent;
        for function in [detached(&function), function] {
            for extent in Extent::ALL.into_iter().filter(|&extent| extent <= most) {
                if self.replace_if_failing(best, self.file(&function, extent), extent)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn shrink_branches(&self, best: &mut Case) -> io::Result<bool> {
        self.shrink_function(best, |function, place| {
            let block = function.blocks().nth(place)?;
            Some(branches::at(function, block).map(without_dead_code).map(tidied).collect())
        })
    }

    /// Cuts around halves of the instructions, then around quarters, and so on.
    fn shrink_runs(&self, best: &mut Case) -> io::Result<bool> {
        let mut length = best.function.instruction_count() / 2;
        let mut has_shrunk = false;
        while length > 0 {
            has_shrunk |= self.shrink_function(best, |function, place| {
                let start = place * length;
                (start < function.instruction_count()).then(|| cuts::around(function, start..start + length).collect())
            })?;
            length = length.min(best.function.instruction_count()) / 2;
        }
        Ok(has_shrunk)
    }

    fn shrink_by_single_edits(&self, best: &mut Case) -> io::Result<bool> {
        self.shrink_function(best, |function, place| {
            (place == 0 && function.instruction_count() <= MOST_FOR_SINGLE_EDITS).then(|| one_edit_away(function))
        })
    }

    fn shrink_function(
        &self,
        best: &mut Case,
        edited_at: impl Fn(&Function, usize) -> Option<Vec<Function>>,
    ) -> io::Result<bool> {
        let candidates_at = |best: &Case, place| if self.is_late() { None } else { edited_at(&best.function, place) };
        shrink(best, candidates_at, |best, functions| self.first_failing(best, &functions))
    }

    /// The first that is smaller and fails in the same way.
    fn first_failing(&self, best: &Case, functions: &[Function]) -> io::Result<Option<Case>> {
        let limit = size(&best.function);
        for function in functions.iter().filter(|function| size(function) < limit) {
            if let Some(case) = self.try_text(best, self.file(function, best.extent), best.extent)? {
                return Ok(Some(case));
            }
        }
        Ok(None)
    }

    fn replace_if_failing(&self, best: &mut Case, text: String, extent: Extent) -> io::Result<bool> {
        let Some(case) = self.try_text(best, text, extent)? else { return Ok(false) };
        *best = case;
        Ok(true)
    }

    /// Gives a case if the text fails as the best one does.
    fn try_text(&self, best: &Case, text: String, extent: Extent) -> io::Result<Option<Case>> {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&text);
        if self.is_late() || !self.tried.borrow_mut().insert(hash) {
            return Ok(None);
        }
        self.progress.inc(1);
        let Screening::Fails(case) = self.judge(text, &best.trial, extent)? else { return Ok(None) };
        if !case.failure.is_like(&best.failure) {
            return Ok(None);
        }
        self.tried.borrow_mut().remove(&hash);
        self.progress.set_message(format!("{} instructions left", case.function.instruction_count()));
        Ok(Some(*case))
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn file(&self, function: &Function, extent: Extent) -> String {
        let document = function.to_string();
        self.module.for_function(function.name(), &document, extent) + &document
    }

    fn judge(&self, text: String, trial: &Trial, extent: Extent) -> io::Result<Screening> {
        let function = match trial.read_input(&text) {
            Ok(function) => function,
            Err(cause) => return Ok(Screening::Rejected(cause)),
        };
        let failure = match self.peer.run(&trial.target, &text)? {
            Run::Failed(failure, _) => failure,
            Run::Printed(printed) => {
                match trial.read(&printed).map(|output| (trial.compare(&function, &output), output)) {
                    Err(cause) => return Ok(Screening::Undecided(format!("the output cannot be read: {cause}"))),
                    Ok((Verdict::Equal, _)) => return Ok(Screening::Passes),
                    Ok((Verdict::Undecided(reason), _)) => return Ok(Screening::Undecided(reason)),
                    Ok((Verdict::Different(difference), output)) => {
                        Failure::new(Kind::WrongValue, difference).with_output(&output)
                    }
                }
            }
        };
        // The fault is the passes' only if the program reads the text, and reads it as mirfold does.
        let is_misread = |printed: &str| {
            trial.read(printed).map_or(true, |same| matches!(trial.compare(&function, &same), Verdict::Different(_)))
        };
        Ok(match self.peer.run_no_pass(&trial.target, &text)? {
            Run::Failed(refusal, _) => {
                Screening::Rejected(format!("the program fails without a pass too: {}", refusal.detail))
            }
            Run::Printed(printed) if failure.kind == Kind::WrongValue && is_misread(&printed) => {
                Screening::Rejected("the program changes what the function does without a pass too".to_owned())
            }
            Run::Printed(_) => {
                Screening::Fails(Box::new(Case { text, function, failure, trial: trial.clone(), extent }))
            }
        })
    }
}

impl Trial {
    fn read_input(&self, text: &str) -> Result<Function, String> {
        let function = self.read(text)?;
        if self.verifies {
            verify(&function).map_err(|error| error.message().to_owned())?;
        }
        Ok(function)
    }

    fn read(&self, text: &str) -> Result<Function, String> {
        let mut cause = "the function is missing".to_owned();
        for function in MirFile::parse(text).map_err(|error| error.message().to_owned())?.functions(&self.target) {
            match function {
                Ok(function) if function.name() != self.name => {}
                Ok(mut function) => {
                    // Nobody sees the text whose lines these are, and a test need not keep registers for a caller.
                    for inst in function.all_insts().collect::<Vec<_>>() {
                        function.inst_mut(inst).line = 0;
                    }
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

    fn compare(&self, input: &Function, output: &Function) -> Verdict {
        compare(input, output, &self.comparison).verdict
    }
}
