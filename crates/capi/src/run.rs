//! Runs passes.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use mirfold::internals::Pipeline;
use mirfold::{Options, Outcome, Pass};

use crate::boundary::{answer, given, guard, words, Result};
use crate::error::{MirfoldError, MirfoldErrorKind};
use crate::function::MirfoldFunction;
use crate::report::MirfoldReport;
use crate::target::MirfoldTarget;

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
/// Takes the registers of the input to fit their instructions, and so judges only those that have a constant source.
pub const MIRFOLD_RUN_TRUST: MirfoldRunFlags = 32;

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
        let function = &mut given(function)?.0;
        let flags = options.map_or(0, |options| options.flags);
        let passes = find_passes(passes)?;
        let mut own = Options::default();
        own.traces = flags & MIRFOLD_RUN_TRACE != 0;
        own.explains = flags & MIRFOLD_RUN_EXPLAIN != 0;
        own.trusts_registers = flags & MIRFOLD_RUN_TRUST != 0;
        if let Some(options) = options {
            own.max_rewrites = (flags & MIRFOLD_RUN_LIMIT != 0).then_some(options.max_rewrites);
            own.disabled_rules = words(options.disabled_rules);
        }

        let mut changed = function.clone();
        let whole = Pipeline::new(&passes, own).run(&mut changed)?;
        let mut report = MirfoldReport::new(&whole, flags & MIRFOLD_RUN_COUNT != 0);
        report.list_edits(&changed, function)?;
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

/// Refuses the names of passes and of disabled rules that `mirfold_function_run` would refuse. Either may be NULL.
#[no_mangle]
pub unsafe extern "C" fn mirfold_target_check_names(
    target: Option<&MirfoldTarget>,
    passes: *const c_char,
    disabled_rules: *const c_char,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        find_passes(passes)?;
        let mut options = Options::default();
        options.disabled_rules = words(disabled_rules);
        Ok(options.check(&given(target)?.0)?)
    })
}

unsafe fn find_passes(names: *const c_char) -> Result<Vec<Pass>> {
    let find =
        |name: &String| Pass::from_name(name).ok_or_else(|| MirfoldError::invalid(format!("unknown pass `{name}`")));
    words(names).iter().map(find).collect()
}
