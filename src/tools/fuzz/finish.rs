//! Hands folded functions to the rest of llc, with its verifier on, and assembles what it prints.

use std::io;

use hashbrown::HashMap;

use super::failure::{Failure, Kind};
use super::file;
use super::properties::Outcome;
use crate::mir::Function;
use crate::tools::program::{Exit, Program, names_a_fault};

/// The fold runs twice in llc, and this starts after the second.
pub(super) const LLC_FLAGS: [&str; 2] = ["-start-after=si-fold-operands,1", "-verify-machineinstrs"];

pub struct BackEnd {
    llc: Program,
    assembler: Program,
}

/// By a function's name, what a tool has against it.
type Objections = HashMap<String, String>;

impl BackEnd {
    /// The assembler is the `llvm-mc` beside llc. `None` unless the program has `llc` in its name.
    pub fn new(llc: Program) -> Option<Self> {
        let (prefix, suffix) = llc.path.file_name()?.to_str()?.rsplit_once("llc")?;
        let assembler = Program { path: llc.path.with_file_name(format!("{prefix}llvm-mc{suffix}")), ..llc };
        Some(Self { llc, assembler })
    }

    /// Revises the outcomes of the inputs whose output llc cannot finish. It is the folder's fault only if llc can
    /// finish the input, which is not tried otherwise.
    pub(super) fn judge(&self, inputs: &[&Function], outcomes: &mut [Outcome]) -> io::Result<()> {
        let mut folded = self.finish(outcomes.iter().filter_map(Outcome::output).collect())?;
        let unfolded =
            self.finish(inputs.iter().copied().filter(|input| folded.contains_key(input.name())).collect())?;
        for (input, outcome) in inputs.iter().zip(outcomes) {
            let Some((objection, output)) = folded.remove(input.name()).zip(outcome.output()) else { continue };
            *outcome = match unfolded.get(input.name()) {
                Some(reason) => Outcome::Discarded(format!("it cannot be finished unfolded: {reason}")),
                None => Outcome::Failed(Failure::new(Kind::Unfinished, objection).with_output(output)),
            };
        }
        Ok(())
    }

    /// The functions are for one CPU, and have different names.
    fn finish(&self, functions: Vec<&Function>) -> io::Result<Objections> {
        let Some(target) = functions.first().map(|function| function.target()) else { return Ok(Objections::new()) };
        let mut objections = Objections::new();
        let mut listings = Vec::new();
        let mut batches = vec![functions];
        while let Some(batch) = batches.pop() {
            let mut command = self.llc.command_for("-mtriple", target);
            let exit =
                self.llc.run(command.args(LLC_FLAGS).args(["-x", "mir", "-o", "-", "-"]), &file::write(&batch))?;
            let size = batch.len();
            let mut printed = split_assembly(&exit.output);
            // A crash ends the run, but what llc has printed by then need not be compiled again.
            let mut unprinted = Vec::new();
            for function in batch {
                let name = function.name().to_owned();
                if let Some(reason) = objection(&exit, &name, size == 1) {
                    objections.insert(name, reason);
                } else if let Some(listing) = printed.remove(name.as_str()) {
                    listings.push((name, listing));
                } else if size == 1 {
                    objections.insert(name, "llc prints no code for it".to_owned());
                } else {
                    unprinted.push(function);
                }
            }
            if unprinted.len() == size {
                batches.push(unprinted.split_off(size / 2));
            }
            if !unprinted.is_empty() {
                batches.push(unprinted);
            }
        }
        while !listings.is_empty() {
            let text: String = listings.iter().flat_map(|listing| &listing.1).flat_map(|line| [line, "\n"]).collect();
            let mut command = self.assembler.command_for("-triple", target);
            let exit = self.assembler.run(command.args(["-filetype=obj", "-o", "-"]), &text)?;
            if exit.is_success() {
                break;
            }
            let lines: Vec<_> =
                listings.iter().flat_map(|listing| listing.1.iter().map(|line| (&listing.0, line))).collect();
            let errors: Vec<_> = exit.messages.lines().filter_map(assembler_error).collect();
            for &(number, cause) in errors.iter().rev() {
                if let Some(&(name, line)) = lines.get(number.wrapping_sub(1)) {
                    objections.insert(name.clone(), format!("llvm-mc: {cause}\n{}", line.trim()));
                }
            }
            // Errors in relocations show only once every line has been read without one.
            let count = listings.len();
            listings.retain(|listing| !objections.contains_key(&listing.0));
            if listings.len() == count {
                let path = self.assembler.path.display();
                let first = exit.messages.lines().next().unwrap_or_default();
                return Err(io::Error::other(format!("{path} fails without naming a line: {first}")));
            }
        }
        Ok(objections)
    }
}

