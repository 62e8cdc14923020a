//! Estimates for how many issue slots an instruction of the final assembly holds its unit.

use hashbrown::HashMap;
use mirfold::Target;
use mirfold::internals::TargetInternals;

/// These only steer the sequencer, or wait for something that is counted elsewhere.
const FREE: [&str; 6] = ["s_wait", "s_delay_alu", "s_clause", "s_set_inst_prefetch", "s_inst_prefetch", "s_code_end"];
/// Parts of a name that say how an operation is encoded, or that only some generations spell out.
const NOISE: [&str; 9] = ["E32", "E64", "DPP", "SDWA", "NC", "CO", "NUM", "1K", "DUAL"];

pub(super) struct Slots<'t> {
    target: &'t Target,
    /// The opcodes that have each stem.
    opcodes: HashMap<String, Vec<&'t str>>,
}

/// What the name of an opcode and its mnemonic have in common. Only the former has parts in lower case.
fn stem(name: &str) -> String {
    let counts_blocks = |part: &str| part.strip_suffix('B').is_some_and(|count| count.parse::<u8>().is_ok());
    let is_noise = |part: &str| NOISE.contains(&part) || counts_blocks(part) || part.contains(char::is_lowercase);
    name.split('_').filter(|part| !is_noise(part)).collect()
}

impl<'t> Slots<'t> {
    pub fn new(target: &'t Target) -> Self {
        let mut opcodes: HashMap<String, Vec<&str>> = HashMap::new();
        for name in target.vector_opcodes() {
            opcodes.entry(stem(name)).or_default().push(name);
        }
        Self { target, opcodes }
    }

    pub fn of(&self, mnemonic: &str, operands: &str) -> u64 {
        if mnemonic == "s_nop" {
            return 1 + operands.parse::<u16>().map_or(0, u64::from);
        }
        if FREE.iter().any(|start| mnemonic.starts_with(start)) {
            return 0;
        }
        let opcodes = self.opcodes.get(&stem(&mnemonic.to_ascii_uppercase())).into_iter().flatten();
        opcodes.filter_map(|opcode| self.target.issue_cost(opcode)).min().map_or(1, u64::from)
    }
}

#[cfg(test)]
mod tests {
    use mirfold::Architecture;

    use super::*;

    #[test]
    fn a_mnemonic_costs_what_its_opcode_does() {
        for (cpu, mnemonic, opcode) in [
            ("gfx1030", "v_mul_lo_u32", "V_MUL_LO_U32_e64"),
            ("gfx1030", "v_rcp_f32_e32", "V_RCP_F32_e32"),
            ("gfx1200", "v_mad_co_u64_u32", "V_MAD_U64_U32_gfx11_e64"),
            ("gfx1200", "v_max_num_f64_e32", "V_MAX_NUM_F64_e32"),
            ("gfx942", "v_mfma_f32_32x32x8_f16", "V_MFMA_F32_32X32X8F16_e64"),
        ] {
            let target = Architecture::amdgpu().target(cpu, "").unwrap();
            let cost = target.issue_cost(opcode).unwrap_or_else(|| panic!("{opcode}"));
            assert!(cost > 1, "{opcode}");
            assert_eq!(Slots::new(&target).of(mnemonic, ""), u64::from(cost), "{mnemonic}");
        }
    }
}
