//! Architectures, their CPUs, and the ids of the names in their tables.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use mirfold::host::{ClassId, InstructionFlags, OpcodeId, PhysicalId, SubregisterId};
use mirfold::{Architecture, Target};

use crate::boundary::{answer, array, c_string, given, text, Result};
use crate::error::MirfoldError;

/// In place of an id, says that there is none.
pub const MIRFOLD_NONE: u32 = 0xFFFF_FFFF;

/// A kind of name. Ids hold for every CPU of an architecture.
pub type MirfoldTable = u32;
/// Such as `V_ADD_U32_e64`.
pub const MIRFOLD_TABLE_OPCODES: MirfoldTable = 0;
/// Such as `vgpr_32`.
pub const MIRFOLD_TABLE_CLASSES: MirfoldTable = 1;
/// Such as `sub0`. None has the id 0.
pub const MIRFOLD_TABLE_SUBREGISTERS: MirfoldTable = 2;
/// Such as `vgpr0_vgpr1`. None has the id 0.
pub const MIRFOLD_TABLE_REGISTERS: MirfoldTable = 3;
/// Such as `nsz`, `starts-bundle` and `in-bundle`. Each id is one bit, and has no way back to its name.
pub const MIRFOLD_TABLE_FLAGS: MirfoldTable = 4;

/// The opcodes, registers and CPUs of an architecture.
pub struct MirfoldArchitecture(Architecture);

/// One CPU of an architecture, which it keeps alive.
pub struct MirfoldTarget(pub(crate) Target);

/// A table in YAML.
#[repr(C)]
pub struct MirfoldTableFile {
    /// For messages.
    pub name: *const c_char,
    pub text: *const c_char,
}

/// The built-in tables: every amdgcn CPU of LLVM 22.
#[no_mangle]
pub extern "C" fn mirfold_architecture_amdgpu(
    architecture: Option<&mut MaybeUninit<Box<MirfoldArchitecture>>>,
) -> Option<Box<MirfoldError>> {
    answer(architecture, || Ok(Box::new(MirfoldArchitecture(Architecture::amdgpu()))))
}

/// The built-in tables of LLVM 19, 21 or 22.
#[no_mangle]
pub extern "C" fn mirfold_architecture_amdgpu_of_llvm(
    version: u32,
    architecture: Option<&mut MaybeUninit<Box<MirfoldArchitecture>>>,
) -> Option<Box<MirfoldError>> {
    let missing = || MirfoldError::invalid(format!("the tables of LLVM {version} are not built in"));
    answer(architecture, || {
        Ok(Box::new(MirfoldArchitecture(Architecture::amdgpu_of_llvm(version).ok_or_else(missing)?)))
    })
}

/// The tables that `tools/dump-tables.sh` has written into the directory.
#[no_mangle]
pub unsafe extern "C" fn mirfold_architecture_from_llvm_dump(
    directory: *const c_char,
    architecture: Option<&mut MaybeUninit<Box<MirfoldArchitecture>>>,
) -> Option<Box<MirfoldError>> {
    answer(architecture, || Ok(Box::new(MirfoldArchitecture(Architecture::from_llvm_dump(&*text(directory)?)?))))
}

/// The architecture that the files describe, on top of `base` unless that is NULL.
#[no_mangle]
pub unsafe extern "C" fn mirfold_architecture_load(
    base: Option<&MirfoldArchitecture>,
    files: *const MirfoldTableFile,
    file_count: usize,
    architecture: Option<&mut MaybeUninit<Box<MirfoldArchitecture>>>,
) -> Option<Box<MirfoldError>> {
    answer(architecture, || {
        let files = array(files, file_count)?.iter().map(|file| Ok((text(file.name)?, text(file.text)?)));
        let files = files.collect::<Result<Vec<_>>>()?;
        let files: Vec<(&str, &str)> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
        let loaded = base.map_or_else(|| Architecture::from_yaml(&files), |base| base.0.extended(&files))?;
        Ok(Box::new(MirfoldArchitecture(loaded)))
    })
}

#[no_mangle]
pub unsafe extern "C" fn mirfold_architecture_has_feature(
    architecture: Option<&MirfoldArchitecture>,
    name: *const c_char,
) -> bool {
    architecture.zip(text(name).ok()).is_some_and(|(architecture, name)| architecture.0.has_feature(&name))
}

#[no_mangle]
pub extern "C" fn mirfold_architecture_free(architecture: Option<Box<MirfoldArchitecture>>) {
    drop(architecture);
}

/// Chooses a CPU by its name or a target id, or with an empty name the default one. `features` is written as llc's `-mattr`.
#[no_mangle]
pub unsafe extern "C" fn mirfold_target_new(
    architecture: Option<&MirfoldArchitecture>,
    cpu: *const c_char,
    features: *const c_char,
    target: Option<&mut MaybeUninit<Box<MirfoldTarget>>>,
) -> Option<Box<MirfoldError>> {
    answer(target, || Ok(Box::new(MirfoldTarget(given(architecture)?.0.target(&text(cpu)?, &text(features)?)?))))
}

/// The id of a name, or `MIRFOLD_NONE`.
#[no_mangle]
pub unsafe extern "C" fn mirfold_target_find(
    target: Option<&MirfoldTarget>,
    table: MirfoldTable,
    name: *const c_char,
) -> u32 {
    let (Some(MirfoldTarget(target)), Ok(name)) = (target, text(name)) else { return MIRFOLD_NONE };
    let found = match table {
        MIRFOLD_TABLE_OPCODES => OpcodeId::find(target, &name).map(u32::from),
        MIRFOLD_TABLE_CLASSES => ClassId::find(target, &name).map(u32::from),
        MIRFOLD_TABLE_SUBREGISTERS => SubregisterId::find(target, &name).map(u32::from),
        MIRFOLD_TABLE_REGISTERS => PhysicalId::find(target, &name).map(u32::from),
        MIRFOLD_TABLE_FLAGS => InstructionFlags::find(&name).map(u32::from),
        _ => None,
    };
    found.unwrap_or(MIRFOLD_NONE)
}

/// The name that has an id, for `mirfold_string_free`.
#[no_mangle]
pub extern "C" fn mirfold_target_name(
    target: Option<&MirfoldTarget>,
    table: MirfoldTable,
    id: u32,
    name: Option<&mut MaybeUninit<*mut c_char>>,
) -> Option<Box<MirfoldError>> {
    answer(name, || {
        let target = &given(target)?.0;
        let name = match table {
            MIRFOLD_TABLE_OPCODES => OpcodeId::from(id).name(target).map(c_string),
            MIRFOLD_TABLE_CLASSES => ClassId::from(id).name(target).map(c_string),
            MIRFOLD_TABLE_SUBREGISTERS => SubregisterId::from(id).name(target).map(c_string),
            MIRFOLD_TABLE_REGISTERS => PhysicalId::from(id).name(target).map(c_string),
            _ => None,
        };
        Ok(name.ok_or_else(|| MirfoldError::invalid(format!("no name in table {table} has the id {id}")))?.into_raw())
    })
}

#[no_mangle]
pub extern "C" fn mirfold_target_free(target: Option<Box<MirfoldTarget>>) {
    drop(target);
}
