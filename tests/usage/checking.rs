//! `mirfold check`, `mirfold run` and `--check`.

use std::fs;
use std::process::{Command, Output};

use crate::{MIRFOLD, SAMPLE, TYPED, assert_refused, edited, mirfold, result_of, saved_forms, text};

/// A function that ends by showing `%r`. In the body, `;` ends a line and `!` stands for a vector
/// instruction's implicit operands, or `!!` for those of a float one.
pub(crate) fn function(body: &str) -> String {
    let head =
        "name: f\nmachineFunctionInfo:\n  mode: { ieee: false, fp32-output-denormals: false }\nbody: |\n  bb.0:\n";
    let inputs = "%a:vgpr_32 = COPY $vgpr0; %b:vgpr_32 = COPY $vgpr1; %s:sreg_32 = COPY $sgpr4";
    let body = format!("{inputs}; {body}; S_ENDPGM 0, implicit %r");
    let body = body.replace("!!", ", implicit $mode!").replace('!', ", implicit $exec");
    let indent = |line: &str| if line.starts_with("bb.") { "  " } else { "    " };
    body.split([';', '\n']).map(str::trim).fold(head.to_owned(), |text, line| text + indent(line) + line + "\n")
}

/// Runs a subcommand on files with these contents.
fn on_files(arguments: &[&str], contents: &[&str], then: impl FnOnce(&mut Command)) {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(MIRFOLD);
    command.args(arguments).arg("-mcpu=gfx900").current_dir(&directory);
    for (name, contents) in ["before.mir", "after.mir"].iter().zip(contents) {
        fs::write(directory.path().join(name), contents).unwrap();
        command.arg(name);
    }
    then(&mut command);
}

#[track_caller]
pub(crate) fn assert_outcome(arguments: &[&str], contents: &[&str], status: i32, expected: &str) {
    let mut output = None;
    on_files(arguments, contents, |command| output = command.output().ok());
    let Output { status: found, stdout, stderr } = output.unwrap();
    let report = text(&[stdout, stderr].concat());
    assert!(found.code() == Some(status) && report.contains(expected), "{found}: {report}\n{}", contents.join("\n"));
}

/// `right` is a sound rewrite of `before`, and `wrong` isn't.
#[track_caller]
pub(crate) fn tells_apart(before: &str, right: &str, wrong: &str) {
    let [before, right, wrong] = [before, right, wrong].map(function);
    assert_outcome(&["check"], &[&before, &right], 0, "1 equal, 0 different, 0 undecided");
    assert_outcome(&["check"], &[&before, &wrong], 1, "f: different");
}

#[test]
fn undefined_bits_may_be_refined_but_not_made() {
    let undefined = "%u:vgpr_32 = IMPLICIT_DEF";
    let before = format!("{undefined}; %r:vgpr_32 = V_AND_B32_e32 255, %u!");
    tells_apart(&before, "%r:vgpr_32 = V_MOV_B32_e32 7!", "%r:vgpr_32 = IMPLICIT_DEF");
    let sum = |high| {
        format!(
            "{undefined}; %p:vreg_64 = REG_SEQUENCE {high}, %subreg.sub1, %a, %subreg.sub0
        %w:vreg_64, %c:sreg_64 = V_MAD_U64_U32_e64 %b, 3, %p, 0!; %r:vgpr_32 = COPY %w.sub0"
        )
    };
    tells_apart(&sum("%u"), &sum("%b"), &edited(&sum("%u"), "%b, 3", "%b, 5"));
}

const COMPARE: &str = "%m:sreg_64_xexec = V_CMP_LT_U32_e64 9, %a!; %x:vgpr_32 = V_CNDMASK_B32_e64 0, %b, 0, 1, %m!";

/// Each makes `%w` from `%x`, which then is computed with more lanes on.
const WIDENERS: [&str; 6] = [
    "early-clobber %w:vgpr_32 = STRICT_WWM %x!",
    "early-clobber %w:vgpr_32 = STRICT_WQM %x!",
    "%w:vgpr_32 = WQM %x!",
    "%q:vgpr_32 = WQM %b!; S_NOP 0, implicit %q; %w:vgpr_32 = SOFT_WQM %x!",
    "%w:vgpr_32 = V_SET_INACTIVE_B32 0, %a, 0, %x, undef %u:sreg_64_xexec!",
    "%w:vgpr_32 = IMAGE_SAMPLE_V1_V1 %x, $sgpr8_sgpr9_sgpr10_sgpr11_sgpr12_sgpr13_sgpr14_sgpr15, \
     $sgpr16_sgpr17_sgpr18_sgpr19, 1, 0, 0, 0, 0, 0, 0, 0!",
];

