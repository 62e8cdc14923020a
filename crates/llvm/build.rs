//! Compiles the C++ pass against LLVM's headers. The host supplies LLVM's symbols when it loads the plug-in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

/// Those that let a plug-in replace a pass, and whose tables are built in.
const VERSIONS: [&str; 2] = ["21", "22"];

fn fail(cause: &str) -> ! {
    eprintln!(
        "error: {cause}\n\
         The plug-in needs the headers of LLVM 21 or 22. On Debian or Ubuntu: apt-get install llvm-22-dev g++\n\
         For another installation, set LLVM_CONFIG to the path of its llvm-config."
    );
    process::exit(1);
}

fn output(program: impl AsRef<OsStr>, arguments: &[&dyn AsRef<OsStr>]) -> String {
    let mut command = Command::new(&program);
    match command.args(arguments).output() {
        Ok(done) if done.status.success() => String::from_utf8_lossy(&done.stdout).trim().to_owned(),
        Ok(done) => fail(&format!("{command:?} failed ({})", done.status)),
        Err(error) => fail(&format!("cannot run `{}`: {error}", program.as_ref().display())),
    }
}

/// Lets the plug-in load into a host that lacks some of LLVM's symbols, so that `host.rs` can say what is wrong.
fn weaken_llvm_symbols(object: &Path) {
    let undefined = output("nm", &[&"--undefined-only", &"--portability", &object]);
    let names = undefined.lines().filter_map(|line| line.split(' ').next());
    let of_llvm: String = names.filter(|name| name.contains("4llvm")).flat_map(|name| [name, "\n"]).collect();
    let list = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("llvm-symbols.txt");
    fs::write(&list, of_llvm).expect("cargo's directory is writable");
    output("objcopy", &[&"--weaken-symbols", &list, &object]);
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=../capi/include");
    let program = env::var_os("LLVM_CONFIG").unwrap_or_else(|| "llvm-config-22".into());
    let ask = |question: &str| output(&program, &[&question]);
    let (version, headers) = (ask("--version"), ask("--includedir"));
    let numbers: Vec<&str> = version.split('.').take(2).collect();
    if !VERSIONS.contains(&numbers[0]) {
        fail(&format!("`{}` belongs to LLVM {version}", program.display()));
    }
    if !Path::new(&headers).join("llvm/Pass.h").is_file() {
        fail(&format!("LLVM's headers are not in {headers}"));
    }
    println!("cargo::rustc-env=LLVM_RELEASE={}", numbers.join("."));
    println!("cargo::rustc-check-cfg=cfg(llvm, values({}))", VERSIONS.map(|it| format!("{it:?}")).join(", "));
    println!("cargo::rustc-cfg=llvm={:?}", numbers[0]);

    let mut build = cc::Build::new();
    // Their directory comes below, as one whose warnings are not ours.
    let flags = ask("--cxxflags").replace(&format!("-I{headers}"), "");
    build.flags(flags.split_whitespace()).flags(["-isystem", &headers]);
    if ask("--assertion-mode") == "OFF" {
        build.define("NDEBUG", None);
    }
    let objects = build.cpp(true).include("../capi/include").file("src/pass.cpp").compile_intermediates();
    weaken_llvm_symbols(&objects[0]);
    cc::Build::new().cpp(true).objects(objects).compile("pass");
}
