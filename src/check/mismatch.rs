//! Finds where two traces part.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use crate::interp::inputs::Inputs;
use crate::interp::lanes::{Partial, lanes_of};
use crate::interp::machine::Machine;
use crate::interp::memory::{Cell, Stored};
use crate::interp::program::EventWord;
use crate::interp::trace::{End, Event, Publication};

/// The index of the first event that differs, and how it does. Memory at the end counts as after the last event.
pub(super) struct Mismatch {
    pub event: usize,
    pub kind: Kind,
}

pub(super) enum Kind {
    /// One of the two has another event here, or none.
    Operation,
    Exec,
    /// Without a lane for a scalar.
    Value {
        shown: EventWord,
        lane: Option<usize>,
        values: [Partial; 2],
        is_guess: bool,
    },
    /// What each has stored in a cell since others last saw memory.
    Memory {
        cell: Cell,
        stored: [Option<Stored>; 2],
    },
    Endless,
}

pub(super) fn find(machines: [&Machine; 2], ends: [End; 2], inputs: &Inputs) -> Option<Mismatch> {
    let [first, second] = machines.map(|machine| &machine.trace.events);
    let differing = first.iter().zip(second).enumerate().find_map(|(event, (one, other))| {
        let kind = compare_events(machines, [one, other]);
        Some(Mismatch {
            event,
            kind: kind.or_else(|| compare_memory(machines, [&one.publication, &other.publication], inputs))?,
        })
    });
    let event = first.len().min(second.len());
    differing.or_else(|| {
        let kind = match ends {
            [_, End::Unsupported(_)] => return None,
            [End::Returned, _] if second.len() > event => Kind::Operation,
            [End::Returned, End::OutOfFuel] if !machines[1].is_full() => Kind::Endless,
            [_, End::Returned] if first.len() > event => Kind::Operation,
            [End::Returned, End::Returned] => {
                compare_memory(machines, machines.map(|machine| &machine.trace.last_publication), inputs)?
            }
            _ => return None,
        };
        Some(Mismatch { event, kind })
    })
}

fn compare_events([before, after]: [&Machine; 2], [first, second]: [&Event; 2]) -> Option<Kind> {
    let columns = before.trace.columns(first);
    let others = after.trace.columns(second);
    if first.key != second.key || columns.len() != others.len() {
        return Some(Kind::Operation);
    }
    if first.exec != second.exec && first.has_lanes {
        return Some(Kind::Exec);
    }
    columns.iter().zip(others).find_map(|(column, other)| {
        let per_lane = column.shown.source.is_per_lane() || other.shown.source.is_per_lane();
        let lanes = lanes_of(if per_lane { first.exec } else { 1 }).enumerate();
        lanes.take(if column.uniform && other.uniform { 1 } else { usize::MAX }).find_map(|(rank, lane)| {
            let values = [before.trace.value(column, rank), after.trace.value(other, rank)];
            // An undefined bit of `after` has an arbitrary value, so it shows here too.
            let differs = (values[0].bits ^ values[1].bits) & !values[0].undefined != 0;
            let is_guess = column.is_guess || other.is_guess;
            differs.then_some(Kind::Value { shown: column.shown, lane: per_lane.then_some(lane), values, is_guess })
        })
    })
}

/// Walks the two sorted lists of stores side by side.
fn compare_memory(machines: [&Machine; 2], publications: [&Publication; 2], inputs: &Inputs) -> Option<Kind> {
    let [mut first, mut second] =
        [0, 1].map(|side| machines[side].trace.stores[publications[side].stores.clone()].iter().peekable());
    loop {
        let order = match (first.peek(), second.peek()) {
            (Some(one), Some(other)) => one.0.cmp(&other.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let pair = [first.next_if(|_| order.is_le()), second.next_if(|_| order.is_ge())];
        let cell = pair[0].or(pair[1])?.0;
        let stored = pair.map(|entry| entry.map(|entry| entry.1));
        if publications[0].poisoned >> cell.lane & 1 == 0 && cell_differs(cell, stored, inputs) {
            return Some(Kind::Memory { cell, stored });
        }
    }
}

fn cell_differs(cell: Cell, stored: [Option<Stored>; 2], inputs: &Inputs) -> bool {
    let [(bits, written), (other_bits, other_written)] =
        stored.map(|store| store.map_or((0, 0), |store| (store.bits, store.written)));
    let former =
        || stored.iter().flatten().max_by_key(|store| store.written).map_or(0, |store| store.former(inputs, cell));
    let former = if written == other_written { 0 } else { former() };
    let changes = (bits | former & !written) ^ (other_bits | former & !other_written);
    let undefined = stored[0].map_or(0, |store| store.undefined);
    changes & !undefined != 0
        || matches!(stored, [Some(one), Some(other)] if one.policy != other.policy && undefined == 0)
}

/// The opcodes that the runs have met and that are not modelled, for a message.
pub(super) fn guessed_opcodes(machines: [&Machine; 2]) -> Option<String> {
    let [first, second] = machines.map(|machine| {
        machine.guessed.iter().map(|&opcode| machine.function.target().opcode_name(opcode)).collect::<BTreeSet<_>>()
    });
    // One that only one of the functions has is the likelier cause.
    let names: Vec<&str> = if first == second {
        first.iter().copied().collect()
    } else {
        first.symmetric_difference(&second).copied().collect()
    };
    (!names.is_empty()).then(|| names.join(" or "))
}

impl Mismatch {
    /// Whether an export has only traded places with another kind of side effect, as LLVM's schedulers let it.
    pub fn is_moved_export(&self, machines: [&Machine; 2]) -> bool {
        let is_export = |machine: &Machine| {
            let inst = machine.trace.events.get(self.event).and_then(|event| event.inst);
            inst.is_some_and(|inst| {
                machine.function.target().opcode_name(machine.function.opcode(inst)).starts_with("EXP")
            })
        };
        let [first, second] = machines.map(|machine| {
            let mut keys: Vec<u64> = machine.trace.events.iter().map(|event| event.key).collect();
            keys.sort_unstable();
            keys
        });
        is_export(machines[0]) != is_export(machines[1]) && first == second
    }

    /// The opcodes that are not modelled, if it rests on any.
    pub fn unmodelled(&self, machines: [&Machine; 2]) -> Option<String> {
        let events = machines.map(|machine| machine.trace.events.get(self.event));
        let is_steered =
            |side: usize| events[side].map_or(machines[side].coverage.is_guessing(), |event| event.is_guess);
        let is_guess = match &self.kind {
            Kind::Value { is_guess, .. } => *is_guess,
            Kind::Memory { stored, .. } => stored.iter().flatten().any(|stored| stored.writer.is_guess),
            Kind::Operation => {
                let opcode = |side: usize| {
                    let function = machines[side].function;
                    let event = events[side].filter(|event| !event.is_modelled)?;
                    Some(function.target().opcode_name(function.opcode(event.inst?)).to_owned())
                };
                if let Some(opcode) = opcode(0).or_else(|| opcode(1)) {
                    return Some(opcode);
                }
                false
            }
            Kind::Exec | Kind::Endless => false,
        };
        if is_guess || is_steered(0) || is_steered(1) { guessed_opcodes(machines) } else { None }
    }
}