fn masked_compare(widener: &str, mask: &str) -> String {
    format!("{COMPARE}; {widener}; S_NOP 0, implicit %w; %r:sreg_64 = {mask}")
}

const MASKED: &str = "S_AND_B64 %m, $exec, implicit-def dead $scc";

#[test]
fn a_compare_with_more_lanes_on_sets_bits_outside_exec() {
    for widener in WIDENERS {
        let before = masked_compare(widener, MASKED);
        tells_apart(&before, &edited(&before, "%m, $exec", "$exec, %m"), &masked_compare(widener, "COPY %m"));
    }
}

#[test]
fn a_compare_that_nothing_widens_has_no_such_bits() {
    let level_zero = edited(WIDENERS[5], "SAMPLE", "SAMPLE_LZ");
    let dead = "early-clobber %d:vgpr_32 = STRICT_WWM %x!; %w:vgpr_32 = COPY %x";
    let others = ["early-clobber %w:vgpr_32 = STRICT_WWM %b!", "%w:vgpr_32 = SOFT_WQM %x!", dead, &level_zero];
    for other in others.into_iter().chain([&*edited(WIDENERS[4], "%a, 0, %x", "%x, 0, %a")]) {
        let [before, after] = [MASKED, "COPY %m"].map(|mask| function(&masked_compare(other, mask)));
        assert_outcome(&["check"], &[&before, &after], 0, "1 equal");
    }
}

#[test]
fn helper_lanes_stay_on_until_the_last_instruction_that_needs_them() {
    let quads = "%w:vgpr_32 = WQM %b!";
    let early = |mask| masked_compare(quads, mask);
    assert_outcome(&["check"], &[&function(&early(MASKED)), &function(&early("COPY %m"))], 1, "different");
    let late = |mask| function(&format!("{quads}; {}", masked_compare("S_NOP 0", mask)));
    assert_outcome(&["check"], &[&late(MASKED), &late("COPY %m")], 0, "1 equal");
}

#[test]
fn exec_and_the_first_lane_differ_in_whole_wave_mode() {
    let wave = "early-clobber %w:vgpr_32 = STRICT_WWM %x!; S_NOP 0, implicit %w";
    for read in ["%e:sreg_32 = COPY $exec_lo", "%e:sreg_32_xm0 = V_READFIRSTLANE_B32 %a!"] {
        let again = read.replace("%e:", "%r:");
        let body = |result: &str| format!("{read}; %x:vgpr_32 = COPY %e; {wave}; {result}");
        tells_apart(
            &body(&again),
            &edited(&body(&again), "COPY %e;", "V_MOV_B32_e32 %e!;"),
            &body("%r:sreg_32 = COPY %e"),
        );
    }
    let select = |mask| {
        format!(
            "%e:sreg_64_xexec = {mask}; %x:vgpr_32 = V_CNDMASK_B32_e64 0, %a, 0, %b, %e!
            %l:sreg_32_xm0 = V_READLANE_B32 %x, 63; early-clobber %r:vgpr_32 = STRICT_WWM %l!"
        )
    };
    tells_apart(&select("COPY $exec"), &select("S_MOV_B64 -1"), &select("S_MOV_B64 0"));
}

#[test]
fn matrix_products_and_lane_reads_read_inactive_lanes() {
    let constant = "%k:vgpr_32 = V_MOV_B32_e32 1065353216!";
    let narrow = "%n:sreg_64 = V_CMP_LT_U32_e64 9, %b!; $exec = S_AND_B64 $exec, %n, implicit-def dead $scc";
    let sum = "%c:areg_128 = COPY $agpr0_agpr1_agpr2_agpr3";
    let product = "%r:areg_128 = V_MFMA_F32_4X4X1F32_e64 %k, %a, %c, 0, 0, 0!!";
    let lane = "%l:sreg_32_xm0 = V_READLANE_B32 %k, 5";
    for reader in [product, "%r:vgpr_32 = V_MOV_B32_e32 %l!"] {
        let orders = [[sum, constant, narrow], [constant, narrow, sum], [sum, narrow, constant]];
        let [before, right, wrong] = orders.map(|order| format!("{}; {lane}; {reader}", order.join("; ")));
        tells_apart(&before, &right, &wrong);
    }
}

