//! A function as a whole: printing it, verifying it, and its register pressure.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use mirfold::Function;

use crate::boundary::{answer, c_string, fill, given, guard};
use crate::error::MirfoldError;
use crate::target::MIRFOLD_NONE;

/// A machine function for one target, which it keeps alive.
pub struct MirfoldFunction(pub(crate) Function);

/// The most 32-bit registers of each bank that are live at once.
#[repr(C)]
pub struct MirfoldPressure {
    /// `MIRFOLD_NONE` for the whole function.
    pub block: u32,
    pub scalar: u32,
    pub vector: u32,
    pub accumulator: u32,
}

/// Its document in a `.mir` file, for `mirfold_string_free`.
#[no_mangle]
pub extern "C" fn mirfold_function_print(
    function: Option<&MirfoldFunction>,
    mir: Option<&mut MaybeUninit<*mut c_char>>,
) -> Option<Box<MirfoldError>> {
    answer(mir, || Ok(c_string(given(function)?.0.to_string()).into_raw()))
}

/// Gives the function's first fault, if it has one.
#[no_mangle]
pub extern "C" fn mirfold_function_verify(function: Option<&MirfoldFunction>) -> Option<Box<MirfoldError>> {
    guard(|| Ok(mirfold::verify(&given(function)?.0)?))
}

/// Lists the pressure of the whole function, and then that of each block. Like every call with a `capacity`, it writes
/// no more than so many items, and gives the `count` of all.
#[no_mangle]
pub unsafe extern "C" fn mirfold_function_pressure(
    function: Option<&MirfoldFunction>,
    pressures: *mut MirfoldPressure,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<MirfoldError>> {
    answer(count, || {
        let liveness = given(function)?.0.liveness()?;
        let blocks = liveness.blocks().map(|(block, pressure)| (block.into(), pressure));
        let all = [(MIRFOLD_NONE, liveness.peak())].into_iter().chain(blocks).map(|(block, it)| MirfoldPressure {
            block,
            scalar: it.scalar,
            vector: it.vector,
            accumulator: it.accumulator,
        });
        fill(pressures, capacity, all)
    })
}

#[no_mangle]
pub extern "C" fn mirfold_function_free(function: Option<Box<MirfoldFunction>>) {
    drop(function);
}
