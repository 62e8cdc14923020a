//! Folds operands in SSA machine IR for AMDGPU and targets like it.
//!
//! ```
//! use mirfold::{Architecture, MirFile, Pass};
//!
//! let text = "
//! name: add_seven
//! body: |
//!   bb.0:
//!     liveins: $vgpr0
//!     %0:vgpr_32 = COPY $vgpr0
//!     %1:sreg_32 = S_MOV_B32 7
//!     %2:vgpr_32 = V_ADD_U32_e64 %1, %0, 0, implicit $exec
//!     S_ENDPGM 0, implicit %2
//! ";
//! let target = Architecture::amdgpu().target("gfx900", "")?;
//! let mut function = MirFile::parse(text)?.function(0, &target)?;
//! Pass::FoldOperands.run(&mut function)?;
//! assert!(function.to_string().contains("V_ADD_U32_e64 7, %0"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "some helpers serve only the command, whose build finds unused ones")
)]

#[cfg(doctest)]
#[doc = include_str!("../docs/guide/library.md")]
mod manual {}

#[macro_use]
mod example;

mod analysis;
mod build;
#[cfg(feature = "check")]
mod check;
mod edit;
mod expr;
#[doc(hidden)]
pub mod internals;
#[cfg(feature = "check")]
mod interp;
mod legality;
mod message;
mod mir;
mod passes;
mod target;
mod text;
#[cfg(feature = "cli")]
mod tools;
mod yaml;

pub use analysis::{Liveness, Pressure};
pub use build::{Argument, Builder, Label, Register, host};
#[cfg(feature = "check")]
pub use check::{CheckOptions, Outcome, check, check_with};
#[cfg(feature = "check")]
pub use interp::{Execution, Run, SideEffect};
pub use legality::verify;
pub use mir::{Block, BlockView, Error, ErrorKind, Function, InstructionView, OperandKind, OperandView, VReg};
pub use passes::{Fate, Fates, Leftover, Options, Pass, Prepass, Report, Rewrite, explain, regalloc_prepass};
pub use target::{Architecture, TableError, Target, TargetError};
pub use text::MirFile;
