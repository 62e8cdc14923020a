//! `mirfold run`: executes one function, and lists its side effects and results.

use std::path::PathBuf;

use clap::Args;
use mirfold::Run;
use mirfold::internals::{DEFAULT_FUEL, register_bits};

use super::args::TargetOptions;
use super::check::{fuel_parser, functions};
use crate::Status;
use crate::io::{Failure, Streams, files};

#[derive(Args, Debug)]
pub(super) struct Options {
    /// The .mir file, or - for standard input
    file: PathBuf,
    /// The function to run, if the file has several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// A register on entry, such as sgpr4=7, vgpr0=1.5,-2,0xff (repeated across the lanes) or vgpr2_vgpr3=0.1
    #[arg(long, value_name = "REGISTER=VALUES")]
    set: Vec<String>,
    /// The mask of active lanes [default: all]
    #[arg(long, value_name = "MASK")]
    exec: Option<String>,
    /// Chooses the contents of memory and of the other registers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many steps the run may take
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FUEL, value_parser = fuel_parser())]
    fuel: u64,
    #[command(flatten)]
    target: TargetOptions,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    let input = files::read_input(&options.file, streams)?;
    let functions = functions(&input, &options.target.target()?, options.function.as_deref())?;
    let [function] = &functions[..] else {
        return Err(Failure::new(format!(
            "{}: there are {} functions; choose one with --function",
            input.name,
            functions.len()
        )));
    };
    let target = function.target();
    let exec = integer(options.exec.as_deref().unwrap_or("-1"), target.wave_size());
    let exec = exec.ok_or_else(|| Failure::new(format!("--exec: this is no mask of {} lanes", target.wave_size())))?;
    let mut run = Run::new(function).map_err(|error| Failure::at(&input, &error))?;
    for text in &options.set {
        run = assign(run, text).map_err(|cause| Failure::new(format!("--set {text}: {cause}")))?;
    }
    let execution = run.seed(options.seed).exec(exec).fuel(options.fuel).execute();
    streams.out.write_all(execution.to_string().as_bytes())?;
    let Some(obstacle) = execution.obstacle() else { return Ok(Status::Fine) };
    writeln!(streams.err, "{}: stopped: {obstacle}", function.name())?;
    Ok(Status::Undecided)
}

fn assign<'a>(run: Run<'a>, text: &str) -> Result<Run<'a>, String> {
    let (name, values) = text.split_once('=').ok_or("expected REGISTER=VALUES")?;
    let bits = register_bits(&run, name).map_err(|error| error.to_string())?;
    let parse = |text: &str| {
        let value = integer(text, bits).or_else(|| float(text, bits));
        value.ok_or_else(|| format!("`{text}` is no number of {bits} bits"))
    };
    let values: Vec<u64> = values.split(',').map(str::trim).map(parse).collect::<Result<_, _>>()?;
    run.set(name, &values).map_err(|error| error.to_string())
}

/// Decimal or hexadecimal, signed or unsigned.
fn integer(text: &str, bits: u32) -> Option<u64> {
    let value = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()?;
    (-1 << (bits - 1)..1 << bits).contains(&value).then_some(value as u64 & u64::MAX >> (64 - bits))
}

/// An f32 or an f64. An integer that is too large isn't one.
fn float(text: &str, bits: u32) -> Option<u64> {
    match bits {
        _ if text.bytes().all(|byte| byte.is_ascii_digit() || b"+-".contains(&byte)) => None,
        32 => text.parse().ok().map(|value: f32| value.to_bits().into()),
        64 => text.parse().ok().map(f64::to_bits),
        _ => None,
    }
}
