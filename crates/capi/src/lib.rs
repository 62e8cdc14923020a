//! The C API of mirfold. `include/mirfold.h` is made from these files, and `docs/guide/c-api.md` is its manual.
//!
//! Handles come in as `Option<&T>` and go out as `Box<T>`, which C sees as pointers that may be null.

#![allow(clippy::missing_safety_doc, reason = "the head of the header has the rules for every call")]

mod boundary;
pub mod builder;
pub mod error;
pub mod file;
pub mod function;
pub mod operand;
pub mod report;
pub mod run;
pub mod target;
pub mod tracking;
pub mod walk;

/// The version of the library, such as `0.1.0`.
#[no_mangle]
pub extern "C" fn mirfold_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
