//! `regalloc-prepass`: everything that a back end wants done just before register allocation.

pub(super) mod banks;
pub(super) mod legalize;
mod reorder;
pub(super) mod sink;

use super::{dead_code, fold};
use crate::analysis::{Cfg, Liveness};
use crate::edit::{Log, Report};
use crate::legality::check_ssa;
use crate::mir::{Error, Function};

/// What [`regalloc_prepass`] did and found.
#[doc = example!(
    "let prepass: mirfold::Prepass = mirfold::regalloc_prepass(&mut function)?;"
    "for ((_, before), (_, after)) in prepass.before().blocks().zip(prepass.after().blocks()) {"
    "    assert!(after.scalar < before.scalar);"
    "}"
)]
#[derive(Clone, Debug)]
pub struct Prepass {
    before: Liveness,
    after: Liveness,
    report: Report,
}

impl Prepass {
    /// Liveness and pressure of the function as it came.
    pub fn before(&self) -> &Liveness {
        &self.before
    }

    /// Liveness and pressure of the function as the prepass left it.
    pub fn after(&self) -> &Liveness {
        &self.after
    }

    /// The rules that fired.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

impl Function {
    /// Its liveness and register pressure as it is now, if it is in SSA form.
    #[doc = example!("assert_eq!(function.liveness()?.peak().scalar, 1);")]
    pub fn liveness(&self) -> Result<Liveness, Error> {
        let cfg = Cfg::new(self);
        check_ssa(self, &cfg).map(|_| Liveness::new(self, &cfg))
    }
}

/// Legalizes operands, folds, infers register banks, removes dead code, lowers pressure, and sets the `killed` and
/// `dead` flags. Registers that are [tracked](Function::track) keep their definitions and values.
///
/// # Errors
///
/// A function that is not in SSA form stays as it was. One with an operand that cannot be made legal, such as a
/// per-lane value in a scalar operand, may have had other operands legalized.
#[doc = example!(
    "mirfold::regalloc_prepass(&mut function)?;"
    r#"assert!(function.to_string().contains("V_ADD_U32_e64 7, killed %0"));"#
)]
pub fn regalloc_prepass(function: &mut Function) -> Result<Prepass, Error> {
    let cfg = Cfg::new(function);
    check_ssa(function, &cfg)?;
    let before = Liveness::new(function, &cfg);
    let mut log = Log::default();
    let after = run(function, &cfg, &mut log)?;
    Ok(Prepass { before, after, report: log.into_report(function.target()) })
}

/// Returns the liveness of the result.
pub(super) fn run(function: &mut Function, cfg: &Cfg, log: &mut Log) -> Result<Liveness, Error> {
    legalize::run(function, cfg, log)?;
    fold::run(function, log)?;
    // Folding a branch changes the graph.
    let cfg = Cfg::new(function);
    banks::infer(function, &cfg, log);
    // Dead users would count as pressure, and get chains of their own.
    dead_code::run(function, &cfg, log);
    let after = sink::lower_pressure(function, &cfg, log);
    let after = reorder::lower_pressure(function, &cfg, log, after);
    after.set_flags(function, &cfg);
    Ok(after)
}