/// What a run of llc has against the function of this name.
fn objection(exit: &Exit, name: &str, is_alone: bool) -> Option<String> {
    if exit.is_success() {
        return None;
    }
    let names_it = |line: &&str| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
    let lines = || exit.messages.lines();
    let pass = lines().filter(names_it).find_map(|line| line.split_once("Running pass ")?.1.split(" on ").next());
    let own_error = lines().filter(|line| line.contains("error")).find(names_it);
    let verifier = exit.messages.find("*** Bad machine code").map(|start| &exit.messages[start..]);
    let cause = match (own_error, pass, verifier.filter(|report| report.lines().take(2).any(|line| names_it(&line)))) {
        (_, _, Some(report)) => report.lines().take(5).take_while(|line| line.starts_with(['*', '-'])).collect(),
        (Some(error), ..) => vec![error],
        (None, Some(pass), _) => vec![lines().find(|line| line.contains("ERROR")).unwrap_or("a crash"), pass],
        (None, None, _) if is_alone && exit.status.is_none() => vec!["no result within the time limit"],
        (None, None, _) if is_alone => vec![lines().find(|line| names_a_fault(line)).unwrap_or("a crash")],
        (None, None, _) => return None,
    };
    // The addresses of blocks would make the report differ from run to run.
    let cause: Vec<&str> = cause.into_iter().filter(|line| !line.starts_with("- basic block")).collect();
    Some(format!("llc: {}", cause.join(if verifier.is_some() { "\n" } else { " in " })))
}

/// The instructions of each function that was printed to its end, by its name. Directives describe a kernel that
/// was never lowered from IR, and branch targets are numbered anew in each run, so both are left out.
fn split_assembly(text: &str) -> HashMap<&str, Vec<String>> {
    let mut functions = HashMap::new();
    let mut current = None::<(&str, Vec<String>)>;
    for line in text.lines() {
        // llc prints some DPP compares without their mnemonic.
        let mnemonic = line.strip_prefix('\t').and_then(|rest| rest.split(' ').next());
        let is_instruction = mnemonic.is_some_and(|word| word.contains('_') && !word.contains(['.', ';', '\t', ',']));
        if let Some((_, name)) = line.split_once("-- Begin function ") {
            current = Some((name.trim(), Vec::new()));
        } else if line.contains("-- End function") {
            functions.extend(current.take());
        } else if let Some((_, lines)) = &mut current
            && is_instruction
            && !line.contains(".LBB")
        {
            lines.push(without_symbols(line));
        }
    }
    functions
}

/// An address is encoded as a literal, but the assembler reads a symbol only in some of the operands that take one.
fn without_symbols(line: &str) -> String {
    fn replace(word: &str) -> &str {
        if !word.contains("@abs32@") {
            word
        } else if word.ends_with(',') {
            "0x1234,"
        } else {
            "0x1234"
        }
    }
    line.split(' ').map(replace).collect::<Vec<_>>().join(" ")
}

/// The line's number and the cause, from `<stdin>:7:2: error: cause`.
fn assembler_error(message: &str) -> Option<(usize, &str)> {
    let (place, cause) = message.split_once(": error: ")?;
    Some((place.split(':').nth(1)?.parse().ok()?, cause))
}
