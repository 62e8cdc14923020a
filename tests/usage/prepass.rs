//! The prepass and tracked registers, as a back end uses them.

use mirfold::{Architecture, Fate, Function, MirFile, Pass, VReg, regalloc_prepass, verify};

fn parse(body: &str) -> Function {
    let target = Architecture::amdgpu().target("gfx90a", "").unwrap();
    let text = format!("name: test\nbody: |\n  bb.0:{body}");
    MirFile::parse(&text).unwrap().function(0, &target).unwrap()
}

fn register(function: &Function, name: &str) -> VReg {
    function.find_register(name).unwrap()
}

const FOLDS_AWAY: &str = "
    %0:vreg_64_align2 = COPY $vgpr0_vgpr1
    %1:sreg_64 = S_MOV_B64 -2
    %2:sreg_32 = COPY %1.sub1
    %3:vgpr_32 = V_AND_B32_e64 %2, %0.sub1, implicit $exec
    %4:vgpr_32 = V_MUL_LO_U32_e64 %3, %3, implicit $exec
  bb.1:
    %5:vgpr_32 = V_SUB_U32_e64 %2, %3, 0, implicit $exec
    S_ENDPGM 0, implicit %5
";

#[test]
fn replaced_registers_say_what_they_became() {
    let mut function = parse(FOLDS_AWAY);
    let [pair, high, masked, unused, kept] = ["%0", "%2", "%3", "%4", "%5"].map(|name| register(&function, name));
    regalloc_prepass(&mut function).unwrap();
    let fates = function.fates();
    assert_eq!((fates.of(high), fates.is_defined(high)), (Fate::Constant(-1), false));
    assert_eq!(fates.of(masked), Fate::Register { register: pair, offset: 32 });
    assert_eq!([fates.of(unused), fates.of(kept)], [Fate::Gone, Fate::Kept]);
}

#[test]
fn no_pass_removes_a_tracked_register() {
    for &pass in Pass::ALL {
        let mut function = parse(FOLDS_AWAY);
        let [high, unused] = ["%2", "%4"].map(|name| register(&function, name));
        let constant = function.track_constant("vreg_64_align2", 1 << 40).unwrap();
        function.track(high).and(function.track(unused)).unwrap();
        pass.run(&mut function).and(verify(&function)).unwrap();
        let fates = function.fates();
        assert!([high, unused, constant].iter().all(|&vreg| fates.is_defined(vreg)), "{pass:?}");
        assert_eq!([fates.of(high), fates.of(constant)], [Fate::Constant(-1), Fate::Constant(1 << 40)], "{pass:?}");
    }
}

#[test]
fn a_tracked_register_keeps_its_bank() {
    for (is_tracked, class) in [(false, "%1:agpr_32"), (true, "%1:vgpr_32")] {
        let mut function = parse(
            "
    %0:vreg_64_align2 = COPY $vgpr0_vgpr1
    %1:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec
    %2:agpr_32 = COPY %1
    S_ENDPGM 0, implicit %2",
        );
        if is_tracked {
            function.track(register(&function, "%1")).unwrap();
        }
        regalloc_prepass(&mut function).unwrap();
        assert!(function.to_string().contains(class), "{function}");
    }
}

#[test]
fn pressure_counts_live_parts_and_early_clobbers() {
    let mut function = parse(
        "
    %0:vreg_128_align2 = COPY $vgpr0_vgpr1_vgpr2_vgpr3
    %1:areg_128_align2 = COPY $agpr0_agpr1_agpr2_agpr3
  bb.1:
    early-clobber %2:areg_128_align2 = V_MFMA_F32_4X4X1F32_e64 %0.sub1, %0.sub3, %1, 0, 0, 0, implicit $mode, implicit $exec
    S_ENDPGM 0, implicit %2",
    );
    let prepass = regalloc_prepass(&mut function).unwrap();
    let pressures: Vec<_> = prepass.after().blocks().map(|(_, peak)| (peak.vector, peak.accumulator)).collect();
    assert_eq!(pressures, [(4, 4), (2, 8)]);
}

#[test]
fn mistakes_are_errors() {
    let mut function = parse("\n    %0:sreg_32 = S_ADD_I32 %0, 1, implicit-def dead $scc");
    let text = function.to_string();
    assert!(regalloc_prepass(&mut function).unwrap_err().message().contains("not in SSA form"));
    assert!(function.track(register(&parse(FOLDS_AWAY), "%5")).is_err());
    assert!(function.track_constant("vs_32", 1).is_err());
    assert!(function.track_constant("vreg_128", 1).is_err());
    assert_eq!(function.to_string(), text);
}
