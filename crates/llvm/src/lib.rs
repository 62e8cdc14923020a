//! The LLVM plug-in. The pass is in `pass.cpp`, and registers itself when the library is loaded.

use std::ffi::{c_char, c_void};

// The pass calls it.
use mirfold_c as _;

/// `llvm::PassPluginLibraryInfo`.
#[repr(C)]
#[derive(Default)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    callbacks: [*const c_void; 2],
}

unsafe extern "C" {
    safe fn mirfold_llvm_describe(version: *const c_char, info: &mut PluginInfo);
}

/// What clang and lld look for. It is here because a Rust library exports no symbol that is defined in C++.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    let mut info = PluginInfo::default();
    mirfold_llvm_describe(concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(), &mut info);
    info
}
