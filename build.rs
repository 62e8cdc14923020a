//! Compiles the built-in YAML tables with the loader that reads a user's tables at run time.

use std::collections::BTreeMap;
use std::{env, error::Error, fs, path::Path, thread};

use serde::Deserialize;

#[allow(dead_code, unused_imports, reason = "the build only reads and matches expressions")]
#[path = "src/expr/mod.rs"]
mod expr;
#[allow(dead_code, unused_imports, reason = "the build only loads tables and never queries them")]
#[path = "src/target/tables/mod.rs"]
mod tables;
#[allow(dead_code, reason = "the build writes no YAML")]
#[path = "src/yaml.rs"]
mod yaml;

use tables::{DUMPED_FILES, LLVM_VERSIONS, MAIN_LLVM_VERSION, Origin, Tables};

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// How another LLVM's dump of a file differs from the one in `generated/`. `tools/table_differences.py` writes it.
#[derive(Deserialize)]
struct Differences {
    bytes: usize,
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
struct Edit {
    drop: usize,
    put: String,
    at: Vec<usize>,
}

impl Differences {
    /// `None` if they were made from another text.
    fn apply(&self, base: &str) -> Option<String> {
        let base = base.split(",\n").map(str::trim_start).collect::<Vec<_>>().join(", ");
        let mut by_offset = BTreeMap::new();
        for edit in &self.edits {
            let mut offset = 0;
            for distance in &edit.at {
                offset += distance;
                by_offset.insert(offset, edit);
            }
        }
        let (mut text, mut copied) = (String::new(), 0);
        for (offset, edit) in by_offset {
            text.extend([base.get(copied..offset)?, &edit.put]);
            copied = offset + edit.drop;
        }
        (base.len() == self.bytes).then_some(text + base.get(copied..)?)
    }
}

fn compile(version: u32) -> Fallible<()> {
    let mut files = Vec::new();
    for name in DUMPED_FILES {
        let path = format!("targets/amdgpu/generated/{name}");
        files.push((fs::read_to_string(&path)?, path));
    }
    if version != MAIN_LLVM_VERSION {
        let path = format!("targets/amdgpu/llvm-{version}.yaml");
        // `yaml::parse` would count the brackets in the edits' strings as nesting.
        let differences: BTreeMap<String, Differences> = serde_yaml::from_str(&fs::read_to_string(&path)?)?;
        for (name, file) in DUMPED_FILES.into_iter().zip(&mut files) {
            let text = differences.get(name).and_then(|it| it.apply(&file.0));
            let stale = || format!("{path} does not fit generated/{name}; regenerate it as docs/targets.md says");
            *file = (text.ok_or_else(stale)?, format!("{name} of LLVM {version}"));
        }
    }
    let files: Vec<(&str, &str)> = files.iter().map(|(text, path)| (&**path, &**text)).collect();
    let written = if version == MAIN_LLVM_VERSION { Origin::Given } else { Origin::Borrowed };
    let compiled = Tables::load_amdgpu(&files, written).map_err(|error| error.to_string())?;
    let bytes = postcard::to_allocvec(&compiled).map_err(|error| error.to_string())?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(format!("amdgpu-{version}.bin")), bytes)?)
}

fn main() -> Fallible<()> {
    println!("cargo::rerun-if-changed=targets/amdgpu");
    let threads = LLVM_VERSIONS.map(|version| thread::spawn(move || compile(version)));
    threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| "the loader panicked")?)
}
