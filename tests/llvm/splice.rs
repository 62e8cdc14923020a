//! `mirfold splice`.

use std::fs::{self, File};
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol};

use crate::{MIRFOLD, llvm, output, stdout};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kernels.ll");

fn splice(arguments: &[&str]) -> Command {
    let mut command = Command::new(MIRFOLD);
    command.arg("splice").args(arguments);
    command
}

fn instruction_count(assembly: &str) -> usize {
    assembly.lines().filter(|line| line.starts_with("\ts_") || line.starts_with("\tv_")).count()
}

#[test]
fn the_result_is_folded_and_assembles() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("my kernels.s");
    for cpu in ["-mcpu=gfx900", "-mcpu=gfx1100"] {
        stdout(splice(&[cpu, "-verify-machineinstrs", KERNELS, "-o"]).arg(&path));
        stdout(llvm("llvm-mc").args([cpu, "-triple=amdgcn-amd-amdhsa", "-filetype=null"]).arg(&path));
        let unfolded = stdout(&mut splice(&[cpu, "-run-pass=none", KERNELS]));
        assert!(instruction_count(&fs::read_to_string(&path).unwrap()) < instruction_count(&unfolded), "{cpu}");
    }
}

#[test]
fn bitcode_on_standard_input_becomes_an_object() {
    let directory = tempfile::tempdir().unwrap();
    let [bitcode, object] = ["kernels.bc", "kernels.o"].map(|name| directory.path().join(name));
    stdout(llvm("llvm-as").args([KERNELS, "-o"]).arg(&bitcode));
    let mut command = splice(&["-mtriple=amdgpu10.30-amd-amdhsa", "-", "-o"]);
    assert!(command.arg(&object).stdin(File::open(&bitcode).unwrap()).status().unwrap().success());
    let listing = stdout(llvm("llvm-objdump").args(["-d", "-p"]).arg(&object));
    assert!(listing.contains("<scale>:") && listing.contains("s_endpgm"), "{listing}");
    assert!(stdout(llvm("llvm-readelf").arg("-h").arg(&object)).contains("gfx1030"));
}

#[test]
fn each_place_gets_its_passes() {
    let directory = tempfile::tempdir().unwrap();
    let arguments = ["-mcpu=gfx900", "-run-pass=none", "--second-pass=si-fold-operands", KERNELS, "--save-temps"];
    stdout(splice(&arguments).arg(directory.path()));
    let moves = |name: &str| fs::read_to_string(directory.path().join(name)).unwrap().matches("S_MOV_B32").count();
    assert_eq!(moves("before-first.mir"), moves("after-first.mir"));
    assert!(moves("before-second.mir") > moves("after-second.mir"));
}

#[test]
fn the_comparison_has_llc_s_figures_and_ours() {
    let table = stdout(&mut splice(&["-mcpu=gfx900", "-run-pass=none", "--compare", KERNELS]));
    let bytes =
        |assembly: String| assembly.split_once("codeLenInByte = ").unwrap().1.lines().next().unwrap().to_owned();
    let plain = bytes(stdout(llvm("llc").args(["-mcpu=gfx900", KERNELS, "-o", "-"])));
    let ours = bytes(stdout(&mut splice(&["-mcpu=gfx900", "-run-pass=none", KERNELS])));
    let row = table.lines().find(|row| row.starts_with("scale ")).unwrap();
    assert!(row.contains(&format!(" {plain} -> {ours} ")) && row.ends_with(" 10"), "{table}");
    assert_eq!(table.lines().count(), 5, "{table}");
}

