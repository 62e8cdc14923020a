//! Where the output goes, and what becomes of files that are there already.

use std::fs;
use std::process::Command;

use crate::{MIRFOLD, SAMPLE, TYPED, assert_refused, edited, folded, mirfold, result_of};

#[test]
fn the_output_may_replace_an_input_with_an_awkward_name() {
    let directory = tempfile::tempdir().unwrap();
    let name = "-my kérnel; $(x).mir";
    fs::write(directory.path().join(name), SAMPLE).unwrap();
    assert_eq!(result_of(mirfold(&[&format!("--output={name}"), "--", name], "").current_dir(&directory)), "");
    let functions = |text: &str| text.split_once("\n...\n").unwrap().1.to_owned();
    assert_eq!(functions(&fs::read_to_string(directory.path().join(name)).unwrap()), functions(&folded(SAMPLE)));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

/// Has a comment in each place where one can stand.
const COMMENTED: &str = "\
# RUN: mirfold -mcpu=gfx900 %s | FileCheck %s
--- |
  ; note in the IR
  define void @first() { ret void }
  define void @second() { ret void }
...

# CHECK-LABEL: name: first
--- # note after the marker
name: first # note after a field
body: |
  ; CHECK: bb.0:
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    ; note on a move that goes
    %1:sreg_32 = S_MOV_B32 7
    %2:vgpr_32 = V_ADD_U32_e64 %1, %0, 0, implicit $exec ; CHECK: V_ADD_U32_e64 7,
    ; CHECK-NEXT: S_ENDPGM
    S_ENDPGM 0, implicit %2
    ; note at the end of a body
# CHECK-LABEL: name: second
---
name: second
body: |
  bb.0:
    S_ENDPGM 0
...
# note at the end
";

#[test]
fn a_test_that_replaces_itself_keeps_its_comments() {
    let comments = |text: &str| -> Vec<String> {
        text.lines().filter_map(|line| Some(line[line.find(['#', ';'])?..].to_owned())).collect()
    };
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("t.mir");
    fs::write(&path, COMMENTED).unwrap();
    result_of(mirfold(&["t.mir", "-o", "./t.mir"], "").current_dir(&directory));
    let once = fs::read_to_string(&path).unwrap();
    assert_eq!(comments(&once), comments(COMMENTED));
    assert!(once.contains("; CHECK-NEXT: S_ENDPGM\n    S_ENDPGM") && !once.contains("S_MOV_B32"), "{once}");
    assert!(result_of(Command::new(MIRFOLD).arg("test").arg(&path)).contains("PASS"));

    if cfg!(target_os = "linux") {
        result_of(mirfold(&["-o"], "").arg(&path).stdin(fs::File::open(&path).unwrap()));
        assert_eq!(fs::read_to_string(&path).unwrap(), once);
    }

    // FileCheck would find the CHECK lines themselves in any other output.
    result_of(mirfold(&["t.mir", "-o", "other.mir"], "").current_dir(&directory));
    assert!(!fs::read_to_string(directory.path().join("other.mir")).unwrap().contains("CHECK"));
}

#[test]
fn the_help_shows_no_pipe_through_llc() {
    let help = result_of(Command::new(MIRFOLD).arg("--help"));
    assert!(help.contains("mirfold splice") && !help.contains("-start-after"), "{help}");
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out.mir");
    fs::write(&path, "precious").unwrap();
    // Enough good functions come first for some to have been written.
    let late = TYPED.repeat(3000) + &edited(TYPED, "S_MOV_B32", "S_MOVE");
    let not_ssa = edited(TYPED, "%1 = S_MOV_B32 7", "");
    for (flag, input) in [("-j2", &*late), ("-j1", &not_ssa), ("-mcpu=none", TYPED), ("-run-pass=greedy", TYPED)] {
        assert_refused(mirfold(&[flag, "-o"], input).arg(&path), "error");
        assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }
    assert_refused(&mut mirfold(&["-j2"], late), "51014: unknown opcode");
}

#[test]
fn the_number_of_threads_does_not_change_the_output() {
    let many: String = (0..4000).map(|number| edited(TYPED, "typed", &format!("f{number}"))).collect();
    let one = result_of(&mut mirfold(&["-j1"], &many));
    assert_eq!(one.matches("\nbody:").count(), 4000);
    assert!(one == result_of(&mut mirfold(&["-j4"], &many)));
}

#[test]
fn the_first_mistake_is_named_by_any_number_of_threads() {
    let function = |number| match number {
        1500 | 3999 => edited(TYPED, "S_MOV_B32", &format!("WRONG{number}")),
        _ => edited(TYPED, "typed", &format!("f{number}")),
    };
    let many: String = (0..4000).map(function).collect();
    for threads in ["-j1", "-j2", "-j8"] {
        assert_refused(&mut mirfold(&[threads], &many), "unknown opcode `WRONG1500`");
    }
}

#[test]
fn only_the_untidy_lines_of_an_ir_module_change() {
    let [first, second, third] = [1, 2, 3].map(|number| format!("  @global{number} = global i32 {number}"));
    let output = folded(&format!("--- |\n{first}\n  \n{second} \t\n # YAML\n  ; IR\n  {third}\n...\n{TYPED}"));
    assert_eq!(output, format!("--- |\n  ;\n{first}\n{second}\n  {third}\n...\n{}", folded(TYPED)));
}

#[test]
fn a_long_ir_module_is_written_whole_and_once() {
    let globals: String = (0..30_000).map(|number| format!("  @global{number} = global i32 {number}\n")).collect();
    let output = folded(&format!("--- |\n{}...\n{TYPED}", globals.replace('\n', " ; a comment\n")));
    assert!(output == format!("--- |\n  ;\n{globals}...\n{}", folded(TYPED)));
}

#[test]
fn a_large_file_gives_what_a_stream_does() {
    let directory = tempfile::tempdir().unwrap();
    let [input, output] = ["in.mir", "out.mir"].map(|name| directory.path().join(name));
    let comment = format!("# {}\n", "größer ".repeat(100_000));
    let large = format!("{TYPED}{comment}");
    for (destination, kept) in [(&output, ""), (&input, &*comment)] {
        fs::write(&input, &large).unwrap();
        result_of(mirfold(&["-o"], "").arg(destination).arg(&input));
        assert!(fs::read_to_string(destination).unwrap() == folded(TYPED) + kept);
    }
    fs::write(&input, [large.as_bytes(), b"# \xFF"].concat()).unwrap();
    assert_refused(mirfold(&[], "").arg(&input), "in.mir:19: the text is not UTF-8");
}

#[test]
fn an_output_that_cannot_be_made_is_an_error() {
    let directory = tempfile::tempdir().unwrap();
    for path in [directory.path().join("absent/out.mir"), directory.path().to_owned()] {
        assert_refused(mirfold(&["-o"], TYPED).arg(&path), &format!("cannot write {}: ", path.display()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn devices_are_written_to_and_a_full_one_is_an_error() {
    use std::os::unix::fs::FileTypeExt;

    assert_eq!(result_of(&mut mirfold(&["-o", "/dev/null"], TYPED)), "");
    assert!(fs::metadata("/dev/null").unwrap().file_type().is_char_device());
    assert_eq!(result_of(&mut mirfold(&["-o", "/dev/stdout", "/dev/stdin"], TYPED)), folded(TYPED));
    assert_refused(&mut mirfold(&["-o", "/dev/full"], TYPED), "cannot write /dev/full: No space left");
    let full = fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
    assert_refused(mirfold(&[], TYPED).stdout(full), "cannot write the output: No space left");
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| directory.path().join(name));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    result_of(mirfold(&["-o"], TYPED).arg(&link));
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&file).unwrap(), folded(TYPED));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_link_to_nothing_gets_its_file_and_a_loop_is_an_error() {
    use std::os::unix::fs::symlink;

    let directory = tempfile::tempdir().unwrap();
    let [file, link, circle] = ["file", "link", "circle"].map(|name| directory.path().join(name));
    symlink("file", &link).and_then(|()| symlink("circle", &circle)).unwrap();
    result_of(mirfold(&["-o"], TYPED).arg(&link));
    assert_eq!(fs::read_to_string(&file).unwrap(), folded(TYPED));
    assert_refused(mirfold(&["-o"], TYPED).arg(&circle), "too many levels");
    assert!(link.is_symlink() && circle.is_symlink());
}

#[test]
fn a_read_only_file_stays() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "precious").unwrap();
    let mut permissions = fs::metadata(&file).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&file, permissions).unwrap();
    assert_refused(mirfold(&["-o"], TYPED).arg(file.path()), "the file is read-only");
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");
}

#[cfg(target_os = "linux")]
#[test]
fn the_name_of_a_descriptor_adds_to_the_file_behind_it() {
    let directory = tempfile::tempdir().unwrap();
    let [log, input] = ["log", "in.mir"].map(|name| directory.path().join(name));
    fs::write(&input, TYPED).unwrap();
    for name in ["/dev/stdout", "/dev/stderr", "/dev/fd/0", "/dev/fd/1", "/proc/self/fd/1"] {
        fs::write(&log, "earlier\n").unwrap();
        let open = || fs::File::options().append(true).open(&log).unwrap();
        let mut command = mirfold(&["-o", name], "");
        assert!(command.arg(&input).stdin(open()).stdout(open()).stderr(open()).status().unwrap().success());
        assert_eq!(fs::read_to_string(&log).unwrap(), format!("earlier\n{}", folded(TYPED)), "{name}");
    }
    let with_report = mirfold(&["-o", "/dev/stdout", "--stats"], TYPED).output().unwrap();
    assert_eq!(with_report.stdout, folded(TYPED).as_bytes());
}
