//! Runs passes.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use mirfold::{Function, Options, Outcome, Pass, Report};

use crate::boundary::{answer, given, words, Result};
use crate::error::{MirfoldError, MirfoldErrorKind};
use crate::function::MirfoldFunction;
use crate::report::MirfoldReport;

/// What a run does besides its passes.
pub type MirfoldRunFlags = u32;
/// Gives a remark for each rewrite.
pub const MIRFOLD_RUN_TRACE: MirfoldRunFlags = 1;
/// Gives a remark for each constant or copy that stays, and for each rewrite that matched and was refused.
pub const MIRFOLD_RUN_EXPLAIN: MirfoldRunFlags = 2;
/// Gives a remark for each rule that fired.
pub const MIRFOLD_RUN_COUNT: MirfoldRunFlags = 4;
/// Runs the function on the interpreter before and after. A difference is an error.
pub const MIRFOLD_RUN_CHECK: MirfoldRunFlags = 8;
/// Stops after `max_rewrites` rewrites.
pub const MIRFOLD_RUN_LIMIT: MirfoldRunFlags = 16;

/// The means to see passes work, and to bisect them. With 0 in every field they do nothing.
#[repr(C)]
pub struct MirfoldOptions {
    pub flags: MirfoldRunFlags,
    pub max_rewrites: usize,
    /// Names of rules, with commas between them, or NULL.
    pub disabled_rules: *const c_char,
}

/// Runs passes in order, such as `si-fold-operands` or `regalloc-prepass`, whose names have commas between them.
/// `options` may be NULL. After an error the function is as it was.
#[no_mangle]
pub unsafe extern "C" fn mirfold_function_run(
    function: Option<&mut MirfoldFunction>,
    passes: *const c_char,
    options: Option<&MirfoldOptions>,
    report: Option<&mut MaybeUninit<Box<MirfoldReport>>>,
) -> Option<Box<MirfoldError>> {
    answer(report, || {
        let (function, flags) = (&mut given(function)?.0, options.map_or(0, |options| options.flags));
        let find = |name: &String| {
            Pass::from_name(name).ok_or_else(|| MirfoldError::invalid(format!("unknown pass `{name}`")))
        };
        let passes = words(passes).iter().map(find).collect::<Result<Vec<_>>>()?;
        let mut own = Options::default();
        (own.traces, own.explains) = (flags & MIRFOLD_RUN_TRACE != 0, flags & MIRFOLD_RUN_EXPLAIN != 0);
        if let Some(options) = options {
            own.max_rewrites = (flags & MIRFOLD_RUN_LIMIT != 0).then_some(options.max_rewrites);
            own.disabled_rules = words(options.disabled_rules);
        }

        let mut changed = function.clone();
        let mut report = MirfoldReport::new(&run(&mut changed, &passes, own)?, flags & MIRFOLD_RUN_COUNT != 0);
        report.list_edits(changed.edits_since(function))?;
        if flags & MIRFOLD_RUN_CHECK != 0 {
            match mirfold::check(function, &changed)? {
                Outcome::Different(how) => return Err(MirfoldError::new(MirfoldErrorKind::Different, how)),
                Outcome::Undecided(why) => report.add_undecided(why),
                _ => {}
            }
        }
        *function = changed;
        Ok(Box::new(report))
    })
}

fn run(function: &mut Function, passes: &[Pass], mut options: Options) -> Result<Report> {
    let mut whole = Report::default();
    for pass in passes {
        let report = pass.run_with(function, &options)?;
        options.max_rewrites = options.max_rewrites.map(|most| most.saturating_sub(report.rewrites()));
        whole.merge(report);
    }
    Ok(whole)
}
