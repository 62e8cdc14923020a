//! The AMDGPU tables of each LLVM version.

use std::path::Path;
use std::sync::OnceLock;

use super::tables::{LLVM_VERSIONS, MAIN_LLVM_VERSION, Origin, Tables};
use super::{Architecture, TableError, Target};

/// In the order of `LLVM_VERSIONS`.
static COMPILED: [&[u8]; LLVM_VERSIONS.len()] = [
    include_bytes!(concat!(env!("OUT_DIR"), "/amdgpu-19.bin")),
    include_bytes!(concat!(env!("OUT_DIR"), "/amdgpu-21.bin")),
    include_bytes!(concat!(env!("OUT_DIR"), "/amdgpu-22.bin")),
];

impl Architecture {
    /// The built-in tables: every amdgcn CPU of LLVM 22.
    pub fn amdgpu() -> Self {
        Self::amdgpu_of_llvm(MAIN_LLVM_VERSION).expect("the main version is built in")
    }

    /// The built-in tables of LLVM 19, 21 or 22. `None` for any other version.
    #[doc = example!(r#"assert!(mirfold::Architecture::amdgpu_of_llvm(19).unwrap().target("gfx940", "").is_ok());"#)]
    pub fn amdgpu_of_llvm(version: u32) -> Option<Self> {
        static DECODED: [OnceLock<Architecture>; LLVM_VERSIONS.len()] =
            [const { OnceLock::new() }; LLVM_VERSIONS.len()];
        let index = LLVM_VERSIONS.iter().position(|&known| known == version)?;
        let decode = || Self::new(postcard::from_bytes(COMPILED[index]).expect("the build script wrote these tables"));
        Some(DECODED[index].get_or_init(decode).clone())
    }

    /// The tables that `tools/dump-tables.sh` has written into a directory for some LLVM, with the built-in limits,
    /// meanings and rules.
    #[doc = example!(r#"let tables = mirfold::Architecture::from_llvm_dump("targets/amdgpu/llvm-19")?;"#
r#"assert!(tables.target("gfx940", "").is_ok());"#)]
    pub fn from_llvm_dump(directory: impl AsRef<Path>) -> Result<Self, TableError> {
        Tables::read_dump(directory.as_ref(), Origin::Borrowed).map(Self::new)
    }

    /// `None` for tables that were not dumped from LLVM.
    pub(crate) fn llvm_version(&self) -> Option<u32> {
        self.0.tables.llvm_version
    }

    /// For the end of a message: names another built-in version, if `fits` holds for its tables.
    pub(crate) fn version_hint(&self, fits: impl Fn(&Self) -> bool) -> String {
        let others = LLVM_VERSIONS.into_iter().filter(|&other| self.llvm_version().is_some_and(|own| own != other));
        let mut fitting = others.rev().filter(|&other| Self::amdgpu_of_llvm(other).is_some_and(|tables| fits(&tables)));
        let hint = |version| format!("; LLVM {version}'s tables would take it (--llvm-version {version})");
        fitting.next().map(hint).unwrap_or_default()
    }
}

impl Target {
    /// Whether its LLVM reads the key `flags` in a list of registers.
    pub(crate) fn has_register_flags(&self) -> bool {
        self.architecture().llvm_version().is_none_or(|version| version >= 20)
    }
}
