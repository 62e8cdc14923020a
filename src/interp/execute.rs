//! Runs one function on given inputs, and lists what it did.

use std::fmt::Write;

use super::decode::{Results, WideConstants, decode};
use super::display::{hexadecimal, label, quote};
use super::inputs::{Hints, Inputs};
use super::lanes::{Value, ones};
use super::machine::{Machine, Side};
use super::trace::End;
use crate::Function;
use crate::target::PhysReg;

/// What a physical register of up to 64 bits holds on entry. The values repeat across the lanes.
#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    pub register: PhysReg,
    pub values: Vec<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct RunOptions {
    /// For memory, and for the registers that have no assignment.
    pub seed: u64,
    pub exec: u64,
    pub fuel: u64,
    pub assignments: Vec<Assignment>,
}

pub(crate) struct Execution {
    /// The side effects in order, each with its operands.
    pub listing: String,
    /// Why the function didn't get to its end.
    pub obstacle: Option<String>,
}

pub(crate) fn execute(function: &Function, options: &RunOptions) -> Execution {
    let program = decode(function, Results::Unobserved, WideConstants::AsEncoded);
    let hints = Hints::of(&[&program]);
    let inputs = Inputs::small(&hints, super::hash::mix(options.seed), options.exec);
    let mut machine = Machine::new(function, &program, Side::Before);
    machine.reset(&inputs);
    options.assignments.iter().for_each(|assignment| assign(&mut machine, assignment));
    let obstacle = match machine.run(&inputs, options.fuel, &mut ()) {
        End::Returned => None,
        End::OutOfFuel => Some(format!("it didn't end within {} steps", options.fuel)),
        End::Undefined(inst) => Some(format!("{} depends on an undefined value", quote(function, inst))),
        End::Unsupported(inst) => Some(format!("the interpreter can't run {}", quote(function, inst))),
    };
    Execution { listing: listing(&machine), obstacle }
}

fn assign(machine: &mut Machine, Assignment { register, values }: &Assignment) {
    let wave = ones(machine.function.target().wave_size());
    let mut value = Value::default();
    for &(word, place) in machine.program.physicals.iter().filter(|entry| entry.0.overlaps(*register)) {
        let shift = 16 * word.first.saturating_sub(register.first);
        value.set_each(wave, |lane| (values[lane % values.len()] >> shift).into());
        let part = place.part(16 * u32::from(register.first.saturating_sub(word.first)), register.bits().into());
        machine.registers.write(part, &value, wave);
    }
}

fn listing(machine: &Machine) -> String {
    let (trace, mut text) = (&machine.trace, String::new());
    for event in &trace.events {
        _ = writeln!(text, "{} with exec={:#x}", quote(machine.function, event.inst), event.exec);
        for column in trace.columns(event) {
            let lanes = if column.uniform { 1 } else { event.exec.count_ones() as usize };
            let mut values: Vec<String> =
                (0..lanes).map(|rank| hexadecimal(trace.value(column, rank), column.shown.source.bits)).collect();
            if values.iter().all(|value| *value == values[0]) {
                values.truncate(1);
            }
            _ = writeln!(text, "  {} = {}", label(machine, Some(event), column.shown), values.join(" "));
        }
    }
    text
}
