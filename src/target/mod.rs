//! Targets: tables loaded from YAML, and what they say for one CPU.

mod classes;
mod conditions;
mod desc;
mod family;
mod opcodes;
mod positions;
mod selection;
mod tables;
mod versions;

use std::fmt;
use std::sync::Arc;

use classes::ClassCache;
use desc::Descriptions;
pub(crate) use desc::{Desc, Implied, Slot};
pub(crate) use family::{Conversion, Order, SlotSource};
use selection::Selection;
pub(crate) use selection::{Cost, Selectable};
pub use tables::TableError;
use tables::Tables;
pub(crate) use tables::{
    Bank, Banks, Class, ClassId, Element, Limits, Meaning, Opcode, OpcodeFlags, PhysReg, Primitive, Registers,
    Relation, Remedy, Restriction, RewriteRule, Role, SubReg, Takes, Workaround,
};
#[cfg(feature = "cli")]
pub(crate) use tables::{LLVM_VERSIONS, MAIN_LLVM_VERSION};

/// The width of one register of a tuple.
pub(crate) const WORD: u16 = 32;

/// The opcodes, registers and CPUs of an architecture. Cloning is cheap.
///
/// ```
/// let target = mirfold::Architecture::amdgpu().target("gfx1030", "+wavefrontsize64")?;
/// assert_eq!(target.wave_size(), 64);
/// # Ok::<(), mirfold::TargetError>(())
/// ```
#[derive(Clone)]
pub struct Architecture(Arc<ArchitectureData>);

struct ArchitectureData {
    tables: Tables,
    class_cache: ClassCache,
}

/// A CPU or a feature that an architecture doesn't have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// No CPU has this name.
    #[error("unknown CPU `{0}`")]
    UnknownCpu(String),
    /// No feature has this name.
    #[error("unknown feature `{0}`")]
    UnknownFeature(String),
}

impl Architecture {
    /// Loads an architecture from table files, each given as its name and its text.
    #[doc = example!(
        r#"let table = "{format: 1, cpus: [{name: tiny}], opcodes: [{names: [HALT], flags: [return]}]}";"#
        r#"let architecture = mirfold::Architecture::from_yaml(&[("tiny.yaml", table)])?;"#
        r#"assert_eq!(architecture.target("", "")?.cpu(), "tiny");"#
    )]
    pub fn from_yaml(files: &[(&str, &str)]) -> Result<Self, TableError> {
        Tables::load(None, files).map(Self::new)
    }

    /// This architecture with the opcodes, meanings or CPUs of more table files.
    #[doc = example!(
        r#"let table = "{format: 1, opcodes: [{names: [S_NEW_B32], operands_of: S_MOV_B32, flags: [scalar]}]}";"#
        r#"let target = mirfold::Architecture::amdgpu().extended(&[("new.yaml", table)])?.target("gfx900", "")?;"#
        r#"mirfold::Builder::new("f", &target).define("sreg_32", "S_NEW_B32", &[7.into()])?;"#
    )]
    pub fn extended(&self, files: &[(&str, &str)]) -> Result<Self, TableError> {
        Tables::load(Some(&self.0.tables), files).map(Self::new)
    }

    fn new(tables: Tables) -> Self {
        Self(Arc::new(ArchitectureData { tables, class_cache: ClassCache::default() }))
    }

    /// The names of the CPUs.
    pub fn cpus(&self) -> impl Iterator<Item = &str> {
        self.0.tables.cpus.iter().map(|cpu| cpu.name.as_str())
    }

    /// Chooses a CPU by its name or by a target id such as `gfx90a:xnack-`. An empty name gives the default one.
    /// `features` is written as llc's `-mattr`.
    #[doc = example!(
        r#"let target = mirfold::Architecture::amdgpu().target("gfx1100", "+wavefrontsize64,-real-true16")?;"#
        r#"assert_eq!((target.cpu(), target.wave_size()), ("gfx1100", 64));"#
    )]
    pub fn target(&self, cpu: &str, features: &str) -> Result<Target, TargetError> {
        let tables = &self.0.tables;
        if let Some((cpu, settings)) = cpu.split_once(':') {
            return self.target(cpu, &with_settings_of_target_id(settings, features)?);
        }
        let name = if cpu.is_empty() { &tables.default_cpu } else { cpu };
        let cpu = tables.cpus.iter().find(|cpu| cpu.name == name);
        let cpu = cpu.ok_or_else(|| TargetError::UnknownCpu(name.to_owned()))?;
        let mut enabled = vec![false; tables.feature_names.len()];
        for &feature in &cpu.features {
            enabled[usize::from(feature)] = true;
        }
        for word in features.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            let name = word.trim_start_matches(['+', '-']);
            let feature =
                tables.feature_names.find(name).ok_or_else(|| TargetError::UnknownFeature(name.to_owned()))?;
            let enable = !word.starts_with('-');
            if enable {
                for group in tables.exclusive_features.iter().filter(|group| group.contains(&feature)) {
                    for &alternative in group {
                        enabled[usize::from(alternative)] = false;
                    }
                }
            }
            enabled[usize::from(feature)] = enable;
        }
        Ok(Target::new(self.clone(), name, features, enabled))
    }

    /// Whether the tables know a feature of this name.
    pub fn has_feature(&self, name: &str) -> bool {
        self.0.tables.feature_names.find(name).is_some()
    }
}

