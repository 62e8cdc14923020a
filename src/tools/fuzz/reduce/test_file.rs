//! Writes a reduced case as a test, whose RUN line fails for as long as the passes have the fault.

use super::trial::Case;
use crate::tools::fuzz::against::Peer;
use crate::tools::fuzz::failure::Kind;

impl Case {
    /// Its RUN line names the program that was tested, and has mirfold judge the output. `tables` are flags for mirfold.
    pub fn as_test(&self, peer: &Peer, tables: &[String]) -> String {
        let run_line = peer.run_line(self.trial.target(), self.failure.kind, tables);
        [run_line, self.failure.as_comment("`mirfold reduce` made this."), self.text.clone()].join("\n")
    }

    /// Its RUN line needs only llc and FileCheck, by the names that LLVM's own tests use.
    pub fn as_test_for_llvm(&self, peer: &Peer, tables: &[String]) -> String {
        let llc = format!("llc {}", peer.flags(self.trial.target()));
        let comment = self.failure.as_comment("`mirfold audit --reduce` made this.");
        if matches!(self.failure.kind, Kind::Crash | Kind::Timeout) {
            return format!("# RUN: {llc} -o /dev/null %s\n\n{comment}\n{}", self.text);
        }
        let judgement = peer.shell_command(self.trial.target(), self.failure.kind, tables).replace("%s", "FILE");
        let checks = match &self.faulty_line {
            Some(line) => format!("# CHECK-NOT: {}\n", as_pattern(line)),
            // The fault is that an instruction has gone or moved.
            None => self.lines_as_printed.iter().map(|line| format!("# CHECK: {}\n", as_pattern(line))).collect(),
        };
        format!(
            "# RUN: {llc} -o - %s | FileCheck %s\n\n{comment}#\n\
             # The lines below reject this output. To judge any other, run it:\n#   {judgement}\n\n\
             # CHECK-LABEL: {{{{^}}}}body:\n{checks}\n{}",
            self.text
        )
    }
}

/// FileCheck gives double braces and brackets a meaning.
fn as_pattern(line: &str) -> String {
    line.replace("{{", "{{[{][{]}}").replace("[[", "{{\\[\\[}}")
}
