//! Compiles the C++ pass against the headers of LLVM 22. The host supplies LLVM's symbols when it loads the plug-in.

use std::env;
use std::process::{self, Command};

/// The version whose opcodes the built-in tables have.
const VERSION: &str = "22";

fn fail(cause: &str) -> ! {
    eprintln!(
        "error: {cause}\n\
         The plug-in needs the headers of LLVM {VERSION}. On Debian or Ubuntu: apt-get install llvm-{VERSION}-dev g++\n\
         For another installation, set LLVM_CONFIG to the path of its llvm-config."
    );
    process::exit(1);
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=../capi/include");
    let program = env::var_os("LLVM_CONFIG").unwrap_or_else(|| format!("llvm-config-{VERSION}").into());
    let ask = |question: &str| match Command::new(&program).arg(question).output() {
        Ok(done) if done.status.success() => String::from_utf8_lossy(&done.stdout).trim().to_owned(),
        Ok(done) => fail(&format!("`{} {question}` failed ({})", program.display(), done.status)),
        Err(error) => fail(&format!("cannot run `{}`: {error}", program.display())),
    };
    let (version, headers) = (ask("--version"), ask("--includedir"));
    if version.split('.').next() != Some(VERSION) {
        fail(&format!("`{}` belongs to LLVM {version}", program.display()));
    }
    if !std::path::Path::new(&headers).join("llvm/Pass.h").is_file() {
        fail(&format!("LLVM's headers are not in {headers}"));
    }

    let mut build = cc::Build::new();
    // Their directory comes below, as one whose warnings are not ours.
    let flags = ask("--cxxflags").replace(&format!("-I{headers}"), "");
    build.flags(flags.split_whitespace()).flags(["-isystem", &headers]);
    if ask("--assertion-mode") == "OFF" {
        build.define("NDEBUG", None);
    }
    build.cpp(true).include("../capi/include").file("src/pass.cpp").compile("pass");
}
