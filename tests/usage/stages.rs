//! What `mirfold check` makes of other passes than the fold: memory, opcodes without a model, and MIR after SSA.

use std::fs;

use crate::checking::{assert_outcome, function, tells_apart};
use crate::{assert_refused, edited, mirfold, text};

const POINTER: &str = "%p:vreg_64 = COPY $vgpr2_vgpr3; %r:vgpr_32 = COPY %a";

fn is(verdict: &str, before: &str, after: &str) {
    let status = ["equal", "different", "", "undecided"].iter().position(|&it| it == verdict).unwrap();
    assert_outcome(&["check"], &[&function(before), &function(after)], status as i32, &format!("1 {verdict}"));
}

#[test]
fn memory_is_compared_by_its_contents() {
    let words =
        |first, second| format!("{POINTER}; GLOBAL_STORE_DWORD %p, {first}, 0!; GLOBAL_STORE_DWORD %p, {second}, 0!");
    let pair = |low, high| {
        format!(
            "{POINTER}; %d:vreg_64 = REG_SEQUENCE {low}, %subreg.sub0, {high}, %subreg.sub1
            GLOBAL_STORE_DWORDX2 %p, %d, 0, 0!"
        )
    };
    tells_apart(&words("%a, 0", "%b, 4"), &pair("%a", "%b"), &pair("%b", "%a"));
    tells_apart(&words("%a, 0", "%b, 4"), &words("%b, 4", "%a, 0"), &words("%a, 0", "%b, 8"));
    tells_apart(&words("%a, 0", "%b, 0"), &words("%b, 0", "%b, 0"), &words("%b, 0", "%a, 0"));

    let word = format!("{POINTER}; GLOBAL_STORE_DWORD %p, %a, 0, 0!");
    let halves = format!("{POINTER}; GLOBAL_STORE_SHORT_D16_HI %p, %a, 2, 0!; GLOBAL_STORE_SHORT %p, %a, 0, 0!");
    tells_apart(&word, &halves, &edited(&halves, "_D16_HI", ""));
    let put_back = format!("{POINTER}; %x:vgpr_32 = GLOBAL_LOAD_DWORD %p, 0, 0!; GLOBAL_STORE_DWORD %p, %x, 0, 0!");
    tells_apart(&put_back, POINTER, &edited(&put_back, "%x, 0", "%x, 4"));
}

#[test]
fn volatile_and_atomic_accesses_keep_their_order() {
    for kind in ["volatile store", "store monotonic"] {
        let [first, second] = ["%a, 0", "%b, 4"].map(|it| format!("GLOBAL_STORE_DWORD %p, {it}, 0! :: ({kind} (s32))"));
        is("different", &format!("{POINTER}; {first}; {second}"), &format!("{POINTER}; {second}; {first}"));
    }
}

#[test]
fn no_access_moves_past_a_point_where_others_may_write() {
    let load = "%r:vgpr_32 = DS_READ_B32_gfx9 %a, 0, 0! :: (load (s32), addrspace 3)";
    let store = "%r:vgpr_32 = COPY %a; DS_WRITE_B32_gfx9 %a, %b, 0, 0!";
    let call = "$sgpr30_sgpr31 = SI_CALL $sgpr6_sgpr7, 0, csr_amdgpu";
    for point in ["S_BARRIER", "ATOMIC_FENCE 4, 2", "DS_ADD_U32_gfx9 %b, %b, 0, 0!", call] {
        for access in [load, store] {
            is("different", &format!("{point}; {access}"), &format!("{access}; {point}"));
        }
    }
    let invariant = edited(load, "(load", "(invariant load");
    is("equal", &format!("S_BARRIER; {invariant}"), &format!("{invariant}; S_BARRIER"));
    is("equal", &format!("S_WAITCNT 0; S_NOP 3; {load}"), &format!("{load}; S_SLEEP 1"));
}

