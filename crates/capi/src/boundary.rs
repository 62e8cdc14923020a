//! What every call does with C's pointers and strings, and with a panic.

use std::borrow::Cow;
use std::ffi::{c_char, CStr, CString};
use std::mem::MaybeUninit;
use std::panic::{catch_unwind, AssertUnwindSafe};

use crate::error::{MirfoldError, MirfoldErrorKind};

pub(crate) type Result<T> = std::result::Result<T, MirfoldError>;

/// Runs the body of a call that can fail.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> Option<Box<MirfoldError>> {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Err(MirfoldError::new(MirfoldErrorKind::Internal, format!("internal error: {}", cause.unwrap_or("a panic"))))
    });
    result.err().map(Box::new)
}

/// Runs the body of a call that can fail, and that otherwise writes a result to `out`.
pub(crate) fn answer<T>(
    out: Option<&mut MaybeUninit<T>>,
    body: impl FnOnce() -> Result<T>,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        let out = given(out)?;
        out.write(body()?);
        Ok(())
    })
}

pub(crate) fn given<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(null_pointer)
}

fn check_not_null<T>(pointer: *const T) -> Result<()> {
    if pointer.is_null() {
        Err(null_pointer())
    } else {
        Ok(())
    }
}

fn null_pointer() -> MirfoldError {
    MirfoldError::invalid("a pointer is NULL")
}

/// Bytes that are no UTF-8 become U+FFFD.
pub(crate) unsafe fn text<'a>(pointer: *const c_char) -> Result<Cow<'a, str>> {
    check_not_null(pointer)?;
    Ok(CStr::from_ptr(pointer).to_string_lossy())
}

/// The items of a list with commas, of which NULL has none.
pub(crate) unsafe fn words(pointer: *const c_char) -> Vec<String> {
    text(pointer).unwrap_or_default().split(',').map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

/// An empty array may be NULL.
pub(crate) unsafe fn array<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_not_null(pointer)?;
    Ok(std::slice::from_raw_parts(pointer, count))
}

/// Writes as many of the items as there is room for, and counts them all.
pub(crate) unsafe fn fill<T>(pointer: *mut T, capacity: usize, items: impl Iterator<Item = T>) -> Result<usize> {
    if capacity > 0 {
        check_not_null(pointer)?;
    }
    let mut count = 0;
    for item in items {
        if count < capacity {
            pointer.add(count).write(item);
        }
        count += 1;
    }
    Ok(count)
}

pub(crate) fn c_string(text: impl Into<String>) -> CString {
    CString::new(text.into().replace('\0', "\\00")).unwrap_or_default()
}

/// Frees a string that a call gave as `char *`.
#[no_mangle]
pub unsafe extern "C" fn mirfold_string_free(string: *mut c_char) {
    if !string.is_null() {
        drop(CString::from_raw(string));
    }
}
