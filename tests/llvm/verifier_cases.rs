//! Pairs of functions that differ in one fault.

pub struct Case {
    pub cpu: &'static str,
    pub valid: String,
    pub faulty: String,
    /// Part of mirfold's message.
    pub cause: &'static str,
}

const FUNCTION: &str = "\
name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 4 }
machineFunctionInfo:
  stackPtrOffsetReg: '$sgpr32'
body: |
  bb.0:
    liveins: $vgpr0, $vgpr2_vgpr3, $sgpr4_sgpr5, $sgpr8_sgpr9_sgpr10_sgpr11
    %v:vgpr_32 = COPY $vgpr0
    %vv:vreg_64_align2 = COPY $vgpr2_vgpr3
    %ss:sreg_64 = COPY $sgpr4_sgpr5
    %buffer:sgpr_128 = COPY $sgpr8_sgpr9_sgpr10_sgpr11
    CODE
    S_ENDPGM 0
";

const DPP: &str = "%0:vgpr_32 = V_MOV_B32_dpp %v, %v, @, 15, 15, 0, implicit $exec";
const GLOBAL: &str = "%0:vgpr_32 = GLOBAL_LOAD_DWORD %vv, @, 0, implicit $exec";
const LOAD: &str = "%0:vgpr_32 = GLOBAL_LOAD_DWORD %vv, 0, 0, implicit $exec :: (@)";
const SCALAR: &str = "%0:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %ss, @, 0";
const BUFFER: &str = "%0:vgpr_32 = BUFFER_LOAD_DWORD_OFFSET %buffer, 0, @, 0, 0, implicit $exec";

/// The CPU, the code, what stands for its `@` in the valid and in the faulty function, and the cause.
#[rustfmt::skip]
const CASES: [[&str; 5]; 39] = [
    ["gfx900", "%0:vgpr_32 = COPY @", "$vgpr3", "$vgpr1", "$vgpr1 has no value here"],
    ["gfx900", "%0:vgpr_32 = COPY @$vgpr1", "undef ", "", "$vgpr1 has no value here"],
    ["gfx900", "%0:sreg_32 = COPY @", "$sgpr32", "$sgpr33", "$sgpr33 has no value here"],
    ["gfx1200", "%0:sreg_32 = COPY @", "$ttmp9", "$sgpr12", "$sgpr12 has no value here"],
    ["gfx900", "%0:sreg_32 = COPY @", "$m0", "$scc", "$scc has no value here"],
    ["gfx900", "%0:vgpr_32 = COPY @$vgpr0\n    %1:vgpr_32 = COPY $vgpr0", "", "killed ", "$vgpr0 has no value here"],
    ["gfx900", "$vcc = COPY %ss\n  bb.1:\n    @\n    %0:sreg_64 = COPY $vcc", "liveins: $vcc", "", "$vcc has no value here"],
    ["gfx900", "%0:vgpr_32 = COPY @ %v", "killed", "debug-use", "only a debug instruction"],
    ["gfx900", "%0:vgpr_32 = COPY killed @ %v", "undef", "killed", "`killed` is repeated"],
    ["gfx900", "%0:vgpr_32 = COPY @ %v", "killed", "dead", "only a definition can be `dead`"],
    ["gfx900", "@ %0:vgpr_32 = COPY %v", "dead", "killed", "only a read can be `killed`"],
    ["gfx900", "@ %0:vgpr_32 = COPY %v", "dead", "undef", "%0 is defined whole"],
    ["gfx900", "%0:sreg_32 = S_MOV_B32 @", "%stack.0", "%stack.1", "%stack.1 is not declared"],
    ["gfx900", "%0:sreg_32 = S_MOV_B32 @", "%stack.0", "%fixed-stack.0", "%fixed-stack.0 is not declared"],
    ["gfx900", "%0:sreg_32 = S_MOV_B32 %stack.0@", "", ".slot", "%stack.0 is not called `slot`"],
    ["gfx900", "%0:@ = COPY %v\n    %1:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec", "vgpr_32", "vreg_1", "%0 has no bank yet"],
    ["gfx900", "%0:vgpr_32 = V_NOT_B32_e32 %v, implicit $exec, @ %v", "implicit", "", "an explicit operand too many"],
    ["gfx900", "%0:vgpr_32@ = COPY %v", "(<2 x s16>)", "(vgpr)", "`(vgpr)` is no type"],
    ["gfx900", "%0:vgpr_32(s32) = COPY %v\n    %1:vgpr_32 = COPY %0(@)", "s32", "s32 s32", "%0 has type (s32) already"],
    ["gfx900", "bb.1 @:", "()", "bb.1", "a malformed attribute"],
    ["gfx900", "bb.1 (@):", "align 4", "aligned", "a malformed attribute"],
    ["gfx900", LOAD, "volatile load (s32) from %stack.0 + 4", "volatile volatile load (s32)", "no memory operand"],
    ["gfx900", LOAD, "load syncscope(\"agent\") acquire (s32)", "read (s32)", "no memory operand"],
    ["gfx900", LOAD, "load (s32) from `ptr addrspace(1) poison`", "load (s32) into %stack.0", "no memory operand"],
    ["gfx900", LOAD, "load (s32), align 8, addrspace 1", "load (s32), align 3", "no memory operand"],
    ["gfx900", LOAD, "\"amdgpu-noclobber\" load unknown-size, align 4", "load (s32), 1", "no memory operand"],
    ["gfx900", DPP, "257", "256", "dpp_ctrl cannot be 256"],
    ["gfx900", DPP, "323", "336", "dpp_ctrl cannot be 336"],
    ["gfx90a", DPP, "336", "352", "dpp_ctrl cannot be 352"],
    ["gfx1030", DPP, "352", "304", "dpp_ctrl cannot be 304"],
    ["gfx803", "%0:vgpr_32 = FLAT_LOAD_DWORD %vv, @, 0, implicit $exec, implicit $flat_scr", "0", "4", "offset cannot be 4"],
    ["gfx900", GLOBAL, "-4096", "4096", "offset cannot be 4096"],
    ["gfx1030", GLOBAL, "2047", "2048", "offset cannot be 2048"],
    ["gfx1100", GLOBAL, "4095", "-4097", "offset cannot be -4097"],
    ["gfx1200", GLOBAL, "8388607", "8388608", "offset cannot be 8388608"],
    ["gfx803", SCALAR, "1048575", "-4", "offset cannot be -4"],
    ["gfx900", SCALAR, "-4", "1048576", "offset cannot be 1048576"],
    ["gfx900", BUFFER, "4095", "4096", "offset cannot be 4096"],
    ["gfx900", "%0:vgpr_32 = DS_READ_B32_gfx9 %v, @, 0, implicit $exec", "65535", "65536", "offset cannot be 65536"],
];

pub fn all() -> impl Iterator<Item = Case> {
    let with = |code: &str, word| FUNCTION.replace("CODE", &code.replace('@', word));
    let case = |[cpu, code, valid, faulty, cause]: [&'static str; 5]| Case {
        cpu,
        valid: with(code, valid),
        faulty: with(code, faulty),
        cause,
    };
    let mut cases: Vec<Case> = CASES.into_iter().map(case).collect();
    let untracked = cases[0].faulty.replace("Liveness: true", "Liveness: false");
    cases.push(Case { valid: untracked, ..case(CASES[0]) });
    cases.into_iter()
}