#[test]
fn a_loop_around_a_compare_and_swap_ends() {
    let body = format!(
        "{POINTER}; bb.1:; %x:vgpr_32 = GLOBAL_LOAD_DWORD %p, 0, 0!; ATOMIC_FENCE 4, 2
        %d:vreg_64 = REG_SEQUENCE %a, %subreg.sub0, %x, %subreg.sub1; %y:vgpr_32 = GLOBAL_ATOMIC_CMPSWAP_RTN %p, %d, 0, 1!
        %m:sreg_64 = V_CMP_NE_U32_e64 %x, %y!; $exec = COPY %m; S_CBRANCH_EXECNZ %bb.1!; bb.2:"
    );
    assert_outcome(&["run", "--fuel=1000"], &[&function(&body)], 0, "S_ENDPGM");
}

#[test]
fn an_order_that_alias_analysis_may_allow_is_undecided() {
    let store = format!("{POINTER}; GLOBAL_STORE_DWORD %p, %b, 0, 0! :: (store (s32) into %ir.p)");
    for (name, verdict) in [("p", "different"), ("q", "undecided")] {
        let load = format!("%x:vgpr_32 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0! :: (load (s32) from %ir.{name})");
        is(
            verdict,
            &format!("{store}; {load}; S_NOP 0, implicit %x"),
            &format!("{load}; {store}; S_NOP 0, implicit %x"),
        );
    }
}

#[test]
fn a_difference_that_rests_on_an_opcode_without_a_model_names_it() {
    let unknown = "%x:vgpr_32 = V_SAD_U32_e64 %a, %b, 0, 0!";
    let known =
        "%l:vgpr_32 = V_MIN_U32_e32 %a, %b!; %h:vgpr_32 = V_MAX_U32_e32 %a, %b!; %x:vgpr_32 = V_SUB_U32_e32 %h, %l!";
    let uses = [
        "%r:vgpr_32 = COPY %x",
        "DS_WRITE_B32_gfx9 %a, %x, 0, 0!; %r:vgpr_32 = COPY %a",
        "DS_WRITE_B32_gfx9 %x, %a, 0, 0!; %r:vgpr_32 = COPY %a",
        "$exec = V_CMP_GT_U32_e64 %x, 9!; %r:vgpr_32 = COPY %a",
    ];
    for user in uses {
        let pair = [unknown, known].map(|value| function(&format!("{value}; {user}")));
        assert_outcome(&["check"], &[&pair[0], &pair[1]], 3, "rests on V_SAD_U32_e64");
    }
    let beside = |other| format!("{unknown}; S_NOP 0, implicit %x; %r:vgpr_32 = COPY {other}");
    is("different", &beside("%a"), &beside("%b"));
    let pair = ["S_TTRACEDATA implicit $m0; %r:vgpr_32 = COPY %a", "%r:vgpr_32 = COPY %a"].map(function);
    assert_outcome(&["check"], &[&pair[0], &pair[1]], 3, "rests on S_TTRACEDATA");
}

#[test]
fn an_opcode_that_only_a_table_explains_is_run_by_its_meaning() {
    let table = tempfile::NamedTempFile::new().unwrap();
    let meaning = "{opcodes: [V_SAD_U32_e64], value: \"add(sub(maxu(a, b), minu(a, b)), c)\"}";
    fs::write(&table, format!("format: 1\nmeanings: [{meaning}]\n")).unwrap();
    let (extension, before) =
        (format!("--extend-target={}", table.path().display()), function("%r:vgpr_32 = V_SAD_U32_e64 7, 20, 1, 0!"));
    let output = mirfold(&["--check", &extension], &before).output().unwrap();
    assert!(output.status.success() && text(&output.stdout).contains("V_MOV_B32_e32 14"));
    assert!(text(&output.stderr).contains("f: note: V_SAD_U32_e64 was run by the meaning in its table"));
    assert_outcome(&["check", &extension], &[&before, &function("%r:vgpr_32 = V_MOV_B32_e32 15!")], 1, "1 different");
}

#[test]
fn short_constants_extend_by_the_type_of_their_opcode() {
    let select =
        |compare: &str| format!("{compare}, implicit-def $scc; %r:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc");
    let [long, signed, unsigned] =
        ["S_CMP_EQ_U32 %s, -100", "S_CMPK_EQ_I32 %s, 65436", "S_CMPK_EQ_U32 %s, 65436"].map(select);
    tells_apart(&long, &signed, &unsigned);
    let sum = |rest| format!("%r:sreg_32 = {rest}, implicit-def dead $scc");
    tells_apart(&sum("S_ADD_I32 %s, -300"), &sum("S_ADDK_I32 %s, -300"), &sum("S_ADD_I32 %s, 65236"));
}

