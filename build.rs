//! Compiles the built-in YAML tables with the loader that reads a user's tables at run time.

use std::{env, error::Error, fs, path::Path};

#[allow(dead_code, unused_imports, reason = "the build only reads and matches expressions")]
#[path = "src/expr/mod.rs"]
mod expr;
#[allow(dead_code, unused_imports, reason = "the build only loads tables and never queries them")]
#[path = "src/target/tables/mod.rs"]
mod tables;
#[allow(dead_code, reason = "the build writes no YAML")]
#[path = "src/yaml.rs"]
mod yaml;

const AMDGPU: [&str; 11] = [
    "generated/cpus.yaml",
    "generated/registers.yaml",
    "generated/opcodes.yaml",
    "generated/twins.yaml",
    "generated/costs.yaml",
    "generated/encodings.yaml",
    "limits.yaml",
    "amendments.yaml",
    "frame-indexes.yaml",
    "twins.yaml",
    "meanings.yaml",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=targets/amdgpu");
    let mut files = Vec::new();
    for name in AMDGPU {
        let path = format!("targets/amdgpu/{name}");
        let text = fs::read_to_string(&path)?;
        files.push((path, text));
    }
    let files: Vec<(&str, &str)> = files.iter().map(|(path, text)| (&**path, &**text)).collect();
    let compiled = tables::Tables::load(None, &files).map_err(|error| error.to_string())?;
    let bytes = postcard::to_allocvec(&compiled).map_err(|error| error.to_string())?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("amdgpu.bin"), bytes)?;
    Ok(())
}
