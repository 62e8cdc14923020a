//! A target's tables in compiled form, before a CPU is chosen. The build script shares this module.

mod field;
mod limits;
mod load;
mod meaning;
mod names;
mod numbers;
mod opcode;
mod packed;
mod register;
mod rule;
mod workaround;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub(crate) use field::FieldType;
use field::TypedField;
pub(crate) use limits::{Condition, Cpu, FeatureId, LimitRule, Limits};
pub(crate) use load::Origin;
pub use load::TableError;
pub(crate) use load::amdgpu::{LLVM_VERSIONS, MAIN_LLVM_VERSION};
pub(crate) use meaning::{Meaning, Primitive};
pub(crate) use names::Names;
use numbers::Numbers;
pub(crate) use opcode::{
    Element, FieldBits, Implicit, ListedSlot, Opcode, OpcodeFlags, OperandFlags, Record, Relation, Role, Signature,
    Takes, TwinGroup,
};
use packed::Packed;
pub(crate) use register::{Bank, Banks, Class, ClassId, PhysReg, Registers, SubReg};
use rule::ByOp;
pub(crate) use rule::RewriteRule;
pub(crate) use workaround::{Remedy, Restriction, Workaround};

use crate::expr::OpSet;

/// Slots number mode classes from here, above every plain class.
const FIRST_MODE_CLASS: u16 = Names::CAPACITY as u16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub(crate) struct Tables {
    pub name: String,
    /// The major version of the LLVM that they were dumped from.
    pub llvm_version: Option<u32>,
    pub default_cpu: String,
    pub registers: Registers,

    pub feature_names: Names,
    /// Features of which a CPU has one at most, so that enabling one disables the others.
    pub exclusive_features: Vec<Vec<FeatureId>>,
    pub cpus: Vec<Cpu>,
    pub conditions: Vec<Condition>,
    pub limit_rules: Vec<LimitRule>,

    pub opcode_names: Names,
    /// For each opcode, the number of its record.
    opcode_records: Numbers<2>,
    /// For each opcode, the number of its family plus one, or 0.
    opcode_families: Numbers<2>,
    pub records: Packed<Record>,
    pub signatures: Packed<Signature>,
    pub implicits: Packed<Implicit>,
    pub slot_names: Names,
    /// Classes that depend on the hardware mode.
    pub mode_classes: Vec<Vec<ClassId>>,
    pub families: Packed<TwinGroup>,
    pub pairs: Vec<(Relation, [Opcode; 2])>,
    pub primitives: Vec<(Primitive, Opcode)>,
    pub meanings: Vec<Meaning>,
    /// The opcodes with a formula, by its outermost operation. A later file may have given one another meaning.
    pub opcodes_by_op: ByOp<Opcode>,
    pub moves_and_jumps: Vec<Opcode>,
    pub rules: Vec<RewriteRule>,
    /// Positions in `rules`, by the outermost operation of `from`.
    pub rules_by_op: ByOp<u16>,
    pub ops_with_demanded_rules: OpSet,
    pub operand_flags: Vec<OperandFlags>,
    pub workarounds: Vec<Workaround>,
}

impl Tables {
    pub fn record_of(&self, opcode: Opcode) -> usize {
        self.opcode_records.get(opcode.0.into())
    }

    pub fn record(&self, opcode: Opcode) -> Cow<'_, Record> {
        self.records.item(self.record_of(opcode))
    }

    pub fn family_of(&self, opcode: Opcode) -> Option<usize> {
        self.opcode_families.get(opcode.0.into()).checked_sub(1)
    }

    /// The class of a slot's registers in a hardware mode. The last column stands for later modes.
    pub fn slot_class(&self, slot: &ListedSlot, mode: u8) -> Option<ClassId> {
        let class = slot.class?;
        let Some(index) = class.checked_sub(FIRST_MODE_CLASS) else {
            return Some(ClassId(class));
        };
        let by_mode = &self.mode_classes[usize::from(index)];
        by_mode.get(usize::from(mode)).or(by_mode.last()).copied()
    }
}