/// Lane n has 100 + n in `%x`.
const NUMBERED: &str = "%l:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 100!; %x:vgpr_32 = V_MBCNT_HI_U32_B32_e64 -1, %l!";

/// What a body leaves in `%r`, in each of 64 lanes.
fn lanes(cpu: &str, body: &str) -> Vec<u64> {
    let target = mirfold::Architecture::amdgpu().target(cpu, "+wavefrontsize64").unwrap();
    let function =
        mirfold::MirFile::parse(&function(&format!("{NUMBERED}; {body}"))).unwrap().function(0, &target).unwrap();
    let execution = mirfold::Run::new(&function).unwrap().execute();
    let (_, values) = execution.side_effects().last().unwrap().values().next().unwrap();
    values.into_iter().map(Option::unwrap).collect()
}

#[test]
fn permutes_read_the_lanes_that_the_manuals_name() {
    let bpermute = "%i:vgpr_32 = V_MUL_U32_U24_e32 12, %x!; %r:vgpr_32 = DS_BPERMUTE_B32 %i, %x, 8!";
    let rows = "%h:sreg_32 = S_MOV_B32 19088743; %r:vgpr_32 = V_PERMLANEX16_B32_e64 0, %x, 0, 5, 0, %h, %a, 0!";
    type ByLane = fn(u64) -> u64;
    let cases: [(&str, &str, ByLane); 7] = [
        ("gfx900", bpermute, |lane| 100 + (302 + 3 * lane) % 64),
        ("gfx1030", bpermute, |lane| 100 + (302 + 3 * lane) % 32 + lane / 32 * 32),
        ("gfx900", "%r:vgpr_32 = DS_SWIZZLE_B32 %x, 32795, 0!", |lane| 100 + (lane ^ 3)),
        ("gfx900", "%r:vgpr_32 = DS_SWIZZLE_B32 %x, 16415, 0!", |lane| 100 + (lane ^ 16)),
        ("gfx1100", "%r:vgpr_32 = V_PERMLANE64_B32 %x!", |lane| 100 + (lane ^ 32)),
        ("gfx1030", rows, |lane| {
            100 + (lane & 48 ^ 16) + [5, 0, 0, 0, 0, 0, 0, 0, 7, 6, 5, 4, 3, 2, 1, 0][lane as usize % 16]
        }),
        (
            "gfx950",
            "%z:vgpr_32 = V_MOV_B32_e32 7!; %q:vgpr_32, %r:vgpr_32 = V_PERMLANE32_SWAP_B32_e32 %x, %z!",
            |lane| {
                if lane < 32 { 132 + lane } else { 7 }
            },
        ),
    ];
    for (cpu, body, expected) in cases {
        assert_eq!(lanes(cpu, body), (0..64).map(expected).collect::<Vec<_>>(), "{body}");
    }
}

#[test]
fn a_matrix_product_sums_over_the_lanes_of_a_row_and_a_column() {
    // Lane n holds A[n % 16][n / 16] and B[n / 16][n % 16], and gets D[4 * (n / 16) + 1][n % 16] in its second register.
    let body = "%f:vgpr_32 = V_CVT_F32_U32_e32 %x!!; %d:areg_128 = V_MFMA_F32_16X16X4F32_e64 %f, %f, 0, 0, 0, 0!!
        %e:vgpr_32 = COPY %d.sub1; %r:vgpr_32 = V_CVT_U32_F32_e32 %e!!";
    let product = |lane: u64| (0..4).map(|k| (101 + 16 * k + 4 * (lane / 16)) * (100 + 16 * k + lane % 16)).sum();
    assert_eq!(lanes("gfx908", body), (0..64).map(product).collect::<Vec<u64>>());
}

