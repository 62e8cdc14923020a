//! The YAML form of a table file. `docs/reference/targets.md` describes it.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use serde::Deserialize;

use super::super::limits::LimitChanges;
use super::super::{Bank, Element, Primitive, Remedy, Restriction, Takes};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TableFile {
    pub format: Option<u32>,
    pub name: Option<String>,
    pub llvm_version: Option<u32>,
    pub default_cpu: Option<String>,
    pub features: Vec<String>,
    pub exclusive_features: Vec<Vec<String>>,
    pub cpus: Vec<Cpu>,
    pub limits: Vec<LimitRule>,
    pub register_files: Vec<RegisterFile>,
    pub special_registers: Vec<Special>,
    pub subregisters: Vec<Subregister>,
    pub classes: Vec<Class>,
    #[serde(deserialize_with = "crate::yaml::unique_keys")]
    pub mode_classes: BTreeMap<String, Vec<String>>,
    #[serde(deserialize_with = "crate::yaml::unique_keys")]
    pub signatures: BTreeMap<String, Vec<Operand>>,
    pub opcodes: Vec<Opcodes>,
    pub amendments: Vec<Amendment>,
    pub twins: Vec<Twins>,
    pub meanings: Vec<Meaning>,
    pub rules: Vec<Rule>,
    pub later_passes: Vec<LaterPass>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Cpu {
    pub name: String,
    #[serde(default)]
    pub features: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LimitRule {
    #[serde(default)]
    pub when: Vec<String>,
    pub set: LimitChanges,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RegisterFile {
    pub name: String,
    pub count: u16,
    pub bank: Bank,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Special {
    pub name: String,
    pub offset: u16,
    pub bits: u16,
    #[serde(default)]
    pub constant: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Subregister {
    pub name: String,
    pub offset: u16,
    pub bits: u16,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Class {
    pub name: String,
    pub bits: u16,
    pub allocatable: Option<bool>,
    #[serde(default)]
    pub runs: Vec<Run>,
    #[serde(default)]
    pub registers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Run {
    pub file: String,
    pub bits: u16,
    #[serde(default)]
    pub offset: u16,
    pub step: u16,
    pub count: u16,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Operand {
    pub name: Option<String>,
    pub def: bool,
    pub class: Option<String>,
    pub takes: Option<Takes>,
    #[serde(rename = "type")]
    pub element: Option<Element>,
    pub tied: Option<u8>,
    pub early_clobber: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Opcodes {
    pub names: Vec<String>,
    pub signature: Option<String>,
    pub operands_of: Option<String>,
    pub operands: Vec<Operand>,
    pub flags: Vec<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub needs: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Amendment {
    pub opcodes: Vec<String>,
    pub except: Vec<String>,
    pub flags: Vec<String>,
    pub when: Vec<String>,
    pub if_operand: Option<OperandValues>,
    pub clear: Vec<String>,
    pub needs: Vec<String>,
    pub issue_cost: Option<NonZeroU8>,
    #[serde(deserialize_with = "crate::yaml::unique_keys")]
    pub field_bits: BTreeMap<String, u8>,
    #[serde(deserialize_with = "crate::yaml::unique_keys")]
    pub field_types: BTreeMap<String, String>,
    #[serde(deserialize_with = "crate::yaml::unique_keys")]
    pub operands: BTreeMap<u8, OperandChange>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OperandChange {
    pub name: Option<String>,
    pub takes: Option<Takes>,
    #[serde(rename = "type")]
    pub element: Option<Element>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Twins {
    pub same: Vec<String>,
    pub swapped: Option<[String; 2]>,
    pub negated: Option<[String; 2]>,
    pub high_half: Option<[String; 2]>,
    pub scalar_address: Option<[String; 2]>,
    pub untied: Option<[String; 2]>,
    pub stores_high_half: Option<[String; 2]>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Meaning {
    pub opcodes: Vec<String>,
    pub value: Option<String>,
    pub flag: Option<String>,
    pub taken: Option<String>,
    pub lane_read: bool,
    pub float: Option<Float>,
    pub range: Option<[i32; 2]>,
    pub adds: Option<[i32; 2]>,
    pub primitive: Option<Primitive>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Float {
    pub result: Element,
    /// A short way to give the `value`.
    pub op: Option<FloatOp>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FloatOp {
    Add,
    Mul,
    Max,
    Median,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub name: String,
    pub from: String,
    pub to: String,
    pub when: Option<String>,
    pub bits: Option<Vec<u16>>,
    #[serde(default)]
    pub break_even: bool,
    #[serde(default)]
    pub quiet: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OperandValues {
    pub position: u8,
    pub values: Vec<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LaterPass {
    pub name: String,
    pub pass: String,
    pub reason: String,
    pub test: String,
    #[serde(default)]
    pub when: Vec<String>,
    pub remedy: Remedy,
    #[serde(default)]
    pub opcodes: Vec<String>,
    #[serde(default)]
    pub readers: Vec<String>,
    pub operand: Option<String>,
    pub only: Option<Restriction>,
}
