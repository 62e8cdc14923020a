//! Decides for one CPU what the tables say about an opcode under conditions.

use super::tables::{FieldType, OperandFlags, Record};
use super::{Opcode, OpcodeFlags, Target, Workaround};

impl Target {
    fn holds(&self, condition: u16) -> bool {
        self.tables().conditions[usize::from(condition)].holds(&self.0.features)
    }

    pub(super) fn flags_of(&self, record: &Record) -> OpcodeFlags {
        let granted = record.conditional_flags.iter().filter(|entry| self.holds(entry.0));
        granted.fold(record.flags, |flags, entry| flags | entry.1)
    }

    pub(super) fn operand_flags_of(&self, opcode: Opcode) -> Box<[OperandFlags]> {
        let entries = self.tables().operand_flags.iter();
        entries.filter(|entry| entry.opcode == opcode && self.holds(entry.when)).copied().collect()
    }

    /// The workarounds that this CPU needs, each with its position in the tables.
    pub(crate) fn workarounds(&self) -> impl Iterator<Item = (u16, &Workaround)> {
        (0..).zip(&self.tables().workarounds).filter(|(_, entry)| entry.when.holds(&self.0.features))
    }

    /// The workarounds of all CPUs.
    pub(crate) fn all_workarounds(&self) -> &[Workaround] {
        &self.tables().workarounds
    }

    pub(super) fn issue_cost_of(&self, record: &Record) -> u8 {
        record.issue_costs.iter().rfind(|entry| self.holds(entry.0)).map_or(1, |entry| entry.1)
    }

    pub(super) fn field_bits_of(&self, record: &Record, position: u8) -> u8 {
        let masks = record.field_bits.iter().filter(|entry| entry.position == position && self.holds(entry.when));
        masks.fold(u8::MAX, |bits, entry| bits & entry.bits)
    }

    pub(super) fn field_type_of(&self, record: &Record, position: u8) -> FieldType {
        let last = record.field_types.iter().rfind(|entry| entry.position == position && self.holds(entry.when));
        last.map_or(FieldType::AS_WRITTEN, |entry| entry.field_type)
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
    fn a_field_is_read_through_its_width_and_sign() {
        let cases = [
            ("gfx900", "DS_READ_B32_gfx9", "offset", -25536, 40000),
            ("gfx900", "DS_READ_B32_gfx9", "offset", 40000, 40000),
            ("gfx900", "DS_ADD_RTN_U32_gfx9", "offset", -4, 65532),
            ("gfx900", "DS_READ2_B32_gfx9", "offset1", -1, 255),
            ("gfx900", "GLOBAL_LOAD_DWORD", "offset", -4096, -4096),
            ("gfx900", "GLOBAL_LOAD_DWORD", "offset", 4095, 4095),
            ("gfx1030", "GLOBAL_LOAD_DWORD", "offset", 4095, -1),
            ("gfx1200", "SCRATCH_LOAD_DWORD", "offset", 8388607, 8388607),
            ("gfx900", "BUFFER_LOAD_DWORD_OFFEN", "offset", 4095, 4095),
            ("gfx700", "S_BUFFER_LOAD_DWORD_IMM_ci", "offset", -1, 0xFFFF_FFFF),
            ("gfx803", "S_LOAD_DWORD_IMM", "offset", 0xF_FFFF, 0xF_FFFF),
            ("gfx900", "S_LOAD_DWORD_IMM", "offset", -4, -4),
            ("gfx900", "S_ADDK_I32", "simm16", 65535, -1),
            ("gfx900", "S_CMPK_LT_U32", "simm16", -1, 65535),
            ("gfx900", "S_SETREG_B32", "simm16", -2047, 0xF801),
            ("gfx900", "V_ADD_F32_e64", "clamp", -1, 1),
            ("gfx900", "V_MOV_B32_dpp", "row_mask", -1, 15),
            ("gfx950", "V_BITOP3_B32_e64", "bitop3", -128, 128),
        ];
        for (cpu, opcode, field, written, value) in cases {
            let target = Architecture::amdgpu().target(cpu, "").unwrap();
            let desc = target.desc(target.find_opcode(opcode).unwrap());
            let position = desc.fields().find(|&position| desc.slot_name(position) == field).unwrap();
            assert_eq!(desc.read_field(position, written), value, "{field} of {opcode} on {cpu}");
        }
    }

    #[test]
    fn a_field_type_needs_a_field_and_a_width() {
        for (types, cause) in [("{offst: u8}", "has a field `offst`"), ("{offset: u0}", "`u0` is none of the types")] {
            let table = format!("{{format: 1, amendments: [{{opcodes: ['DS_*'], field_types: {types}}}]}}");
            let error = Architecture::amdgpu().extended(&[("fields.yaml", &table)]).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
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