#[test]
fn the_steps_of_a_division_give_the_quotient() {
    for (numerator, denominator) in [(1.0_f32, 3.0_f32), (-7.5, 1e-37), (1e30, 3e38), (3e-33, 11.0), (5.0, 0.0)] {
        let body = format!(
            "%n:vgpr_32 = V_MOV_B32_e32 {}!; %d:vgpr_32 = V_MOV_B32_e32 {}!
            %ds:vgpr_32, %u:sreg_64 = V_DIV_SCALE_F32_e64 0, %d, 0, %d, 0, %n, 0, 0!!
            %ns:vgpr_32, $vcc = V_DIV_SCALE_F32_e64 0, %n, 0, %d, 0, %n, 0, 0!!
            %i:vgpr_32 = V_RCP_F32_e32 %ds!!; %q:vgpr_32 = V_MUL_F32_e32 %ns, %i!!
            %e:vgpr_32 = V_FMA_F32_e64 1, %ds, 0, %q, 0, %ns, 0, 0!!
            %t:vgpr_32 = V_DIV_FMAS_F32_e64 0, %e, 0, %i, 0, %q, 0, 0, implicit $vcc!!
            %r:vgpr_32 = V_DIV_FIXUP_F32_e64 0, %t, 0, %d, 0, %n, 0, 0!!",
            numerator.to_bits(),
            denominator.to_bits()
        );
        assert_eq!(
            lanes("gfx900", &body)[0],
            u64::from((numerator / denominator).to_bits()),
            "{numerator} / {denominator}"
        );
    }
}

/// It keeps its first argument in a stack object and its second in a spill slot.
const ALLOCATED: &str = "\
name: f
tracksRegLiveness: true
isSSA: false
stack:
  - { id: 0, size: 4, offset: 0 }
  - { id: 1, size: 4, offset: 4, type: spill-slot }
machineFunctionInfo:
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  stackPtrOffsetReg: '$sgpr32'
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1
    BUFFER_STORE_DWORD_OFFEN $vgpr0, %stack.0, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 0, implicit $exec
    SI_SPILL_V32_SAVE $vgpr1, %stack.1, $sgpr32, 0, implicit $exec
    $vgpr1 = V_MOV_B32_e32 %stack.0, implicit $exec
    $vgpr0 = SI_SPILL_V32_RESTORE %stack.1, $sgpr32, 0, implicit $exec
    SI_RETURN implicit $vgpr0, implicit $vgpr1
";

#[test]
fn a_lowered_frame_is_compared_with_its_frame_indexes() {
    let head = edited(ALLOCATED.split("    BUFFER").next().unwrap(), "stack:", "frameInfo: { stackSize: 8 }\nstack:");
    let lowered = head
        + "    BUFFER_STORE_DWORD_OFFSET $vgpr0, $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr32, 0, 0, 0, implicit $exec
    BUFFER_STORE_DWORD_OFFSET $vgpr1, $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr32, 4, 0, 0, implicit $exec :: (store (s32) into %stack.1)
    $vgpr1 = V_LSHRREV_B32_e64 6, $sgpr32, implicit $exec
    $vgpr0 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr32, 4, 0, 0, implicit $exec :: (load (s32) from %stack.1)
    S_SETPC_B64_return undef $sgpr30_sgpr31, implicit $vgpr0, implicit $vgpr1\n";
    assert_outcome(&["check"], &[ALLOCATED, &lowered], 0, "1 equal");
    for (old, new, expected) in [
        ("_e64 6,", "_e64 5,", "$vgpr1 differs"),
        ("$sgpr32, 4, 0, 0, implicit $exec :: (load", "$sgpr32, 8, 0, 0, implicit $exec :: (load", "$vgpr0 differs"),
        ("$sgpr32, 4", "$sgpr32, 0", "private memory at"),
    ] {
        assert_outcome(&["check"], &[ALLOCATED, &edited(&lowered, old, new)], 1, expected);
    }
    assert_refused(&mut mirfold(&[], ALLOCATED), "3: `f` is not in SSA form: it comes from after PHI elimination");
}

