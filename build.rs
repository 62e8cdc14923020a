//! Compiles the built-in YAML tables with the loader that reads a user's tables at run time.

use std::{env, error::Error, fs, path::Path, thread};

#[allow(dead_code, unused_imports, reason = "the build only reads and matches expressions")]
#[path = "src/expr/mod.rs"]
mod expr;
#[allow(dead_code, unused_imports, reason = "the build only loads tables and never queries them")]
#[path = "src/target/tables/mod.rs"]
mod tables;
#[allow(dead_code, reason = "the build writes no YAML")]
#[path = "src/yaml.rs"]
mod yaml;

use tables::{LLVM_VERSIONS, MAIN_LLVM_VERSION, Origin, Tables};

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn compile(version: u32) -> Fallible<()> {
    let (folder, written) = match version {
        MAIN_LLVM_VERSION => ("generated".to_owned(), Origin::Given),
        _ => (format!("llvm-{version}"), Origin::Borrowed),
    };
    let folder = Path::new("targets/amdgpu").join(folder);
    let compiled = Tables::read_dump(&folder, written).map_err(|error| error.to_string())?;
    let bytes = postcard::to_allocvec(&compiled).map_err(|error| error.to_string())?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(format!("amdgpu-{version}.bin")), bytes)?)
}

fn main() -> Fallible<()> {
    println!("cargo::rerun-if-changed=targets/amdgpu");
    let threads = LLVM_VERSIONS.map(|version| thread::spawn(move || compile(version)));
    for thread in threads {
        thread.join().map_err(|_| "the loader panicked")??;
    }
    Ok(())
}
