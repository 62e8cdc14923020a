//! The interpreter against something that isn't ours: IR that llc compiles to MIR has to give, under
//! `mirfold run`, what it gives on the host under lli.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::host_programs::{Program, programs};
use crate::{MIRFOLD, llvm, stdout};

const LANES: usize = 32;
/// Scalar code needs a process for each input, so it gets only these lanes' inputs.
const SCALAR_LANES: [usize; 3] = [1, 8, 20];

/// Three arguments for each lane: edges, floats of moderate size in every format, and random bits.
fn arguments() -> Vec<[u64; 3]> {
    let edges = [0, u64::MAX, 1, 0x8000_0000_8000_8000, 0x7FF0_0000_7F80_7C00, 0x7FFF_FFFF_7FFF_FFFF, 1 << 63, 31];
    let mut state = 0x2545_F491_4F6C_DD1D_u64;
    let mut next = |lane: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        match lane {
            0..10 => edges[(state >> 32) as usize % edges.len()],
            10..22 => state & 0x807F_FFFF_83FF_8FFF | 0x4000_0000_4000_4000,
            _ => state,
        }
    };
    (0..LANES).map(|lane| [next(lane), next(lane), next(lane)]).collect()
}

/// By program, then by lane.
fn host_results(directory: &Path, programs: &[Program]) -> Vec<u64> {
    let mut text = "@format = constant [6 x i8] c\"%llu\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n".to_owned();
    let mut main = "define i32 @main() {\n".to_owned();
    for (index, program) in programs.iter().enumerate() {
        let body = program.body().replace(", addrspace(5)", "").replace(" addrspace(5)", "");
        _ = writeln!(text, "define i64 @f{index}(i64 %x, i64 %y, i64 %z) noinline {{\n{body}\nret i64 %result\n}}");
        _ = writeln!(main, "call void @show(ptr @f{index})");
    }
    text += "define void @show(ptr %f) noinline {\n";
    for (lane, [x, y, z]) in arguments().into_iter().enumerate() {
        _ = writeln!(text, "%r{lane} = call i64 %f(i64 {}, i64 {}, i64 {})", x as i64, y as i64, z as i64);
        _ = writeln!(text, "call i32 (ptr, ...) @printf(ptr @format, i64 %r{lane})");
    }
    let path = directory.join("host.ll");
    fs::write(&path, format!("{text}ret void\n}}\n{main}ret i32 0\n}}\n")).unwrap();
    stdout(llvm("lli").arg(&path)).lines().map(|line| line.parse().unwrap()).collect()
}

/// A MIR document for each program, whose arguments arrive in the first six registers of a bank.
fn compile(directory: &Path, programs: &[Program], flags: [&str; 2], bank: &str) -> Vec<String> {
    let (mut text, ty) = (String::new(), if bank == "sgpr" { "i64 inreg" } else { "i64" });
    for (index, program) in programs.iter().enumerate() {
        _ = writeln!(text, "define amdgpu_cs <2 x float> @f{index}({ty} %x, {ty} %y, {ty} %z) {{\n{}", program.body());
        text += "%words = bitcast i64 %result to <2 x float>\nret <2 x float> %words\n}\n";
    }
    let path = directory.join("device.ll");
    fs::write(&path, text).unwrap();
    let mir = stdout(llvm("llc").args(["-mtriple=amdgcn--", "-o", "-"]).args(flags).arg(&path));
    mir.split("\n---\n").skip(1).map(str::to_owned).collect()
}

fn interpret(path: &Path, cpu: &str, bank: &str, arguments: &[[u64; 3]]) -> Vec<u64> {
    let mut command = Command::new(MIRFOLD);
    command.args(["run", cpu, "--exec", "0xffffffff"]).arg(path);
    for index in 0..3 {
        let values: Vec<String> = arguments.iter().map(|lane| lane[index].to_string()).collect();
        command.arg(format!("--set={bank}{}_{bank}{}={}", 2 * index, 2 * index + 1, values.join(",")));
    }
    let listing = stdout(&mut command);
    let word = |name: &str, lane: usize| {
        let values = listing.lines().rev().find_map(|line| line.strip_prefix(name)).expect(&listing);
        let value = values.split(' ').cycle().nth(lane).unwrap();
        u64::from_str_radix(&value[2..], 16).expect(&listing)
    };
    (0..arguments.len()).map(|lane| word("  $vgpr0 = ", lane) | word("  $vgpr1 = ", lane) << 32).collect()
}

fn agrees_with_the_host(flags: [&str; 2], bank: &str) {
    let (directory, programs, arguments) = (tempfile::tempdir().unwrap(), programs(), arguments());
    let expected = host_results(directory.path(), &programs);
    let documents = compile(directory.path(), &programs, flags, bank);
    assert!(programs.len() >= 100 && documents.len() == programs.len() && expected.len() == programs.len() * LANES);
    let runs: Vec<_> = match bank {
        "sgpr" => SCALAR_LANES.iter().map(|&lane| lane..lane + 1).collect(),
        _ => std::iter::once(0..LANES).collect(),
    };
    let (path, mut faults) = (directory.path().join("function.mir"), String::new());
    for ((program, document), expected) in programs.iter().zip(documents).zip(expected.chunks(LANES)) {
        fs::write(&path, document).unwrap();
        let results = |lanes: &std::ops::Range<usize>| {
            lanes.clone().zip(interpret(&path, flags[0], bank, &arguments[lanes.clone()]))
        };
        if let Some((lane, found)) = runs.iter().flat_map(results).find(|&(lane, found)| found != expected[lane]) {
            _ = writeln!(faults, "{program:?} of {:x?}: {found:#x}, not {:#x}", arguments[lane], expected[lane]);
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn vector_code_on_wave64() {
    agrees_with_the_host(["-mcpu=gfx90a", "-stop-before=si-fold-operands"], "vgpr");
}

#[test]
fn vector_code_with_true16() {
    agrees_with_the_host(["-mcpu=gfx1100", "-stop-before=si-fold-operands"], "vgpr");
}

#[test]
fn short_encodings_and_sdwa() {
    agrees_with_the_host(["-mcpu=gfx900", "-stop-after=si-shrink-instructions"], "vgpr");
}

#[test]
fn scalar_code() {
    agrees_with_the_host(["-mcpu=gfx1200", "-stop-before=si-fold-operands"], "sgpr");
}