/// Puts the settings of a target id, such as `sramecc+:xnack-`, before the features.
fn with_settings_of_target_id(settings: &str, features: &str) -> Result<String, TargetError> {
    let mut words = Vec::new();
    for setting in settings.split(':') {
        let Some(name) = setting.strip_suffix(['+', '-']) else {
            return Err(TargetError::UnknownFeature(setting.to_owned()));
        };
        words.push(format!("{}{name}", &setting[name.len()..]));
    }
    words.extend((!features.is_empty()).then(|| features.to_owned()));
    Ok(words.join(","))
}

impl fmt::Debug for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Architecture").field(&self.0.tables.name).finish()
    }
}

/// The special registers that have a role, as far as the target has them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RoleRegisters {
    /// The mask of active lanes, as wide as the wave.
    pub exec: Option<PhysReg>,
    /// The lane mask that short vector encodings imply (VCC), as wide as the wave.
    pub carry: Option<PhysReg>,
    /// The carry register as opcodes list it, which may be wider than the wave.
    listed_carry: Option<PhysReg>,
    /// The scalar condition bit (SCC).
    pub condition: Option<PhysReg>,
    /// M0.
    pub index: Option<PhysReg>,
    pub float_mode: Option<PhysReg>,
    pub null: Option<PhysReg>,
    pub narrow_only: Option<PhysReg>,
    pub scratch_resource: Option<PhysReg>,
}

/// One CPU of an [`Architecture`]. It is `Send` and `Sync`, and cloning is cheap.
#[derive(Clone)]
pub struct Target(Arc<TargetData>);

struct TargetData {
    architecture: Architecture,
    cpu: String,
    attributes: String,
    features: Vec<bool>,
    limits: Limits,
    roles: RoleRegisters,
    descriptions: Descriptions,
    selection: Selection,
}

impl Target {
    fn new(architecture: Architecture, cpu: &str, attributes: &str, features: Vec<bool>) -> Self {
        let tables = &architecture.0.tables;
        let mut limits = Limits::default();
        for rule in tables.limit_rules.iter().filter(|rule| rule.when.holds(&features)) {
            rule.set.apply(&mut limits);
        }
        let find = |name| tables.registers.find(name);
        let roles = RoleRegisters {
            exec: find(&limits.exec),
            carry: find(&limits.carry),
            listed_carry: find(&limits.listed_carry),
            condition: find(&limits.condition),
            index: find(&limits.index),
            float_mode: find(&limits.float_mode),
            null: find(&limits.null),
            scratch_resource: find(&limits.scratch_resource),
            narrow_only: find(&limits.narrow_only),
        };
        let descriptions = Descriptions::new(tables.opcode_names.len());
        Self(Arc::new(TargetData {
            architecture,
            cpu: cpu.to_owned(),
            attributes: attributes.to_owned(),
            features,
            limits,
            roles,
            descriptions,
            selection: Selection::new(),
        }))
    }

    /// The name of the CPU.
    pub fn cpu(&self) -> &str {
        &self.0.cpu
    }

    /// How many lanes a wave has.
    pub fn wave_size(&self) -> u32 {
        self.0.limits.wave_size.into()
    }

    pub(crate) fn architecture(&self) -> &Architecture {
        &self.0.architecture
    }

    /// Whether one is a clone of the other.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn is_default_cpu(&self) -> bool {
        self.0.cpu == self.tables().default_cpu
    }

    /// The features that were asked for, in the syntax of `-mattr`.
    pub(crate) fn attributes(&self) -> &str {
        &self.0.attributes
    }

    /// For code that models the hardware. Passes ask for limits and flags instead.
    pub(crate) fn has_feature(&self, name: &str) -> bool {
        self.tables().feature_names.find(name).is_some_and(|feature| self.0.features[usize::from(feature)])
    }

    fn tables(&self) -> &Tables {
        &self.0.architecture.0.tables
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.limits
    }

    pub(crate) fn roles(&self) -> &RoleRegisters {
        &self.0.roles
    }

    pub(crate) fn registers(&self) -> &Registers {
        &self.tables().registers
    }

    /// Tables name the full carry register, of which a narrow wave uses the low part.
    pub(crate) fn for_wave(&self, listed: PhysReg) -> PhysReg {
        match self.roles().carry {
            Some(carry) if Some(listed) == self.roles().listed_carry => carry,
            _ => listed,
        }
    }

    /// The way back from `for_wave`.
    pub(crate) fn as_listed(&self, used: PhysReg) -> PhysReg {
        match self.roles().listed_carry {
            Some(listed) if Some(used) == self.roles().carry => listed,
            _ => used,
        }
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Target").field(&self.0.cpu).field(&self.0.attributes).finish()
    }
}
