//! Collects the RUN lines of a test.

use super::Problem;

/// Features of an LLVM build that a test may require and that make no difference here.
const FEATURES: [&str; 2] = ["amdgpu-registered-target", "asserts"];
const KEYWORDS: [&str; 7] = ["RUN:", "END.", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "DEFINE:", "REDEFINE:"];

/// A RUN line with its continuations joined.
#[derive(Debug, PartialEq)]
pub(super) struct RunLine {
    pub line: usize,
    pub text: String,
}

pub(super) fn run_lines(test: &str) -> Result<Vec<RunLine>, Problem> {
    let mut lines: Vec<RunLine> = Vec::new();
    for (text, line) in test.lines().zip(1..) {
        let keywords = KEYWORDS.iter().filter_map(|&keyword| Some((text.find(keyword)?, keyword)));
        let Some((at, keyword)) = keywords.min() else { continue };
        let value = text[at + keyword.len()..].trim();
        match (keyword, lines.last_mut()) {
            ("RUN:", Some(last)) if last.text.ends_with('\\') => {
                last.text.pop();
                last.text = format!("{} {value}", last.text.trim_end());
            }
            ("RUN:", _) => lines.push(RunLine { line, text: value.to_owned() }),
            ("END.", _) if value.is_empty() => break,
            ("END.", _) => {}
            ("REQUIRES:", _) if value.split(',').all(|feature| FEATURES.contains(&feature.trim())) => {}
            _ => return Err(Problem::unsupported(format!("the directive `{keyword} {value}`")).at(line)),
        }
    }
    match lines.last() {
        None => Err(Problem::failed("the file has no RUN line")),
        Some(last) if last.text.ends_with('\\') => Err(Problem::failed("the last RUN line ends in `\\`").at(last.line)),
        Some(_) => Ok(lines),
    }
}

#[cfg(test)]
mod tests {
    use super::{RunLine, run_lines};

    #[test]
    fn continuations_are_joined() {
        let lines = run_lines("# RUN: a \\ \r\n# RUN:   | b\r\n\r\n; RUN: c\n# END.\n# RUN: d").unwrap();
        assert_eq!(lines, [RunLine { line: 1, text: "a | b".into() }, RunLine { line: 4, text: "c".into() }]);
    }

    #[test]
    fn a_missing_or_unfinished_run_line_fails() {
        assert!(!run_lines("# CHECK: a").unwrap_err().unsupported);
        assert!(!run_lines("# RUN: a \\").unwrap_err().unsupported);
    }

    #[test]
    fn conditions_are_unsupported() {
        assert!(run_lines("# REQUIRES: asserts\n# RUN: a").is_ok());
        assert!(run_lines("# REQUIRES: system-windows\n# RUN: a").unwrap_err().unsupported);
        assert!(run_lines("# RUN: a\n# XFAIL: *").unwrap_err().unsupported);
    }
}
