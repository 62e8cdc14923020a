//! Finds where two traces part.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use crate::interp::inputs::Inputs;
use crate::interp::lanes::{Partial, lanes_of};
use crate::interp::machine::Machine;
use crate::interp::memory::{Cell, Stored};
use crate::interp::program::{EventWord, Queue};
use crate::interp::trace::{End, Event, Publication};

/// The index in each trace of the first event that differs, and how it does. Memory at the end belongs to no event.
pub(super) struct Mismatch {
    pub events: [Option<usize>; 2],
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
    let queues = [Queue::Main, Queue::Positions, Queue::OtherExports];
    let in_queues = queues.into_iter().filter_map(|queue| find_in_queue(machines, queue, ends, inputs));
    // The earliest may have caused the others.
    in_queues.min_by_key(|mismatch| mismatch.events[0].unwrap_or(usize::MAX)).or_else(|| {
        let kind = match ends {
            [End::Returned, End::OutOfFuel] if !machines[1].is_full() => Kind::Endless,
            [End::Returned, End::Returned] => {
                compare_memory(machines, machines.map(|machine| &machine.trace.last_publication), inputs)?
            }
            _ => return None,
        };
        Some(Mismatch { events: [None; 2], kind })
    })
}

fn find_in_queue(machines: [&Machine; 2], queue: Queue, ends: [End; 2], inputs: &Inputs) -> Option<Mismatch> {
    let [mut first, mut second] =
        machines.map(|machine| machine.trace.events.iter().enumerate().filter(move |(_, event)| event.queue == queue));
    loop {
        let pair = [first.next(), second.next()];
        let kind = match (pair.map(|entry| entry.map(|entry| entry.1)), ends) {
            ([Some(one), Some(other)], _) => compare_events(machines, [one, other])
                .or_else(|| compare_memory(machines, [&one.publication, &other.publication], inputs)),
            (_, [_, End::Unsupported(_)]) => return None,
            ([None, Some(other)], _) if machines[0].trace.is_killed && other.exec == 0 => None,
            ([None, Some(_)], [End::Returned, _]) | ([Some(_), None], [_, End::Returned]) => Some(Kind::Operation),
            _ => return None,
        };
        if let Some(kind) = kind {
            return Some(Mismatch { events: pair.map(|entry| entry.map(|entry| entry.0)), kind });
        }
    }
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
    pub fn events_of<'a>(&self, machines: [&'a Machine; 2]) -> [Option<&'a Event>; 2] {
        [0, 1].map(|side| self.events[side].map(|index| &machines[side].trace.events[index]))
    }

    /// The opcodes that are not modelled, if it rests on any.
    pub fn unmodelled(&self, machines: [&Machine; 2]) -> Option<String> {
        let events = self.events_of(machines);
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
