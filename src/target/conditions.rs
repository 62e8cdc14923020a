//! Decides for one CPU what the tables say about an opcode under conditions.

use super::tables::Record;
use super::{OpcodeFlags, Target};

impl Target {
    fn holds(&self, condition: u16) -> bool {
        self.tables().conditions[usize::from(condition)].holds(&self.0.features)
    }

    pub(super) fn flags_of(&self, record: &Record) -> OpcodeFlags {
        let granted = record.conditional_flags.iter().filter(|entry| self.holds(entry.0));
        granted.fold(record.flags, |flags, entry| flags | entry.1)
    }

    pub(super) fn issue_cost_of(&self, record: &Record) -> u8 {
        record.issue_costs.iter().rfind(|entry| self.holds(entry.0)).map_or(1, |entry| entry.1)
    }

    pub(super) fn field_bits_of(&self, record: &Record, position: u8) -> u8 {
        let masks = record.field_bits.iter().filter(|entry| entry.position == position && self.holds(entry.when));
        masks.fold(u8::MAX, |bits, entry| bits & entry.bits)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Architecture, Target};

    fn cost(target: &Target, name: &str) -> u8 {
        target.desc(target.find_opcode(name).unwrap()).issue_cost
    }

    #[test]
    fn a_full_multiply_issues_at_quarter_rate() {
        for cpu in ["gfx700", "gfx803", "gfx900", "gfx908", "gfx1030", "gfx1100", "gfx1200"] {
            let target = Architecture::amdgpu().target(cpu, "").unwrap();
            let costs =
                ["V_MUL_LO_U32_e64", "V_MUL_U32_U24_e64", "V_FMA_F32_e64", "S_MUL_I32"].map(|it| cost(&target, it));
            assert_eq!(costs, [4, 1, 1, 1], "{cpu}");
        }
    }

    #[test]
    fn the_last_cost_that_holds_counts() {
        let table = "{format: 1, amendments: [{opcodes: [V_MUL_LO_U32_e64], when: [gfx10-insts], issue_cost: 2}]}";
        let extended = Architecture::amdgpu().extended(&[("costs.yaml", table)]).unwrap();
        let costs = ["gfx900", "gfx1030"].map(|cpu| cost(&extended.target(cpu, "").unwrap(), "V_MUL_LO_U32_e64"));
        assert_eq!(costs, [4, 2]);
    }
}
