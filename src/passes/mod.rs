//! The passes, and what they report.

mod dead_code;
mod debug_values;
mod draft;
mod editor;
mod exec;
mod flags;
mod fold;
mod report;
mod rule;

use crate::legality::check_ssa;
use crate::mir::{Cfg, Error, Function};
pub use report::{Leftover, Report};
pub(crate) use rule::Rule;

/// A transformation of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// `none`: changes nothing, and accepts functions that are not in SSA form.
    None,
    /// `si-fold-operands`: puts constants and copied registers into their users, and simplifies those.
    FoldOperands,
    /// `dead-mi-elimination`: removes instructions whose results nothing needs.
    DeadCode,
}

impl Pass {
    /// Every pass.
    pub const ALL: &[Self] = &[Self::None, Self::FoldOperands, Self::DeadCode];

    /// The name that `-run-pass` knows it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::FoldOperands => "si-fold-operands",
            Self::DeadCode => "dead-mi-elimination",
        }
    }

    /// The pass that has this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|pass| pass.name() == name)
    }

    /// Runs the pass. A function that is not in SSA form is an error, and stays as it was.
    pub fn run(self, function: &mut Function) -> Result<Report, Error> {
        let mut report = Report::default();
        if self == Self::None {
            return Ok(report);
        }
        let cfg = Cfg::new(function);
        check_ssa(function, &cfg)?;
        match self {
            Self::None => {}
            Self::FoldOperands => fold::run(function, cfg, &mut report),
            Self::DeadCode => dead_code::run(function, &cfg, &mut report),
        }
        Ok(report)
    }
}

/// Says, for each use of a constant or a copy that folding would leave in place, why.
pub fn explain(function: &Function) -> Result<Vec<Leftover>, Error> {
    let cfg = Cfg::new(function);
    check_ssa(function, &cfg)?;
    Ok(fold::explain(function, cfg))
}
