//! Adds the flags to a compiler's command line by which the GPU's code is generated with the plug-in.

use std::ffi::OsString;
use std::path::Path;

use crate::clang::{self, Job};
use crate::io::Failure;
use crate::plugin;

/// An older clang cannot load any build of the plug-in, and is of use only for making bitcode.
const FIRST_HOST: u32 = 21;
/// Caches hash LLVM's options, but neither a plug-in's contents nor the environment. This option changes no code.
const CACHE_KEY: &str = "-cfg-dot-filename-prefix=mirfold-";

/// A compiler's command line, and the variables to set for it.
pub(crate) struct Launch {
    pub command: Vec<OsString>,
    pub environment: Vec<(&'static str, &'static str)>,
}

/// A command that makes no code for a GPU stays as it is.
pub(crate) fn with_plugin(command: &[OsString], plugin: Option<&Path>) -> Result<Launch, Failure> {
    let plan = clang::plan(command, Path::new("."))?;
    if plan.clang_version.is_none() && clang::names_a_gpu(command) {
        let compiler = command[0].display();
        return Err(Failure::new(format!(
            "`{compiler}` does not answer as clang does, so mirfold cannot be added to it"
        )));
    }
    if !plan.jobs.iter().any(|job| job.compiles_for_gpu() || job.links_for_gpu()) {
        return Ok(Launch { command: command.to_vec(), environment: Vec::new() });
    }
    let plugin = plugin::find(plugin)?;
    let path = plugin.to_str().ok_or_else(|| Failure::new(format!("{}: the path is not UTF-8", plugin.display())))?;
    // A later command will generate the code. It must not be able to do so without the plug-in, unnoticed.
    let marks_bitcode = plan.clang_version >= Some(FIRST_HOST)
        && plan.jobs.iter().any(|job| job.compiles_for_gpu() && job.has("-emit-llvm-bc"))
        && !plan.jobs.iter().any(|job| job.generates_gpu_code() || job.links_for_gpu());
    let flags = flags_for(&plan.jobs, marks_bitcode, path, plugin::fingerprint(&plugin)?);
    let command = clang::with_flags(command, &flags.into_iter().map(OsString::from).collect::<Vec<_>>());

    // A wrapper may drop a flag, and a driver may not pass it on.
    for job in clang::plan(&command, Path::new("."))?.jobs {
        let loads_plugin =
            job.words.iter().filter_map(|word| word.strip_suffix(path)).any(|flag| flag.ends_with("plugin="));
        if (job.generates_gpu_code() || job.links_for_gpu()) && !loads_plugin {
            return Err(Failure::new(format!(
                "`{}` would generate the GPU's code without mirfold, since `{}` does not hand the plug-in on to it",
                job.words[0],
                command[0].display()
            )));
        }
    }
    Ok(Launch { command, environment: if marks_bitcode { vec![("MIRFOLD_MARK_BITCODE", "1")] } else { Vec::new() } })
}

fn flags_for(jobs: &[Job], marks_bitcode: bool, plugin: &str, fingerprint: u64) -> Vec<String> {
    let compiles = marks_bitcode || jobs.iter().any(Job::generates_gpu_code);
    let links = jobs.iter().any(Job::links_for_gpu);
    // In HIP, flags have to say that they are for the GPU's side.
    let is_offloaded = jobs.iter().any(|job| {
        job.has("-fcuda-is-device")
            || job.has("-fopenmp-is-target-device")
            || ["offload-bundler", "linker-wrapper"].iter().any(|tool| job.words[0].contains(tool))
    });
    let key = format!("{CACHE_KEY}{fingerprint:016x}");

    let mut flags = vec!["--start-no-unused-arguments".to_owned()];
    if compiles {
        flags.push(format!("-fpass-plugin={plugin}"));
    }
    if compiles || links {
        flags.extend(["-mllvm".to_owned(), key.clone()]);
    }
    if links {
        // The last flag lets marked bitcode through.
        let to_linker = if is_offloaded { "-Xoffload-linker" } else { "-Xlinker" };
        for flag in
            [format!("--load-pass-plugin={plugin}"), format!("--mllvm={key}"), "--no-dependent-libraries".into()]
        {
            flags.extend([to_linker.to_owned(), flag]);
        }
    }
    flags.push("--end-no-unused-arguments".to_owned());
    flags
}
