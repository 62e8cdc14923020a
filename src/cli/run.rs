//! `mirfold run`: executes one function, and lists its side effects and results.

use std::path::PathBuf;

use clap::Args;

use super::args::TargetOptions;
use super::check::{DEFAULT_FUEL, fuel_parser, functions};
use super::{Failure, Status, Streams, files};
use crate::Target;
use crate::interp::{Assignment, RunOptions, execute};
use crate::target::Bank;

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
    let parse =
        |text: &String| assignment(target, text).map_err(|cause| Failure::new(format!("--set {text}: {cause}")));
    let assignments = options.set.iter().map(parse).collect::<Result<_, _>>()?;
    let execution = execute(function, &RunOptions { seed: options.seed, exec, fuel: options.fuel, assignments });
    streams.out.write_all(execution.listing.as_bytes())?;
    let Some(obstacle) = execution.obstacle else { return Ok(Status::Fine) };
    writeln!(streams.err, "{}: stopped: {obstacle}", function.name())?;
    Ok(Status::Undecided)
}

fn assignment(target: &Target, text: &str) -> Result<Assignment, String> {
    let (name, values) = text.split_once('=').ok_or("expected REGISTER=VALUES")?;
    let name = name.trim().trim_start_matches('$');
    let register = target.registers().find(name).ok_or_else(|| format!("unknown register `{name}`"))?;
    let bits = if Some(register) == target.roles().condition { 1 } else { u32::from(register.bits()) };
    if bits > 64 {
        return Err("set a wide register in parts of up to 64 bits".to_owned());
    }
    if target.roles().exec.is_some_and(|exec| exec.overlaps(register)) {
        return Err("set the active lanes with --exec".to_owned());
    }
    let parse = |text: &str| {
        let value = integer(text, bits).or_else(|| float(text, bits));
        value.ok_or_else(|| format!("`{text}` is no number of {bits} bits"))
    };
    let values: Vec<u64> = values.split(',').map(str::trim).map(parse).collect::<Result<_, _>>()?;
    match if target.registers().bank(register) == Bank::Scalar { 1 } else { target.wave_size() as usize } {
        room if values.len() > room => Err(format!("there are {} values, and room for {room}", values.len())),
        _ => Ok(Assignment { register, values }),
    }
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
