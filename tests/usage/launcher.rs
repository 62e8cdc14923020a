//! `mirfold cc` with programs that make no code for a GPU, and so need no plug-in.

use std::process::Command;

use crate::{MIRFOLD, assert_refused, text};

fn cc(arguments: &[&str]) -> Command {
    let mut command = Command::new(MIRFOLD);
    command.arg("cc").args(arguments).env_remove("MIRFOLD_PLUGIN");
    command
}

#[test]
fn arguments_output_and_status_pass_unchanged() {
    let arguments = ["-mcpu=native", "--plugin", "a b", "$(echo no) `;` *", "", "--", "--help"];
    let script = r#"printf '%s\n' "$@"; echo said >&2; exit 7"#;
    let done = cc(&["sh", "-c", script, "sh"]).args(arguments).output().unwrap();
    assert_eq!(text(&done.stdout).lines().collect::<Vec<_>>(), arguments);
    assert_eq!((text(&done.stderr).as_str(), done.status.code()), ("said\n", Some(7)));
}

#[test]
fn what_cannot_get_the_plugin_is_refused() {
    assert_refused(&mut cc(&["no-such-compiler", "-c", "a.c"]), "cannot run `no-such-compiler`");
    assert_refused(&mut cc(&["true", "--offload-arch=gfx90a"]), "does not answer as clang does");
    assert_refused(&mut cc(&["--plugin", "missing.so", "--fingerprint"]), "missing.so: No such file");
}
