//! The part of LLVM's FileCheck that `.mir` tests use.

mod directive;
mod error;
mod matcher;
mod options;
mod pattern;
mod posix;
mod search;

pub(super) use directive::starts_with_directive;
pub(super) use error::CheckError;
pub(super) use options::Options;

/// Checks `input` against the `CHECK` lines in `checks`, as FileCheck does.
pub(super) fn check(checks: &str, input: &[u8], options: &Options) -> Result<(), CheckError> {
    let mut searcher = search::Searcher::new(input.len());
    let directives = directive::parse(checks, options, &mut searcher)?;
    if input.is_empty() && !options.allow_empty {
        return Err(CheckError::new("the output is empty; pass --allow-empty if it may be"));
    }
    matcher::run(&directives, &canonical(input, options), options, searcher)
}

/// Turns CRLF into LF and, unless whitespace is strict, each run of blanks into one space.
fn canonical(text: &[u8], options: &Options) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'\r' if text.get(index + 1) == Some(&b'\n') => {}
            b' ' | b'\t' if !options.strict_whitespace => {
                if result.last() != Some(&b' ') {
                    result.push(b' ');
                }
            }
            _ => result.push(byte),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::{CheckError, Options};

    fn check_text(checks: &str, input: &[u8]) -> Result<(), CheckError> {
        super::check(checks, input, &Options::default())
    }

    #[test]
    fn a_variable_stands_for_what_it_first_matched() {
        let checks = "CHECK: [[R:%[0-9]+]] = COPY\nCHECK-NEXT: use [[R]]";
        assert!(check_text(checks, b"%1 = COPY\nuse %1").is_ok());
        assert!(check_text(checks, b"%1 = COPY\nuse %2").is_err());
    }

    #[test]
    fn a_failure_shows_the_check_the_variables_and_the_output() {
        let checks = "CHECK: [[R:%[0-9]+]] = COPY\n\nCHECK-NEXT: use [[R]]\n";
        let error = check_text(checks, b"start\n%1 = COPY\nuse %2\n").unwrap_err();
        assert_eq!(error.line(), Some(3));
        let expected = "expected text was not found
  CHECK-NEXT: use [[R]]
  with R = \"%1\"
the search began at the marked line of the output:
      1 | start
      2 | %1 = COPY
  >   3 | use %2";
        assert_eq!(error.to_string(), expected);
    }

    #[test]
    fn a_failure_skips_from_the_fields_to_the_body() {
        let input = format!("name: f\n{}body: |\n  END\n...\n", "field: 0\n".repeat(50));
        let message = check_text("CHECK: MOV", input.as_bytes()).unwrap_err().to_string();
        assert!(message.contains("3 | field: 0\n    ...\n     52 | body: |\n     53 |  END"), "{message}");
    }

    #[test]
    fn syntax_outside_the_subset_is_unsupported_not_failed() {
        assert!(check_text("CHECK: [[#N:]]", b"1").unwrap_err().is_unsupported());
        assert!(check_text(r"CHECK: {{(a)\1}}", b"aa").unwrap_err().is_unsupported());
        assert!(!check_text("CHECK: {{(a}}", b"a").unwrap_err().is_unsupported());
    }

    #[test]
    fn an_explosive_search_is_cut_off() {
        let groups: String = (0..12).map(|n| format!("[[V{n}:a*]]")).collect();
        let error = check_text(&format!("CHECK: {groups}[[V0]]b"), &[b'a'; 200]).unwrap_err();
        assert!(error.is_unsupported(), "{error}");
    }

    #[test]
    fn deep_nesting_is_refused() {
        let checks = format!("CHECK: {{{{{}a{}}}}}", "(".repeat(100_000), ")".repeat(100_000));
        assert!(check_text(&checks, b"a").unwrap_err().is_unsupported());
    }
}
