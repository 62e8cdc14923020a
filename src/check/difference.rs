//! Describes how two runs differ.

use std::fmt::{self, Write};

use super::blame::blame;
use super::mismatch::{Kind, Mismatch};
use super::value_log::ExtraLoad;
use crate::interp::display::{hexadecimal, label, quote};
use crate::interp::inputs::Inputs;
use crate::interp::lanes::Partial;
use crate::interp::machine::{Machine, value_on_entry};
use crate::interp::memory::Stored;
use crate::interp::program::Space;
use crate::mir::Reg;

const SHOWN_INPUTS: usize = 24;

/// How a function differs from the one that it should equal, on one input.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    text: String,
}

impl Difference {
    pub(super) fn new(machines: [&Machine; 2], mismatch: &Mismatch, inputs: &Inputs, run: u32) -> Self {
        let [before, _] = machines;
        let events = machines.map(|machine| machine.trace.events.get(mismatch.event));
        let [mut first, mut second] = [0, 1].map(|side| {
            events[side].map_or("nothing more".to_owned(), |event| quote(machines[side].function, event.inst))
        });
        let (mut lane, mut blamed) = (inputs.exec.trailing_zeros() as usize, None);
        let (summary, values) = match mismatch.kind {
            Kind::Operation => ("the side effects differ".to_owned(), None),
            Kind::Endless => ("the second function doesn't end".to_owned(), None),
            Kind::Exec => {
                let masks = events.map(|event| format!("{:#x}", event.map_or(0, |event| event.exec)));
                ("the active lanes differ".to_owned(), Some(masks))
            }
            Kind::Memory { cell, stored } => {
                lane = cell.lane.into();
                blamed = stored[0].and_then(|it| blame(machines, it.writer.inst?, Some(it.writer.operand), lane));
                [first, second] = [0, 1].map(|side| store(machines[side], stored[side]));
                let space = match cell.space {
                    Space::Local => "local",
                    Space::Private | Space::Spill => "private",
                    Space::Global | Space::Constant => "global",
                };
                let when =
                    events[0].map_or(String::new(), |event| format!(" by {}", quote(before.function, event.inst)));
                (format!("{space} memory at {:#x} differs in lane {lane}{when}", cell.address), None)
            }
            Kind::Value { shown, lane: own_lane, values, .. } => {
                lane = own_lane.unwrap_or(lane);
                blamed = events[0].and_then(|event| blame(machines, event.inst?, shown.operand, lane));
                let place = own_lane.map_or(String::new(), |lane| format!(" in lane {lane}"));
                let what = label(before, events[0], shown);
                (format!("{what} differs{place}"), Some(values.map(|value| hexadecimal(value, shown.source.bits))))
            }
        };
        let [first_value, second_value] =
            values.map_or_else(Default::default, |values| values.map(|value| value + " at "));
        let mut text = format!("{summary}\n  before: {first_value}{first}\n  after:  {second_value}{second}\n");
        text += &describe(before, inputs, run, lane);
        if blamed.is_some() {
            _ = write!(text, "\n  likely cause: {}", quote(before.function, blamed));
        }
        Self { text }
    }

    pub(super) fn extra_load([before, after]: [&Machine; 2], load: ExtraLoad, inputs: &Inputs, run: u32) -> Self {
        let (inst, inputs) = (quote(after.function, load.inst), describe(before, inputs, run, load.lane));
        let summary = "the second function reads memory that the first doesn't";
        Self { text: format!("{summary}\n  after:  address {:#x} at {inst}\n{inputs}", load.address) }
    }
}

/// Bytes that were not stored show as undefined.
fn store(machine: &Machine, stored: Option<Stored>) -> String {
    let Some(Stored { bits, undefined, written, writer, .. }) = stored else { return "nothing is stored".to_owned() };
    let value = hexadecimal(Partial { bits: bits.into(), undefined: (undefined | !written).into() }, 32);
    format!("{value} at {}", quote(machine.function, writer.inst))
}

fn describe(machine: &Machine, inputs: &Inputs, run: u32, lane: usize) -> String {
    format!("  inputs: run {run}, exec={:#x}; in lane {lane}:{}", inputs.exec, live_ins(machine, inputs, lane))
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn live_ins(machine: &Machine, inputs: &Inputs, lane: usize) -> String {
    let function = machine.function;
    let registers = machine.program.arguments.iter();
    let mut text = String::new();
    for &(register, place) in
        registers.filter(|entry| !function.target().registers().is_special(entry.0)).take(SHOWN_INPUTS)
    {
        let name = function.describe(Reg::Physical(register));
        let value = value_on_entry(function, inputs, register, machine.program.usages.of(place), lane);
        _ = write!(text, " {}={value:#x}", &name[1..]);
    }
    text
}