#[cfg(unix)]
#[test]
fn a_failure_says_why_and_keeps_the_output() {
    let directory = tempfile::tempdir().unwrap();
    let [old, bad, kept] = ["old-llc", "bad.ll", "kept.s"].map(|name| directory.path().join(name));
    // Another process writes the script, so that no thread of this one still holds it open when it runs.
    stdout(
        Command::new("sh")
            .args(["-c", r#"printf '#!/bin/sh\necho LLVM version 17.0.6 amdgcn' >"$0"; chmod +x "$0""#])
            .arg(&old),
    );
    fs::write(&bad, "define void @f() {\n  return\n}\n").unwrap();
    fs::write(&kept, "precious").unwrap();
    let cases = [
        (vec![KERNELS, "--llc=no-such-llc"], "cannot run `no-such-llc`"),
        (vec![KERNELS, "--llc", old.to_str().unwrap()], "is LLVM 17: only the tables of LLVM 19, 21 and 22"),
        (vec![KERNELS, "--llc=true"], "does not say that it is part of LLVM"),
        (vec![KERNELS, "--", "-no-such-flag"], "Unknown command line argument '-no-such-flag'"),
        (vec![bad.to_str().unwrap()], "bad.ll:2:3: error"),
        (vec![KERNELS, "--timeout=0.001"], "has not ended after 1ms"),
        (vec!["absent.ll"], "absent.ll: No such file"),
    ];
    for (arguments, expected) in cases {
        let result = output(splice(&["-mcpu=gfx900", "-o"]).arg(&kept).args(arguments));
        assert!(String::from_utf8_lossy(&result.stderr).contains(expected), "{result:?}");
        assert_eq!((result.status.code(), &*fs::read_to_string(&kept).unwrap()), (Some(2), "precious"));
    }
}

const INPUTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/llvm/splice/");

/// The lines of descriptors and metadata, without those that count registers or measure code.
fn facts(text: &str) -> Vec<&str> {
    let follows_from_code = ["next_free", ".sgpr_count", ".vgpr_count", "accum_offset", "reserve_vcc", "inst_pref"];
    let is_fact = |line: &&str| line.contains(".amdhsa_") || line.starts_with("    .") || line.starts_with("      ");
    let lines = text.lines().filter(is_fact).filter(|line| !line.trim_start().starts_with(';') && !line.contains('('));
    lines.filter(|line| !follows_from_code.iter().any(|name| line.contains(name))).collect()
}

/// The last words of each descriptor in an object, without the bits that count registers or measure code.
fn descriptors(bytes: &[u8]) -> Vec<[u32; 4]> {
    let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(bytes).unwrap();
    let rodata = file.section_by_name(".rodata").unwrap().data().unwrap();
    let starts = file.symbols().filter(|it| it.name().unwrap().ends_with(".kd")).map(|it| it.address() as usize);
    let word = |at: usize| u32::from_le_bytes(*rodata[at..].first_chunk().unwrap());
    starts.map(|at| [word(at + 44) & !0xFFF, word(at + 48) & !0x3FF, word(at + 52), word(at + 56)]).collect()
}

#[test]
fn descriptors_and_metadata_are_llc_s_in_assembly_and_in_objects() {
    let cases = [
        ("kernel-descriptor.ll", "gfx1100", ".amdhsa_user_sgpr_count 13"),
        ("dynamic-shared-memory.ll", "gfx900", "hidden_dynamic_lds_size"),
        ("named-barriers.ll", "gfx1250", ".amdhsa_named_barrier_count 1"),
        ("kernel-features.ll", "gfx942", ".amdhsa_user_sgpr_kernarg_preload_length 3"),
    ];
    let object = tempfile::Builder::new().suffix(".o").tempfile().unwrap();
    let contents = || {
        let notes = stdout(llvm("llvm-readelf").arg("--notes").arg(object.path()));
        (descriptors(&fs::read(&object).unwrap()), facts(&notes).join("\n"))
    };
    for (file, cpu, fact) in cases {
        let arguments = [&*format!("-mcpu={cpu}"), &format!("{INPUTS}{file}"), "-o"];
        let assembly = stdout(splice(&arguments).arg("-"));
        assert!(assembly.contains(fact), "{file}");
        assert_eq!(facts(&assembly), facts(&stdout(llvm("llc").args(arguments).arg("-"))), "{file}");
        stdout(splice(&arguments).arg(object.path()));
        let ours = contents();
        assert!(!ours.0.is_empty() && !ours.1.is_empty(), "{file}");
        stdout(llvm("llc").arg("-filetype=obj").args(arguments).arg(object.path()));
        assert_eq!(ours, contents(), "{file}");
    }
}

#[test]
fn callees_are_compiled_before_their_callers() {
    let arguments = ["-mcpu=gfx900", &format!("{INPUTS}callee-after-caller.ll"), "-o", "-"];
    let vgprs = |assembly: String| assembly.lines().find(|line| line.contains(".vgpr_count:")).unwrap().to_owned();
    assert_eq!(vgprs(stdout(&mut splice(&arguments))), vgprs(stdout(llvm("llc").args(arguments))));
}

#[test]
fn ir_without_a_triple_is_for_amdhsa_and_another_system_stays() {
    assert!(stdout(&mut splice(&["-mcpu=gfx90a", &format!("{INPUTS}no-triple.ll")])).contains(".amdhsa_kernel k"));
    assert!(stdout(&mut splice(&["-mcpu=gfx1100", &format!("{INPUTS}shaders.ll")])).contains("amdpal.pipelines"));
}

#[test]
fn one_place_is_enough_for_o1() {
    let count = |pass: &str| instruction_count(&stdout(&mut splice(&["-mcpu=gfx900", pass, KERNELS, "--", "-O1"])));
    assert!(count("-run-pass=si-fold-operands") < count("-run-pass=none"));
}

#[test]
fn what_cannot_be_restored_is_refused() {
    let kernel = format!("{INPUTS}kernel-descriptor.ll");
    let cases = [
        (["--", "-O0"], "no fold pass to replace"),
        (["-mtriple", "amdgcn--amdpal"], "COMPUTE_PGM_RSRC2"),
        (["-mtriple", "amdgcn--"], "COMPUTE_PGM_RSRC2"),
    ];
    for (arguments, cause) in cases {
        let result = output(splice(&["-mcpu=gfx1100", &kernel]).args(arguments));
        assert!(
            result.status.code() == Some(2) && String::from_utf8_lossy(&result.stderr).contains(cause),
            "{result:?}"
        );
    }
}

#[test]
fn endless_input_is_refused() {
    for (command, input) in [("splice", "-"), ("audit", "-"), ("splice", "/dev/zero")] {
        let zeros = File::open("/dev/zero").unwrap();
        let done = Command::new(MIRFOLD).args([command, "-mcpu=gfx900", input]).stdin(zeros).output().unwrap();
        assert!(String::from_utf8_lossy(&done.stderr).contains("larger than 1 GiB"), "{command} {input}");
        assert_eq!(done.status.code(), Some(2));
    }
}
