//! The page of LLVM's faults: llc still has each, and mirfold reports it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{MIRFOLD, llvm, output, stdout};

const TRIPLE: &str = "-mtriple=amdgcn-amd-amdhsa";
const WRONG: &str = "tests/llvm/faults";
const INVALID: &str = "tests/llvm/faults/invalid";
const PAGE: &str = include_str!("../../docs/reference/llvm-faults.md");

struct Fault {
    path: PathBuf,
    text: String,
}

impl Fault {
    fn all_in(directory: &str, extension: &str) -> Vec<Self> {
        let mut faults = Vec::new();
        for entry in fs::read_dir(directory).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|it| it == extension) {
                faults.push(Self { text: fs::read_to_string(&path).unwrap(), path });
            }
        }
        assert!(!faults.is_empty());
        faults
    }

    /// The CPU, and llc's other flags.
    fn flags(&self) -> (&str, Vec<&str>) {
        let mut words = self.text.lines().next().unwrap().split(' ').skip(1);
        (words.next().unwrap(), words.collect())
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.text.lines().find_map(|line| line.get(2..)?.strip_prefix(name)?.strip_prefix(": "))
    }

    /// In `ends as`, "; ... " skips instructions.
    fn assert_ends_as(&self, llc: &mut Command) {
        let assembly = stdout(llc.args(["-o", "-"]).arg(&self.path));
        let lines: Vec<&str> = assembly.lines().map(|line| line.split(';').next().unwrap().trim()).collect();
        let code = lines.join("; ");
        let mut rest = code.as_str();
        for part in self.field("ends as").unwrap().split("; ... ") {
            let found = rest.split_once(part);
            rest = found.unwrap_or_else(|| panic!("{} lacks `{part}`:\n{code}", self.path.display())).1;
        }
    }

    fn assert_audit_says(&self, expected: &str) {
        let (cpu, flags) = self.flags();
        let run = output(Command::new(MIRFOLD).args(["audit", cpu]).arg(&self.path).arg("--").args(flags));
        let report = String::from_utf8_lossy(&run.stdout);
        assert!(run.status.code() == Some(1) && report.contains(expected), "{}: {report}", self.path.display());
    }

    /// Runs llc's pass on machine IR, which mirfold itself has to fold correctly.
    fn run_pass(&self, result: &Path) {
        let (cpu, pass) = self.flags();
        stdout(llvm("llc").args([TRIPLE, cpu]).args(pass).arg("-o").args([result, &self.path]));
        stdout(Command::new(MIRFOLD).args([cpu, "-verify-machineinstrs", "--check"]).arg(&self.path));
    }
}

#[test]
fn the_page_lists_each_file() {
    let in_both = |directory| ["ll", "mir"].map(|extension| Fault::all_in(directory, extension));
    let [wrong, invalid] = [WRONG, INVALID].map(in_both);
    for fault in wrong.iter().chain(&invalid).flatten() {
        assert!(PAGE.contains(&format!("](../../{})", fault.path.display())), "{}", fault.path.display());
    }
    assert!(PAGE.contains(&format!("lists {} miscompiles", wrong[0].len() + wrong[1].len())));
    assert!(PAGE.contains(&format!(" {} of them have an input in", wrong[0].len())));
}

#[test]
fn wrong_values_from_ir_reach_the_assembly_and_the_audit() {
    for fault in Fault::all_in(WRONG, "ll") {
        let (cpu, flags) = fault.flags();
        fault.assert_ends_as(llvm("llc").arg(cpu).args(flags));
        // Instruction selection comes before the first stage.
        if let Some(pass) = fault.field("blames") {
            fault.assert_audit_says(&format!(" {pass} is the first pass that changes what it does"));
        }
    }
}

#[test]
fn wrong_values_from_machine_ir_reach_the_assembly_and_check() {
    let result = tempfile::NamedTempFile::new().unwrap();
    for fault in Fault::all_in(WRONG, "mir") {
        let (cpu, flags) = fault.flags();
        fault.run_pass(result.path());
        let checked = output(Command::new(MIRFOLD).args(["check", cpu]).args([&fault.path, result.path()]));
        assert_eq!(checked.status.code(), Some(1), "{}", fault.path.display());
        stdout(llvm("llc").args([TRIPLE, cpu, flags[0], "-verify-machineinstrs", "-o", "-"]).arg(&fault.path));
        fault.assert_ends_as(llvm("llc").args([TRIPLE, cpu, &flags[0].replace("-run-pass", "-start-before")]));
    }
}

#[test]
fn invalid_outputs_are_rejected() {
    for fault in Fault::all_in(INVALID, "ll") {
        fault.assert_audit_says(&format!(" {} leaves invalid code", fault.field("blames").unwrap()));
    }
    let result = tempfile::NamedTempFile::with_suffix("result.mir").unwrap();
    for fault in Fault::all_in(INVALID, "mir") {
        fault.run_pass(result.path());
        let flags = [fault.flags().0, "-run-pass=none", "-verify-machineinstrs"];
        let verified = output(Command::new(MIRFOLD).args(flags).arg(result.path()));
        assert!(String::from_utf8_lossy(&verified.stderr).contains("result.mir:"), "{verified:?}");
    }
}
