//! The commands that run an llc take LLVM 19's too.

use std::fs;
use std::process::Command;

use object::{Object, ObjectSection};

use crate::{MIRFOLD, output, stdout};

fn instruction_count(assembly: &str) -> usize {
    assembly.lines().filter(|line| line.starts_with('\t') && !line[1..].starts_with(['.', ';'])).count()
}

#[test]
fn spliced_code_verifies_and_is_no_longer_than_llc_19_s_own() {
    let directory = tempfile::tempdir().unwrap();
    let source = directory.path().join("input.ll");
    for (cpu, file) in [
        ("-mcpu=gfx1100", "tests/llvm/half-compare.ll"),
        ("-mcpu=gfx900", "examples/kernels.ll"),
        ("-mcpu=gfx1200", "examples/kernels.ll"),
        ("-mcpu=gfx942", "benches/kernels/gemm.gfx942.ll"),
    ] {
        fs::write(&source, fs::read_to_string(file).unwrap().replace("captures(none)", "").replace("samesign", ""))
            .unwrap();
        let arguments = ["-mtriple=amdgcn-amd-amdhsa", cpu, source.to_str().unwrap(), "-o", "-"];
        let own = stdout(Command::new("llc-19").args(arguments));
        let ours =
            stdout(Command::new(MIRFOLD).args(["splice", "--llc=llc-19", "-verify-machineinstrs"]).args(arguments));
        let (own, ours) = (instruction_count(&own), instruction_count(&ours));
        assert!(0 < ours && ours <= own, "{file} with {cpu}: {ours} instructions against {own}");
    }
}

#[test]
fn a_kernel_that_preloads_arguments_keeps_its_header_and_descriptor() {
    let sections = |command: &mut Command| {
        let run = output(command.args(["-mcpu=gfx942", "tests/llvm/preload.ll", "-filetype=obj", "-o", "-"]));
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        let file = object::File::parse(&*run.stdout).unwrap();
        [".text", ".rodata"].map(|name| file.section_by_name(name).unwrap().data().unwrap().to_vec())
    };
    let [own_code, own_descriptor] = sections(&mut Command::new("llc-19"));
    let [code, descriptor] = sections(Command::new(MIRFOLD).args(["splice", "--llc=llc-19"]));
    assert_eq!(descriptor[58], 3, "so many words are preloaded");
    assert_eq!((&code[..256], descriptor), (&own_code[..256], own_descriptor));
}

#[test]
fn llc_19_reads_what_the_fuzzer_generates_for_it() {
    let directory = tempfile::tempdir().unwrap();
    let flags = ["fuzz", "--against=llc-19", "-run-pass=opt-phis", "--count=64", "--out"];
    let run = output(Command::new(MIRFOLD).args(flags).arg(directory.path()));
    assert!(run.status.success() && String::from_utf8_lossy(&run.stdout).contains(" 0  discarded"), "{run:?}");
}
