//! Finds where two traces part, and describes it.

use std::fmt::{self, Write};

use super::blame::blame;
use super::value_log::ExtraLoad;
use crate::interp::display::{hexadecimal, label, quote};
use crate::interp::inputs::Inputs;
use crate::interp::lanes::{Partial, lanes_of};
use crate::interp::machine::{Machine, value_on_entry};
use crate::interp::program::EventWord;
use crate::interp::trace::{End, Event};
use crate::mir::Reg;

const SHOWN_INPUTS: usize = 24;

/// The index of the first event that differs, and how it does.
pub(super) struct Mismatch {
    event: usize,
    kind: Kind,
}

enum Kind {
    /// One of the two has another event here, or none.
    Operation,
    Exec,
    /// Without a lane for a scalar.
    Value {
        shown: EventWord,
        lane: Option<usize>,
        values: [Partial; 2],
    },
    Endless,
}

pub(super) fn find([before, after]: [&Machine; 2], ends: [End; 2]) -> Option<Mismatch> {
    let (first, second) = (&before.trace.events, &after.trace.events);
    let mut pairs = first.iter().zip(second).enumerate();
    let differing =
        pairs.find_map(|(event, pair)| Some(Mismatch { event, kind: compare_events([before, after], pair.into())? }));
    let event = first.len().min(second.len());
    differing.or(match ends {
        [_, End::Unsupported(_)] => None,
        [End::Returned, _] if second.len() > event => Some(Mismatch { event, kind: Kind::Operation }),
        [End::Returned, End::OutOfFuel] if !after.trace.is_full() => Some(Mismatch { event, kind: Kind::Endless }),
        [_, End::Returned] if first.len() > event => Some(Mismatch { event, kind: Kind::Operation }),
        _ => None,
    })
}

fn compare_events([before, after]: [&Machine; 2], [first, second]: [&Event; 2]) -> Option<Kind> {
    let (columns, others) = (before.trace.columns(first), after.trace.columns(second));
    if first.key != second.key || columns.len() != others.len() {
        return Some(Kind::Operation);
    }
    if first.exec != second.exec {
        return Some(Kind::Exec);
    }
    columns.iter().zip(others).find_map(|(column, other)| {
        let per_lane = column.shown.source.is_per_lane() || other.shown.source.is_per_lane();
        let lanes = lanes_of(if per_lane { first.exec } else { 1 }).enumerate();
        lanes.take(if column.uniform && other.uniform { 1 } else { usize::MAX }).find_map(|(rank, lane)| {
            let values = [before.trace.value(column, rank), after.trace.value(other, rank)];
            // An undefined bit of `after` has an arbitrary value, so it shows here too.
            let differs = (values[0].bits ^ values[1].bits) & !values[0].undefined != 0;
            differs.then_some(Kind::Value { shown: column.shown, lane: per_lane.then_some(lane), values })
        })
    })
}

/// How a function differs from the one that it should equal, on one input.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    text: String,
}

impl Difference {
    pub(super) fn new(machines: [&Machine; 2], mismatch: &Mismatch, inputs: &Inputs, run: u32) -> Self {
        let [before, _] = machines;
        let events = machines.map(|machine| machine.trace.events.get(mismatch.event));
        let [first, second] = [0, 1].map(|side| {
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
            Kind::Value { shown, lane: own_lane, values } => {
                lane = own_lane.unwrap_or(lane);
                blamed = events[0].and_then(|event| blame(machines, event.inst?, shown, lane));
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
    let registers = machine.program.physicals.iter();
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
