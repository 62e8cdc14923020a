//! Reads what llc and the plug-in say on standard error.

use std::collections::BTreeMap;
use std::process::ExitStatus;

use super::judge::Fault;
use crate::tools::fuzz::Kind;
use crate::tools::fuzz::failure::stable_words;
use crate::tools::program::names_a_fault;

/// How often each rule has fired.
pub(super) type RuleCounts = BTreeMap<String, usize>;

/// Why a run of llc has failed. The status is `None` if its time ran out.
pub(super) fn fault(status: Option<ExitStatus>, messages: &str) -> Fault {
    let pass = messages.rsplit_once("Running pass '").and_then(|(_, rest)| rest.split('\'').next());
    let pass = pass.unwrap_or("llc");
    if status.is_none() {
        return Fault::new(Kind::Timeout, format!("`{pass}` hangs"), String::new());
    }
    if let Some(start) = messages.find("*** Bad machine code") {
        // The addresses of blocks would make the report differ from run to run.
        let mut lines = messages[start..].lines().take(5).filter(|line| !line.starts_with("- basic block"));
        let complaint = lines.next().unwrap_or_default().trim_matches(['*', ' ']);
        let place = messages.lines().find_map(|line| line.strip_prefix("# After ")).unwrap_or(pass);
        let details: Vec<&str> = lines.take_while(|line| line.starts_with('-')).collect();
        return Fault::new(Kind::InvalidOutput, format!("{complaint}, after {place}"), details.join("\n"));
    }
    match messages.lines().find(|line| names_a_fault(line)) {
        Some(line) => Fault::new(Kind::Crash, format!("{pass}: {}", stable_words(line)), line.to_owned()),
        None => Fault::new(Kind::Crash, format!("{pass} crashes"), String::new()),
    }
}

/// LLVM's header of a clause claims to read all of a register whose halves two of its loads write. The header has no
/// code, and plain llc's verifier refuses it too whenever the scheduler puts two such loads side by side.
pub(super) fn is_about_a_clause_of_halves(fault: &Fault) -> bool {
    fault.cause.ends_with("Using an undefined physical register, after SI Insert Hard Clauses")
        && fault.detail.lines().any(|line| line.starts_with("- instruction: BUNDLE") && line.contains("_lo16"))
}

/// The position of the function that a failed run blames, if it blames one of these.
pub(super) fn blamed(messages: &str, names: &[&str]) -> Option<usize> {
    let is_complaint =
        |line: &&str| names_a_fault(line) || line.contains("Running pass") || line.starts_with("- function");
    let complaints = messages.lines().filter(is_complaint);
    let mut words = complaints.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.find_map(|word| names.iter().position(|name| *name == word))
}

/// The plug-in names only the first function for each cause.
pub(super) fn fallback(messages: &str, function: &str) -> Option<Fault> {
    let lead = format!("mirfold: warning: LLVM's pass takes `{function}`");
    let rest = messages.lines().find_map(|line| line.strip_prefix(&lead))?;
    let cause = rest.split_once(": ").map_or(rest, |parts| parts.1);
    Some(Fault::new(Kind::Fallback, cause.to_owned(), String::new()))
}

/// Adds the rows that `MIRFOLD_STATS` prints.
pub(super) fn count_rules(messages: &str, counts: &mut RuleCounts) {
    let Some((_, rows)) = messages.split_once("mirfold: statistics") else { return };
    for row in rows.lines().skip_while(|row| !row.ends_with("  rewrites")).skip(1) {
        if let Some((count, rule)) = row.trim_start().split_once("  ")
            && let Ok(count) = count.parse::<usize>()
            && !rule.starts_with("rewrites in ")
        {
            *counts.entry(rule.to_owned()).or_default() += count;
        }
    }
}
