//! Refuses a host whose LLVM is not the one that the plug-in was built for, before any of the C++ runs.

use std::ffi::{CString, c_uint, c_void};

/// Such as `22.1`.
const RELEASE: &str = env!("LLVM_RELEASE");
/// The build has made these weak, so each is null if the host lacks it.
const SYMBOLS: &str = include_str!(concat!(env!("OUT_DIR"), "/llvm-symbols.txt"));

/// The number puts it before the constructors of C++.
#[used]
#[unsafe(link_section = ".init_array.00101")]
static ON_LOAD: extern "C" fn() = check_host;

extern "C" fn check_host() {
    if let Some(cause) = mismatch() {
        eprintln!("mirfold: error: this plug-in was built for LLVM {RELEASE}, {cause}");
        // SAFETY: This only ends the process, without the handlers of a host that is in the middle of loading a library.
        unsafe { libc::_exit(1) };
    }
}

fn mismatch() -> Option<String> {
    if let Some((major, minor)) = host_release()
        && format!("{major}.{minor}") != RELEASE
    {
        let advice = match major {
            ..=20 => "Let LLVM 22's lld generate the code, as docs/guide/builds.md shows",
            21 | 22 => "Build it again, with LLVM_CONFIG naming this LLVM's llvm-config",
            _ => "It can be built only for LLVM 21 and 22, so compile with one of those",
        };
        return Some(format!("and was loaded into LLVM {major}.{minor}. {advice}."));
    }
    let missing = SYMBOLS.lines().filter(|name| find(name).is_null()).count();
    (missing > 0).then(|| {
        format!(
            "and this program does not offer {missing} of that LLVM's functions and variables. \
             If it has another LLVM, set LLVM_CONFIG to that one's llvm-config, and build the plug-in again. \
             If it links LLVM statically, it needs -rdynamic. \
             If it loads libLLVM, it has to do that first, with RTLD_GLOBAL."
        )
    })
}

/// A program that links LLVM statically may have left this function out.
fn host_release() -> Option<(c_uint, c_uint)> {
    type GetVersion = extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint);
    // SAFETY: That is its type in every LLVM that has it.
    let get_version = unsafe { std::mem::transmute::<*mut c_void, Option<GetVersion>>(find("LLVMGetVersion")) }?;
    let (mut major, mut minor) = (0, 0);
    get_version(&mut major, &mut minor, &mut 0);
    Some((major, minor))
}

fn find(symbol: &str) -> *mut c_void {
    let name = CString::new(symbol).expect("a symbol has no null byte");
    // SAFETY: The name ends in a null byte.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }
}
