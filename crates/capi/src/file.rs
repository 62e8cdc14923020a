//! `.mir` files.

use std::ffi::{c_char, CString};
use std::mem::MaybeUninit;

use mirfold::{Function, MirFile};

use crate::boundary::{answer, c_string, given, text};
use crate::error::MirfoldError;
use crate::function::MirfoldFunction;
use crate::target::MirfoldTarget;

/// The IR module and the functions of a `.mir` file.
pub struct MirfoldFile {
    module: CString,
    functions: Vec<Function>,
}

/// Reads the text of a file. As in llc, a CPU that a function's IR attributes name wins over `target`.
#[no_mangle]
pub unsafe extern "C" fn mirfold_file_parse(
    target: Option<&MirfoldTarget>,
    mir: *const c_char,
    file: Option<&mut MaybeUninit<Box<MirfoldFile>>>,
) -> Option<Box<MirfoldError>> {
    answer(file, || {
        let mir = text(mir)?;
        let file = MirFile::parse(&mir)?;
        let mut module = String::new();
        file.write_module(&mut module);
        let functions = file.functions(&given(target)?.0).collect::<Result<_, _>>()?;
        Ok(Box::new(MirfoldFile { module: c_string(module), functions }))
    })
}

/// The document with the IR module, which goes before the printed functions. It may be empty.
#[no_mangle]
pub extern "C" fn mirfold_file_module(file: Option<&MirfoldFile>) -> *const c_char {
    file.map_or(std::ptr::null(), |file| file.module.as_ptr())
}

#[no_mangle]
pub extern "C" fn mirfold_file_function_count(file: Option<&MirfoldFile>) -> usize {
    file.map_or(0, |file| file.functions.len())
}

/// A copy of one function, which the caller frees.
#[no_mangle]
pub extern "C" fn mirfold_file_function(
    file: Option<&MirfoldFile>,
    index: usize,
    function: Option<&mut MaybeUninit<Box<MirfoldFunction>>>,
) -> Option<Box<MirfoldError>> {
    answer(function, || match given(file)?.functions.get(index) {
        Some(function) => Ok(Box::new(MirfoldFunction(function.clone()))),
        None => Err(MirfoldError::invalid(format!("there is no function {index}"))),
    })
}

#[no_mangle]
pub extern "C" fn mirfold_file_free(file: Option<Box<MirfoldFile>>) {
    drop(file);
}
