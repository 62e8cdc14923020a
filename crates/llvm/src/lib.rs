//! The LLVM plug-in. The pass is in `pass.cpp`, and registers itself when the library is loaded.

mod host;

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
    callbacks: [*const c_void; if cfg!(llvm = "21") { 1 } else { 2 }],
}

unsafe extern "C" {
    safe fn mirfold_llvm_describe(info: &mut PluginInfo);
}

/// What clang and lld look for. It is here because a Rust library exports no symbol that is defined in C++.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    let mut info = PluginInfo::default();
    mirfold_llvm_describe(&mut info);
    info
}
