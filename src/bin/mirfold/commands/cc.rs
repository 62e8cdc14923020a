//! `mirfold cc`: a launcher that puts the plug-in into a compiler.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use mirfold::internals::hand_over_to;

use crate::io::{Failure, Streams};
use crate::{Status, launcher, plugin};

pub(super) const EXAMPLES: &str = "\
Examples:
  mirfold cc clang++-22 --offload-arch=gfx90a -O3 -c kernel.hip
  make HIPCC='mirfold cc ccache clang++-22'
  cmake -B build '-DCMAKE_HIP_COMPILER_LAUNCHER=mirfold;cc' '-DCMAKE_HIP_LINKER_LAUNCHER=mirfold;cc'

The output and the exit status are the compiler's. The status is 2 if it cannot be run with the plug-in.";

#[derive(Args, Debug)]
pub(super) struct Options {
    /// The plug-in [default: MIRFOLD_PLUGIN, or the one that was built or installed with this program]
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// Only print a hash of the plug-in and its options, as the key for a cache of your own
    #[arg(long, conflicts_with = "command")]
    fingerprint: bool,
    /// The compiler and its arguments. A cache such as ccache may come first
    #[arg(required_unless_present = "fingerprint", trailing_var_arg = true, value_name = "COMPILER")]
    command: Vec<OsString>,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    if options.fingerprint {
        writeln!(streams.out, "{:016x}", plugin::fingerprint(&plugin::find(options.plugin.as_deref())?)?)?;
        return Ok(Status::Fine);
    }
    let launch = launcher::with_plugin(&options.command, options.plugin.as_deref())?;
    Err(Failure::new(hand_over_to(&launch.command, &launch.environment)))
}