#[test]
fn a_register_may_be_defined_twice_and_in_part() {
    let pair =
        |low| format!("undef %p.sub1:vreg_64 = COPY %b; %p.sub0 = COPY %b; %p.sub0 = COPY {low}; %r:vreg_64 = COPY %p");
    tells_apart("%r:vreg_64 = REG_SEQUENCE %a, %subreg.sub0, %b, %subreg.sub1", &pair("%a"), &pair("%b"));
}

#[test]
fn a_call_changes_the_registers_that_its_mask_leaves_out() {
    let across = |register, mask| {
        format!("{register} = COPY %a; $sgpr30_sgpr31 = SI_CALL $sgpr6_sgpr7, 0, {mask}; %r:vgpr_32 = COPY {register}")
    };
    for mask in ["csr_amdgpu", "CustomRegMask($sgpr6,$vgpr40)"] {
        tells_apart(&across("%k:vgpr_32", mask), &across("$vgpr40", mask), &across("$vgpr48", mask));
    }
}

#[test]
fn both_halves_of_a_dual_instruction_read_before_either_writes() {
    let dual = "$vgpr0, $vgpr1 = V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx11 7, $vgpr0!; %r:vgpr_32 = COPY $vgpr1";
    tells_apart("%r:vgpr_32 = COPY %a", dual, &edited(dual, "7, $vgpr0", "$vgpr0, 7"));
    assert_refused(&mut mirfold(&[], function(&edited(dual, "7, ", ""))), "V_DUAL has 4 explicit operands, not 3");
}

#[test]
fn two_reads_of_a_clock_are_two_values() {
    let reads =
        |chosen| format!("%x:sreg_64_xexec = S_MEMTIME; %y:sreg_64_xexec = S_MEMTIME; %r:sreg_64 = COPY {chosen}");
    is("equal", &reads("%x"), &reads("%x"));
    is("undecided", &reads("%x"), &reads("%y"));
}

#[test]
fn a_report_numbers_registers_as_its_file_does() {
    let sum = |number| {
        function(&format!("%70:vgpr_32 = V_ADD_U32_e32 {number}, %a!; S_NOP 0, implicit %70; %r:vgpr_32 = COPY %a"))
    };
    assert_outcome(&["check"], &[&sum(1), &sum(2)], 1, "`S_NOP 0, implicit %70`");
}

#[test]
fn an_unused_phi_takes_no_helper_lanes_away() {
    let around = |phi: &str| {
        format!(
            "name: f\nbody: |\n  bb.0:\n    %a:vgpr_32 = COPY $vgpr0\n    S_BRANCH %bb.1\n  bb.1:\n    %b:vgpr_32 = COPY %a
    S_CBRANCH_SCC1 %bb.3, implicit $scc\n  bb.2:\n    %n:vgpr_32 = V_NOT_B32_e32 %a, implicit $exec
    %d:vgpr_32 = V_MOV_B32_dpp %a, %n, 177, 15, 15, 1, implicit $exec\n    %w:vgpr_32 = WQM %d, implicit $exec
    S_NOP 0, implicit %w\n  bb.3:\n    {phi}\n    S_ENDPGM 0\n"
        )
    };
    assert_outcome(&["check"], &[&around("%p:vgpr_32 = PHI %b, %bb.1, %a, %bb.2"), &around("")], 0, "1 equal");
}

#[test]
fn a_loop_with_fewer_blocks_computes_nothing_new_by_getting_further() {
    let counting = |latch: &str, from: &str| {
        format!(
            "name: f\nbody: |\n  bb.0:\n    %n:sreg_32 = COPY $sgpr4\n    %z:sreg_32 = S_MOV_B32 0
  bb.1:\n    %i:sreg_32 = PHI %z, %bb.0, %j, {from}\n    %j:sreg_32 = S_ADD_I32 %i, 1, implicit-def dead $scc
{latch}    S_CMP_LT_U32 %j, %n, implicit-def $scc\n    S_CBRANCH_SCC1 %bb.1, implicit $scc
  bb.3:\n    S_ENDPGM 0, implicit %j\n"
        )
    };
    assert_outcome(&["check"], &[&counting("  bb.2:\n", "%bb.2"), &counting("", "%bb.1")], 0, "1 equal");
}
