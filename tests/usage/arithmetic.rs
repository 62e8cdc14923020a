//! Corners of the interpreter's arithmetic, with the values that the hardware gives.

use std::process::Command;

use crate::{MIRFOLD, result_of};

/// What an instruction leaves in `%r` where denormals are flushed. `%a`, `%b` and `%c` hold the sources.
fn value(cpu: &str, instruction: &str, sources: [u64; 3]) -> u64 {
    let mut text = String::from("name: f\nmachineFunctionInfo:\n  mode:\n");
    for setting in ["fp32-input", "fp32-output", "fp64-fp16-input", "fp64-fp16-output"] {
        text += &format!("    {setting}-denormals: false\n");
    }
    text += "body: |\n  bb.0:\n";
    for (name, value) in ["a", "b", "c"].into_iter().zip(sources) {
        text += &format!("    %{name}:vreg_64 = V_MOV_B64_PSEUDO {}, implicit $exec\n", value as i64);
    }
    text += &format!("    {instruction}, implicit $exec\n    S_ENDPGM 0, implicit %r\n");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let listing = result_of(Command::new(MIRFOLD).args(["run", "--exec=1", "-mcpu", cpu]).arg(file.path()));
    let words = listing.lines().filter_map(|line| line.split_once(" = 0x"));
    words.rev().fold(0, |value, (_, digits)| value << 32 | u64::from_str_radix(digits, 16).unwrap())
}

fn float(opcode: &str, sources: usize) -> String {
    let (class, part) = if opcode.ends_with("64") { ("vreg_64", "") } else { ("vgpr_32", ".sub0") };
    let operands: String = ["a", "b", "c"][..sources].iter().map(|name| format!("0, %{name}{part}, ")).collect();
    format!("%r:{class} = {opcode}_e64 {operands}0, 0, implicit $mode")
}

#[test]
fn minima_and_maxima_flush_denormals_only_from_gfx9_on() {
    let cases = [
        ("V_MIN_F32", 2, 3),
        ("V_MAX_F32", 2, 7),
        ("V_MIN_F64", 2, 3),
        ("V_MAX_F64", 2, 7),
        ("V_MAX_F16", 2, 7),
        ("V_MIN3_F32", 3, 3),
        ("V_MAX3_F32", 3, 7),
        ("V_MED3_F32", 3, 5),
    ];
    for (opcode, sources, passed) in cases {
        assert_eq!(value("gfx803", &float(opcode, sources), [7, 3, 5]), passed, "{opcode}");
        assert_eq!(value("gfx900", &float(opcode, sources), [7, 3, 5]), 0, "{opcode}");
    }
    assert_eq!(value("gfx600", &float("V_MAX_F32", 2), [7, 3, 5]), 7);
    assert_eq!(value("gfx803", &float("V_ADD_F32", 2), [7, 3, 5]), 0);
}

#[test]
fn a_median_drops_the_first_of_two_zeros() {
    let (minus_zero, minus_one) = (0x8000_0000, 0xBF80_0000);
    assert_eq!(value("gfx1100", &float("V_MED3_F32", 3), [minus_zero, 0, minus_one]), 0);
    assert_eq!(value("gfx1100", &float("V_MED3_F32", 3), [0, minus_zero, minus_one]), minus_zero);
}

#[test]
fn the_flag_of_a_wide_multiply_add_is_bit_64() {
    let flag = |opcode| format!("%v:vreg_64, %r:sreg_64 = {opcode}_e64 %a.sub0, %b.sub0, %c, 0");
    assert_eq!(value("gfx900", &flag("V_MAD_I64_I32"), [1, 1, -2_i64 as u64]), 1);
    assert_eq!(value("gfx900", &flag("V_MAD_I64_I32"), [1, 1, i64::MAX as u64]), 0);
    assert_eq!(value("gfx900", &flag("V_MAD_U64_U32"), [1, 1, u64::MAX]), 1);
}

#[test]
fn a_wide_shifted_add_reads_three_bits_of_its_count() {
    assert_eq!(value("gfx942", "%r:vreg_64 = V_LSHL_ADD_U64_e64 %a, %b.sub0, %c", [1, 10, 1]), 5);
}

#[test]
fn an_undefined_byte_spoils_a_dot_product_unless_its_partner_is_zero() {
    let listing = |factors: u32| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = format!(
            "name: f\nbody: |\n  bb.0:
    %u:vgpr_32 = IMPLICIT_DEF
    %h:vgpr_32 = V_LSHL_OR_B32_e64 %u, 24, 3, implicit $exec
    %r:vgpr_32 = V_DOT4_U32_U8 8, %h, 8, {factors}, 8, 1, 0, 0, 0, implicit $exec
    S_ENDPGM 0, implicit %r\n"
        );
        std::fs::write(&file, text).unwrap();
        result_of(Command::new(MIRFOLD).args(["run", "--exec=1", "-mcpu=gfx1030"]).arg(file.path()))
    };
    assert!(listing(2).contains("%r = 0x00000007"), "{}", listing(2));
    assert!(listing(0x0100_0002).contains("%r = 0x????????"), "{}", listing(0x0100_0002));
}

#[test]
fn a_dpp8_move_chooses_a_lane_and_may_fetch_an_inactive_one() {
    // Lane 0 is the only active one, and chooses lane 2.
    let moved = |fetch: u32| {
        let body = format!("$vgpr1 = V_MOV_B32_dpp8_gfx11 $vgpr1, $vgpr0, 2, {fetch}, implicit $exec");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("name: f\nbody: |\n  bb.0:\n    {body}\n    S_ENDPGM 0, implicit $vgpr1\n"))
            .unwrap();
        let arguments = ["run", "--exec=1", "-mcpu=gfx1100", "--set=vgpr0=0x11,0x22,0x33,0x44"];
        result_of(Command::new(MIRFOLD).args(arguments).arg(file.path()))
    };
    assert!(moved(0xEA).contains(" = 0x00000033"), "{}", moved(0xEA));
    assert!(moved(0xE9).contains(" = 0x00000000"), "{}", moved(0xE9));
}
