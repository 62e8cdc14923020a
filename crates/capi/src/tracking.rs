//! Registers that a caller holds on to, and what became of the others.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use mirfold::host::ClassId;
use mirfold::Fate;

use crate::boundary::{answer, fill, given, guard, text};
use crate::error::MirfoldError;
use crate::function::MirfoldFunction;
use crate::target::MIRFOLD_NONE;

/// What holds the value that a register had.
#[repr(u32)]
pub enum MirfoldFateKind {
    /// The register itself, which still computes it.
    Kept,
    /// The number `value`.
    Constant,
    /// The register `value`, from the bit `offset` on.
    Register,
    /// Nothing.
    Gone,
}

#[repr(C)]
pub struct MirfoldFate {
    pub kind: MirfoldFateKind,
    pub offset: u32,
    pub value: i64,
}

/// The number of the register that the function's text wrote as `name`, such as `%3`, or `MIRFOLD_NONE`.
#[no_mangle]
pub unsafe extern "C" fn mirfold_function_find_register(
    function: Option<&MirfoldFunction>,
    name: *const c_char,
) -> u32 {
    let found = function.zip(text(name).ok()).and_then(|(function, name)| function.0.find_register(&name));
    found.map_or(MIRFOLD_NONE, u32::from)
}

/// From now on, no pass removes the register's definition, or changes its value or its bank.
#[no_mangle]
pub extern "C" fn mirfold_function_track(
    function: Option<&mut MirfoldFunction>,
    number: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(given(function)?.0.track(number.into())?))
}

/// Moves a constant into a new, tracked register, at the start of the entry block.
#[no_mangle]
pub extern "C" fn mirfold_function_track_constant(
    function: Option<&mut MirfoldFunction>,
    class_id: u32,
    value: i64,
    number: Option<&mut MaybeUninit<u32>>,
) -> Option<Box<MirfoldError>> {
    answer(number, || {
        let function = &mut given(function)?.0;
        let class = ClassId::from(class_id).name(function.target()).map(str::to_owned);
        let class = class.ok_or_else(|| MirfoldError::invalid(format!("no register class has the id {class_id}")))?;
        Ok(function.track_constant(&class, value)?.into())
    })
}

/// Says what became of each of the first `count` registers, tracked or not.
#[no_mangle]
pub unsafe extern "C" fn mirfold_function_fates(
    function: Option<&MirfoldFunction>,
    fates: *mut MirfoldFate,
    count: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        let found = given(function)?.0.fates();
        let fate = |number: u32| {
            let (kind, offset, value) = match found.of(number.into()) {
                Fate::Kept => (MirfoldFateKind::Kept, 0, 0),
                Fate::Constant(value) => (MirfoldFateKind::Constant, 0, value),
                Fate::Register { register, offset } => (MirfoldFateKind::Register, offset, u32::from(register).into()),
                _ => (MirfoldFateKind::Gone, 0, 0),
            };
            MirfoldFate { kind, offset: offset.into(), value }
        };
        fill(fates, count as usize, (0..count).map(fate))?;
        Ok(())
    })
}
