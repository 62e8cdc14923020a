//! Reduces a function of a user's file, on which another program's passes fail.
//!
//! Such a function is large, and tied to an IR module. So the module and the fields go first, then the instructions in
//! ever smaller runs, then what the fuzzer's own edits find, and at last single lines of the text.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::time::Instant;

use hashbrown::HashSet;
use indicatif::ProgressBar;

use super::module::{Extent, Module, detached};
use super::nesting::skeleton;
use super::trial::{Case, Screening, Trial};
use super::{branches, cuts, lines, one_edit_away, size, tidied, without_dead_code};
use crate::analysis::Cfg;
use crate::check::{CompareOptions, NewValues};
use crate::legality::check_ssa;
use crate::mir::Function;
use crate::target::Target;
use crate::tools::fuzz::against::Peer;
use crate::tools::shrink::shrink;

/// Listing all the functions that are one edit away takes quadratic time and memory.
const MOST_FOR_SINGLE_EDITS: usize = 200;

pub struct Reducer<'a> {
    peer: &'a Peer,
    module: Module<'a>,
    /// How much of the module the best case has.
    extent: Cell<Extent>,
    deadline: Option<Instant>,
    progress: &'a ProgressBar,
    /// Is told of each case that becomes the best one.
    on_progress: &'a dyn Fn(&Case),
    /// The hashes of the texts that have been tried.
    tried: RefCell<HashSet<u64>>,
}

impl<'a> Reducer<'a> {
    pub fn new(
        peer: &'a Peer,
        module: &'a str,
        deadline: Option<Instant>,
        progress: &'a ProgressBar,
        on_progress: &'a dyn Fn(&Case),
    ) -> Self {
        let (module, extent) = (Module::new(module), Cell::new(Extent::Body));
        Self { peer, module, extent, deadline, progress, on_progress, tried: RefCell::default() }
    }

    pub fn screen(&self, function: &Function, target: &Target) -> io::Result<Screening> {
        self.progress.set_message(format!("trying {}", function.name()));
        let is_just_selected = self.peer.starts_with("si-fix-sgpr-copies");
        let comparison =
            CompareOptions { new_values: NewValues::Ignore, is_just_selected, ..CompareOptions::THOROUGH.clone() };
        let trial = Trial::new(function, target, comparison);
        let mut first_cause = None;
        // A stage that `audit` has saved names IR that its file lacks.
        for (function, extent) in
            [(function, Extent::Body), (function, Extent::Whole), (&detached(function), Extent::Body)]
        {
            self.extent.set(extent);
            match self.judge(self.file(function, extent), &trial)? {
                Screening::Rejected(cause) => _ = first_cause.get_or_insert(cause),
                screening => return Ok(screening),
            }
        }
        Ok(Screening::Rejected(first_cause.unwrap_or_default()))
    }

    pub fn reduce(&self, mut best: Case) -> io::Result<Case> {
        (self.on_progress)(&best);
        // Most candidates are equal, and those take all the runs.
        let mut quick = best.trial.clone();
        quick.comparison = CompareOptions { runs: 8, fuel: CompareOptions::default().fuel, ..quick.comparison };
        if let Screening::Fails(case) = self.judge(best.text.clone(), &quick)? {
            best = *case;
        }
        self.shrink_module(&mut best)?;
        let count = best.function.instruction_count();
        self.shrink_lines(&mut best, |function| function.instruction_count() == count)?;
        if check_ssa(&best.function, &Cfg::new(&best.function)).is_ok() && !best.function.is_allocated() {
            while self.shrink_branches(&mut best)? | self.shrink_runs(&mut best)? {}
            self.shrink_by_single_edits(&mut best)?;
            self.shrink_module(&mut best)?;
        }
        while self.shrink_lines(&mut best, |_| true)? {}
        Ok(best)
    }

    fn shrink_module(&self, best: &mut Case) -> io::Result<()> {
        let function = best.function.clone();
        for function in [detached(&function), function] {
            for extent in Extent::ALL.into_iter().filter(|&extent| extent <= self.extent.get()) {
                if let Some(case) = self.try_text(best, self.file(&function, extent), |_| true)? {
                    *best = case;
                    self.extent.set(extent);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn shrink_lines(&self, best: &mut Case, is_fit: impl Fn(&Function) -> bool) -> io::Result<bool> {
        let (text, control_flow) = (best.text.clone(), skeleton(&best.function));
        lines::reduce(&text, |text| {
            let smaller =
                self.try_text(best, text, |function| is_fit(function) && skeleton(function) == control_flow)?;
            Ok(smaller.map(|case| *best = case).is_some())
        })?;
        Ok(best.text != text)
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
            if let Some(case) = self.try_text(best, self.file(function, self.extent.get()), |_| true)? {
                return Ok(Some(case));
            }
        }
        Ok(None)
    }

    /// Gives a case if the text is smaller than the best one, and fails as that does.
    fn try_text(&self, best: &Case, text: String, is_fit: impl Fn(&Function) -> bool) -> io::Result<Option<Case>> {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&text);
        if self.is_late() || !self.tried.borrow_mut().insert(hash) {
            return Ok(None);
        }
        // It is measured as it is read back, since the text may not show an edit. So reduction ends.
        let is_smaller = |function: &Function| (size(function), text.len()) < (size(&best.function), best.text.len());
        let Some(function) =
            best.trial.read_input(&text).ok().filter(|function| is_smaller(function) && is_fit(function))
        else {
            return Ok(None);
        };
        self.progress.inc(1);
        let Screening::Fails(mut case) = best.trial.judge(self.peer, text, function)? else { return Ok(None) };
        if !case.failure.is_like(&best.failure) || best.new_opcode.is_some_and(|opcode| !case.introduces(opcode)) {
            return Ok(None);
        }
        case.new_opcode = best.new_opcode.or(case.new_opcode);
        self.progress.set_message(format!("{} instructions left", case.function.instruction_count()));
        (self.on_progress)(&case);
        Ok(Some(*case))
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn file(&self, function: &Function, extent: Extent) -> String {
        let document = function.to_string();
        self.module.for_function(function.name(), &document, extent) + &document
    }

    fn judge(&self, text: String, trial: &Trial) -> io::Result<Screening> {
        match trial.read_input(&text) {
            Ok(function) => trial.judge(self.peer, text, function),
            Err(cause) => Ok(Screening::Rejected(cause)),
        }
    }
}
