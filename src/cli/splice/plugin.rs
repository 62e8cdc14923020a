//! `splice --plugin`: one compilation by llc, with the plug-in loaded.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

use super::llc::Llc;
use super::{FileType, Options, failure_at, file_type, print_comparison};
use crate::Pass;
use crate::cli::output::Output;
use crate::cli::{Failure, Status, Streams};

pub(super) fn compile(
    options: &Options,
    plugin: &Path,
    plain: &Llc,
    source: &Path,
    output: Option<Output>,
    streams: &mut Streams,
) -> Result<Status, Failure> {
    let llc = plain.with(plugin_argument(plugin)?, environment(options)?);

    let is_object = output.is_some() && file_type(options) == FileType::Obj;
    let result = llc.run(source, &[if is_object { "-filetype=obj" } else { "-filetype=asm" }], streams.err)?;
    if let Some(mut output) = output {
        output.write(&result)?;
        output.finish(streams)?;
    }
    if options.compare {
        let assemble = |llc: &Llc| llc.run(source, &["-filetype=asm"], &mut io::sink());
        let (before, after) = (assemble(plain)?, if is_object { assemble(&llc)? } else { result });
        print_comparison(options, &String::from_utf8_lossy(&before), &String::from_utf8_lossy(&after), streams)?;
    }
    Ok(Status::Fine)
}

/// Unlike `-load`, this fails if the file is no plug-in. A bare name would be looked for among the system's libraries.
pub(in crate::cli) fn plugin_argument(plugin: &Path) -> Result<OsString, Failure> {
    let mut load = OsString::from("--load-pass-plugin=");
    load.push(fs::canonicalize(plugin).map_err(failure_at(plugin))?);
    Ok(load)
}

/// The options that the plug-in has too. It takes its others from the environment that llc inherits.
fn environment(options: &Options) -> Result<Vec<(&'static str, OsString)>, Failure> {
    let names = |passes: &[Pass]| passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",").into();
    let tables = env::join_paths(&options.target.extend_target);
    Ok(vec![
        ("MIRFOLD_RUN_PASS", names(&options.run_pass)),
        ("MIRFOLD_SECOND_PASS", names(options.second_pass.as_deref().unwrap_or_default())),
        ("MIRFOLD_EXTEND_TARGET", tables.map_err(|error| Failure::new(format!("--extend-target: {error}")))?),
    ])
}