#[test]
fn constants_expand_by_operand_type() {
    let and =
        |mask| format!("%p:sreg_64 = COPY $sgpr6_sgpr7; {mask}; %r:sreg_64 = S_AND_B64 %p, %k, implicit-def $scc");
    let before = and("%k:sreg_64 = S_MOV_B64_IMM_PSEUDO -4096");
    let halves = and("%l:sreg_32 = S_MOV_B32 -4096; %h:sreg_32 = S_MOV_B32 -1
        %k:sreg_64 = REG_SEQUENCE %l, %subreg.sub0, %h, %subreg.sub1");
    tells_apart(&before, &halves, &edited(&before, "%p, %k", "%p, -4096"));
    let add = |source| {
        format!("%k:sreg_32 = S_MOV_B32 1006648320; %r:vgpr_32 = V_PK_ADD_F16 8, %a, {source}, 0, 0, 0, 0, 0!!")
    };
    tells_apart(&add("8, %k"), &add("0, 15360"), &add("8, 15360"));
}

#[test]
fn output_modifiers_need_their_mode() {
    let before =
        "%x:vgpr_32 = V_RCP_F32_e64 0, %a, 0, 0!!; %r:vgpr_32 = nsz V_MUL_F32_e64 0, %x, 0, 1073741824, 0, 0!!";
    let after = "%r:vgpr_32 = V_RCP_F32_e64 0, %a, 0, 1!!";
    tells_apart(before, after, &edited(after, "0, 1!", "0, 2!"));
    for (old, new) in [("ieee: false", "ieee: true"), ("denormals: false", "denormals: true"), ("nsz ", "")] {
        let [before, after] = [before, after].map(|body| function(body).replace(old, new));
        assert_outcome(&["check"], &[&before, &after], 1, "differs in lane");
    }
}

#[test]
fn a_flag_that_frees_the_sign_of_zero_may_be_gained_only_after_allocation() {
    let product = |flag, factor| format!("%r:vgpr_32 = {flag}V_MUL_F32_e32 {factor}, %a!!");
    let sum = "%r:vgpr_32 = nsz V_FMA_F32_e64 0, 0, 0, %a, 1, 0, 0, 0!!";
    tells_apart(&product("nsz ", "0"), sum, &product("nsz ", "1065353216"));
    assert_outcome(&["check"], &[&function(&product("", "0")), &function(&product("nsz ", "0"))], 1, "f: different");

    let allocated = |flag, factor| {
        let product = format!("$vgpr1 = {flag}V_MUL_F32_e32 {factor}, $vgpr0, implicit $mode, implicit $exec");
        format!("name: f\nbody: |\n  bb.0:\n    {product}\n    S_ENDPGM 0, implicit $vgpr1\n")
    };
    assert_outcome(&["check"], &[&allocated("", "0"), &allocated("nsz ", "0")], 0, "1 equal");
    assert_outcome(&["check"], &[&allocated("", "0"), &allocated("nsz ", "2147483648")], 1, "f: different");
}

#[test]
fn a_paired_truth_table_is_plain_logic_where_the_cpu_has_no_other() {
    let paired = |table| {
        let pair = "V_DUAL_MOV_B32_e32_X_BITOP2_B32_e64_e96_gfx1250";
        function(&format!("$vgpr5, $vgpr6 = {pair} 0, $vgpr0, $vgpr1, {table}!; %r:vgpr_32 = COPY $vgpr6"))
    };
    let directory = tempfile::tempdir().unwrap();
    let [before, after] = ["before.mir", "after.mir"].map(|name| directory.path().join(name));
    for (opcode, right) in [("AND", 0x40), ("OR", 0x54), ("XOR", 0x14), ("XNOR", 0x41)] {
        for table in [0x40, 0x54, 0x14, 0x41] {
            fs::write(&after, paired(table)).unwrap();
            // LLVM 22 has `V_BITOP3` to confirm each table by.
            let by_table = format!("%r:vgpr_32 = V_BITOP3_B32_e64 %a, %b, 0, {right}!");
            for (version, body) in [("21", format!("%r:vgpr_32 = V_{opcode}_B32_e64 %a, %b!")), ("22", by_table)] {
                fs::write(&before, function(&body)).unwrap();
                let mut command = Command::new(MIRFOLD);
                command.args(["check", "-mcpu=gfx1250", "--llvm-version", version]).args([&before, &after]);
                assert_eq!(command.output().unwrap().status.code(), Some(i32::from(table != right)), "{body} {table}");
            }
        }
    }
}

#[test]
fn unknown_operations_commute_only_where_the_real_ones_do() {
    let lerp = |sources| format!("%r:vgpr_32 = V_LERP_U8_e64 {sources}!");
    let [before, right, wrong] = ["%a, %b, %s", "%b, %a, %s", "%a, %s, %b"].map(|sources| function(&lerp(sources)));
    assert_outcome(&["check"], &[&before, &right], 0, "1 equal");
    assert_outcome(&["check"], &[&before, &wrong], 3, "rests on V_LERP_U8_e64, which the interpreter doesn't model");
}

#[test]
fn stores_are_compared_by_address_and_data() {
    let store =
        |how| format!("%f:vgpr_32 = V_MOV_B32_e32 %stack.0!; %r:vgpr_32 = COPY %b; {how}, 0!, implicit $flat_scr");
    let with_stack = |how| function(&store(how)).replace("body:", "stack:\n  - { id: 0, size: 16 }\nbody:");
    let before = with_stack("SCRATCH_STORE_DWORD %a, %f, 4");
    assert_outcome(&["check"], &[&before, &with_stack("SCRATCH_STORE_DWORD_SADDR %a, %stack.0, 4")], 0, "1 equal");
    assert_outcome(&["check"], &[&before, &with_stack("SCRATCH_STORE_DWORD %a, %f, 8")], 1, "private memory at");
    assert_outcome(
        &["check"],
        &[&before, &with_stack("SCRATCH_STORE_DWORD %b, %f, 4")],
        1,
        "at `SCRATCH_STORE_DWORD %b",
    );
    assert_outcome(&["check"], &[&before, &function("%r:vgpr_32 = COPY %b")], 1, "nothing is stored");
}

#[test]
fn steering_passes_nested_conditions() {
    let nest = |value: u32| {
        let tests = (0..4).map(|depth| {
            format!(
                "%v{depth}:sreg_32 = COPY $sgpr{}; S_CMP_EQ_U32 %v{depth}, {}, implicit-def $scc
            S_CBRANCH_SCC0 %bb.5, implicit $scc; bb.{}:;",
                8 + depth,
                1000 + depth * 50,
                depth + 1
            )
        });
        function(&format!("{} S_NOP {value}, implicit %s; bb.5:; %r:vgpr_32 = COPY %a", tests.collect::<String>()))
    };
    assert_outcome(&["check"], &[&nest(0), &nest(0)], 0, "reached 6 of 6 blocks (100%)");
    assert_outcome(&["check"], &[&nest(0), &nest(1)], 1, "the side effects differ");
}

#[test]
fn a_load_keeps_its_cache_policy_and_its_address() {
    let load = |rest| format!("%p:vreg_64 = COPY $vgpr2_vgpr3; %x:vgpr_32 = GLOBAL_LOAD_DWORD %p, {rest}");
    let shown = load("8, 0!; %r:vgpr_32 = COPY %x");
    tells_apart(&shown, &shown, &edited(&shown, "8, 0", "8, 1"));

    let unused = load("8, 0!; %r:vgpr_32 = COPY %a");
    tells_apart(&unused, "%r:vgpr_32 = COPY %a", &edited(&unused, "8, 0", "12, 0"));
    let pair = [function("%r:vgpr_32 = COPY %a"), function(&unused)];
    assert_outcome(&["check"], &[&pair[0], &pair[1]], 1, "reads memory that the first doesn't");
    assert_outcome(&["check", "--allow-new-values"], &[&pair[0], &pair[1]], 0, "1 equal");
}

#[test]
fn a_threshold_that_moves_a_little_is_found() {
    let below = |comparison| {
        format!(
            "%x:vgpr_32 = V_MUL_F32_e32 1078530011, %a!!; {comparison}, %x, implicit-def $vcc!!
            %r:vgpr_32 = V_CNDMASK_B32_e32 0, %b, implicit $vcc!"
        )
    };
    let [before, right, wrong] =
        ["V_CMP_GT_F32_e32 1234567890", "V_CMP_GE_F32_e32 1234567889", "V_CMP_GT_F32_e32 1234567990"].map(below);
    tells_apart(&before, &right, &wrong);
}

#[test]
fn a_hash_that_is_only_compared_with_an_input_is_found() {
    let matches = |sources| {
        format!(
            "%k:sreg_32 = S_MOV_B32 123456789; %o:vgpr_32 = V_OR_B32_e32 1, %a!; %h:vgpr_32 = V_MUL_LO_U32_e64 %o, %k!
            %x:vgpr_32 = {sources}!; %m:sreg_64 = V_CMP_EQ_U32_e64 %s, %x!
            %r:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %m!"
        )
    };
    let [before, right, wrong] =
        ["V_MUL_LO_U32_e64 %h, %k", "V_MUL_LO_U32_e64 %k, %h", "V_MUL_LO_U32_e64 %h, %h"].map(matches);
    tells_apart(&before, &right, &wrong);
}

#[test]
fn steering_meets_a_condition_on_memory() {
    let guarded = |value: u32| {
        function(&format!(
            "%p:vreg_64 = COPY $sgpr6_sgpr7; %x:vgpr_32 = GLOBAL_LOAD_DWORD %p, 0, 0!
            %h:sreg_32 = S_MUL_I32 %s, 987654321; %o:sreg_32 = S_XOR_B32 %h, 123456789, implicit-def $scc
            %m:sreg_64 = V_CMP_EQ_U32_e64 %o, %x!; $vcc = COPY %m; S_CBRANCH_VCCZ %bb.2, implicit $vcc
            bb.1:; S_NOP {value}, implicit %s; bb.2:; %r:vgpr_32 = COPY %a"
        ))
    };
    assert_outcome(&["check"], &[&guarded(0), &guarded(0)], 0, "reached 3 of 3 blocks");
    assert_outcome(&["check"], &[&guarded(0), &guarded(1)], 1, "the side effects differ");
}

#[test]
fn what_is_not_decided_is_not_called_equal() {
    let endless = function("%r:vgpr_32 = COPY %a; bb.1:; S_BRANCH %bb.1; bb.2:").replace(", implicit %r", "");
    assert_outcome(&["check", "--fuel=5000"], &[&endless, &endless], 3, "no run got to the end within 5000 steps");
    assert_outcome(&["check"], &[&function("%r:vgpr_32 = COPY %a"), &endless], 1, "doesn't end");
    assert_outcome(&["run", "--fuel=5000"], &[&endless], 3, "didn't end within 5000 steps");

    let guess = function("%u:sreg_64 = IMPLICIT_DEF; $exec = COPY %u; %r:vgpr_32 = COPY %a");
    assert_outcome(&["check"], &[&guess, &guess], 3, "depends on an undefined value");

    let hashed = |factor: u32| {
        function(&format!(
            "%h:sreg_32 = S_MUL_I32 %s, {factor}; %x:sreg_32 = S_MUL_HI_U32 %h, 7654321
        S_CMP_EQ_U32 %x, 5555555, implicit-def $scc; %r:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc"
        ))
    };
    let pair = [hashed(123456789), hashed(987654321)];
    assert_outcome(&["check"], &[&pair[0], &pair[1]], 3, "computes a new value");
    assert_outcome(&["check", "--allow-new-values"], &[&pair[0], &pair[1]], 0, "1 equal");
}

#[test]
fn run_lists_the_active_lanes() {
    let set = ["run", "--exec=0xb", "--set=vgpr0=1,2,3,4", "--set", "$sgpr4=0.5", "--set=vgpr1=-1"];
    for (body, expected) in [
        ("%r:vgpr_32 = V_ADD_U32_e32 %a, %b!", "0x00000000 0x00000001 0x00000003"),
        ("%r:vgpr_32 = V_ADD_F32_e64 1, %s, 0, 1082130432, 0, 0!!", "0x40600000"),
        ("%r:sreg_32 = V_READLANE_B32 $vgpr0, 2", "0x00000003"),
        ("%r:sreg_32 = V_READLANE_B32 %a, 2", "0x????????"),
        ("%w:vgpr_32 = V_WRITELANE_B32 9, 1, %a; %r:vgpr_32 = COPY %w", "0x00000001 0x00000009 0x00000004"),
        // row_shr:1. The first lane has no source, and that of the last is inactive.
        ("%r:vgpr_32 = V_MOV_B32_dpp %b, %a, 273, 15, 15, 0!", "0xffffffff 0x00000001 0xffffffff"),
        ("%r:vgpr_32 = V_ADD_U32_dpp %b, %a, %a, 273, 15, 15, 1!", "0x00000001 0x00000003 0x00000004"),
        ("%m:sreg_64 = V_CMP_GT_U32_e64 %a, 1!; %r:sreg_32 = COPY %m.sub0", "0x0000000a"),
    ] {
        assert_outcome(&set, &[&function(body)], 0, &format!("with exec=0xb\n  %r = {expected}\n"));
    }
}

#[test]
fn the_main_command_checks_its_own_output() {
    let Output { status, stdout, stderr } = mirfold(&["--check"], SAMPLE).output().unwrap();
    assert!(status.success() && text(&stderr).contains(" equal, 0 different, 0 undecided"), "{}", text(&stderr));
    assert_eq!(text(&stdout), result_of(&mut mirfold(&[], SAMPLE)));
}

#[test]
fn a_wrong_table_is_caught_and_nothing_is_written() {
    let directory = tempfile::tempdir().unwrap();
    let [table, out] = ["wrong.yaml", "out.mir"].map(|name| directory.path().join(name));
    fs::write(&table, "format: 1\nmeanings:\n  - {opcodes: [S_ABSDIFF_I32], value: \"sub(a, b)\"}\n").unwrap();
    fs::write(&out, "kept").unwrap();
    let input = function("%r:sreg_32 = S_ABSDIFF_I32 3, 5, implicit-def dead $scc");
    let output = mirfold(&["--check", "-o"], input).arg(&out).arg("--extend-target").arg(&table).output().unwrap();
    assert!(text(&output.stderr).contains("f: different"), "{}", text(&output.stderr));
    assert_eq!((output.status.code(), &*fs::read_to_string(&out).unwrap()), (Some(1), "kept"));
}

#[test]
fn files_may_be_saved_in_any_way() {
    for (_, saved) in saved_forms(TYPED) {
        assert_outcome(&["check"], &[TYPED, &saved], 0, "1 equal");
    }
}

#[test]
fn bad_input_is_refused() {
    let (other, twice) = (edited(TYPED, "name: typed", "name: other"), TYPED.repeat(2));
    let not_ssa = edited(TYPED, "%1 = S_MOV_B32 7", "%1 = S_MOV_B32 7\n    %1 = S_MOV_B32 8");
    let not_ssa = edited(&not_ssa, "tracksRegLiveness", "isSSA");
    let cases: [(&[&str], &[&str], &str); 12] = [
        (&["check"], &[TYPED, &other], "after.mir: there is no function `typed`"),
        (&["check"], &[&twice, TYPED], "a second function is called `typed`"),
        (&["check"], &[TYPED, ""], "after.mir: the file has no function"),
        (&["check"], &[TYPED, &not_ssa], "after.mir:15"),
        (&["check"], &[TYPED, &edited(TYPED, "%1 = S_MOV_B32 7", "")], "%1 is never defined"),
        (&["check", "-", "-"], &[], "only one of the files"),
        (&["run"], &[SAMPLE], "choose one with --function"),
        (&["run", "--function=absent"], &[SAMPLE], "there is no function `absent`"),
        (&["run", "--set=vgpr0=4294967296"], &[TYPED], "no number of 32 bits"),
        (&["run", "--set=sgpr0=1,2"], &[TYPED], "room for 1"),
        (&["run", "--set=xgpr0=1"], &[TYPED], "unknown register `xgpr0`"),
        (&["run", "--exec=lots"], &[TYPED], "no mask of 64 lanes"),
    ];
    for (arguments, contents, expected) in cases {
        on_files(arguments, contents, |command| assert_refused(command, expected));
    }
}
