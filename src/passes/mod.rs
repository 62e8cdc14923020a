//! The passes, and what they report.

mod dead_code;
mod fold;
mod pipeline;
mod prepass;
mod rules;
mod tracking;

use crate::analysis::Cfg;
use crate::edit::Log;
pub use crate::edit::{Leftover, Options, Report, Rewrite};
use crate::legality::check_ssa;
use crate::mir::{Error, Function};
pub use pipeline::Pipeline;
pub use prepass::{Prepass, regalloc_prepass};
use prepass::{banks, legalize, sink};
pub use tracking::{Fate, Fates};

/// A transformation of one function.
#[doc = example!(
    "mirfold::Pass::FoldOperands.run(&mut function)?;"
    "assert_eq!(function.instruction_count(), 3);"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// `none`: changes nothing, and accepts functions that are not in SSA form.
    None,
    /// `si-fold-operands`: puts constants and copied registers into their users, and simplifies those.
    FoldOperands,
    /// `dead-mi-elimination`: removes instructions whose results nothing needs.
    DeadCode,
    /// `legalize-operands`: puts into registers the operands that an instruction cannot encode.
    LegalizeOperands,
    /// `infer-register-banks`: keeps each value in the bank that needs the fewest copies.
    InferRegisterBanks,
    /// `sink-operands`: rebuilds constants beside readers in other blocks, where they fold or lower peak pressure.
    SinkOperands,
    /// `regalloc-prepass`: see [`regalloc_prepass`].
    RegallocPrepass,
}

impl Pass {
    /// Every pass.
    #[doc = example!("assert!(mirfold::Pass::ALL.contains(&mirfold::Pass::DeadCode));")]
    pub const ALL: &[Self] = &[
        Self::None,
        Self::FoldOperands,
        Self::DeadCode,
        Self::LegalizeOperands,
        Self::InferRegisterBanks,
        Self::SinkOperands,
        Self::RegallocPrepass,
    ];

    /// The name that `-run-pass` knows it by.
    #[doc = example!(r#"assert_eq!(mirfold::Pass::FoldOperands.name(), "si-fold-operands");"#)]
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::FoldOperands => "si-fold-operands",
            Self::DeadCode => "dead-mi-elimination",
            Self::LegalizeOperands => "legalize-operands",
            Self::InferRegisterBanks => "infer-register-banks",
            Self::SinkOperands => "sink-operands",
            Self::RegallocPrepass => "regalloc-prepass",
        }
    }

    /// Whether the pass is meant for input with illegal operands.
    pub(crate) fn legalizes(self) -> bool {
        matches!(self, Self::LegalizeOperands | Self::RegallocPrepass)
    }

    /// The pass that has this name.
    #[doc = example!(r#"assert_eq!(mirfold::Pass::from_name("dead-mi-elimination"), Some(mirfold::Pass::DeadCode));"#)]
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|pass| pass.name() == name)
    }

    /// Runs the pass. A function that is not in SSA form is an error, and stays as it was.
    #[doc = example!(
        "mirfold::Pass::FoldOperands.run(&mut function)?;"
        r#"assert!(function.to_string().contains("7, %0"));"#
    )]
    pub fn run(self, function: &mut Function) -> Result<Report, Error> {
        self.run_with(function, &Options::default())
    }

    /// The same with [`Options`]. A disabled rule that the target lacks is an error.
    pub fn run_with(self, function: &mut Function, options: &Options) -> Result<Report, Error> {
        let mut log = Log::new(options, options.find_disabled_rules(function.target())?);
        let checked_cfg = |function: &Function| {
            let cfg = Cfg::new(function);
            check_ssa(function, &cfg).map(|_| cfg)
        };
        match self {
            Self::None => {}
            Self::FoldOperands => fold::run(function, &mut log)?,
            Self::DeadCode => dead_code::run(function, &checked_cfg(function)?, &mut log),
            Self::LegalizeOperands => legalize::run(function, &checked_cfg(function)?, &mut log)?,
            Self::InferRegisterBanks => banks::infer(function, &checked_cfg(function)?, &mut log),
            Self::SinkOperands => sink::run(function, &checked_cfg(function)?, &mut log),
            Self::RegallocPrepass => drop(prepass::run(function, &checked_cfg(function)?, &mut log)?),
        }
        Ok(log.into_report(function.target()))
    }
}

/// Says why folding would leave each use of a constant or a copy in place, and why it would refuse each rewrite that
/// matches.
#[doc = example!(r#"assert!(mirfold::explain(&function)?.is_empty(), "the 7 folds");"#)]
pub fn explain(function: &Function) -> Result<Vec<Leftover>, Error> {
    let options = Options { explains: true, ..Options::default() };
    Ok(Pass::FoldOperands.run_with(&mut function.clone(), &options)?.leftovers)
}
