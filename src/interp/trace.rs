//! What a run showed: its side effects in order, what it left in memory, and how it ended.

use std::ops::Range;

use super::lanes::{Partial, Value, lanes_of};
use super::memory::{Cell, Stored};
use super::program::{Effect, EventWord, Queue};
use crate::mir::Inst;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Returned,
    OutOfFuel,
    /// The instruction made exec or the float mode depend on an undefined value, or an operand that has to be uniform is not.
    Undefined(Option<Inst>),
    Unsupported(Option<Inst>),
}

/// The stores that others get to see at one point.
#[derive(Clone, Debug, Default)]
pub(crate) struct Publication {
    pub stores: Range<usize>,
    /// The lanes that have stored to an undefined address.
    pub poisoned: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub key: u64,
    pub queue: Queue,
    pub inst: Option<Inst>,
    /// How many blocks the run had entered.
    pub progress: u64,
    pub exec: u64,
    /// Whether it matters which lanes are active.
    pub has_lanes: bool,
    /// Whether the opcode is known to have an effect.
    pub is_modelled: bool,
    /// An opcode that is not modelled has steered the run here.
    pub is_guess: bool,
    pub publication: Publication,
    columns: Range<usize>,
}

/// A word of an event, in the active lanes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    pub shown: EventWord,
    start: usize,
    pub uniform: bool,
    pub is_guess: bool,
}

#[derive(Default)]
pub(crate) struct Trace {
    pub events: Vec<Event>,
    /// How many of them are in the main queue.
    pub main_events: u64,
    /// A kill has ended the run. A geometry shader goes on from there, without lanes.
    pub is_killed: bool,
    columns: Vec<Column>,
    values: Vec<Partial>,
    pub stores: Vec<(Cell, Stored)>,
    /// What is left when the function has ended.
    pub last_publication: Publication,
}

impl Trace {
    pub fn reset(&mut self) {
        self.events.clear();
        (self.main_events, self.is_killed) = (0, false);
        self.columns.clear();
        self.values.clear();
        self.stores.clear();
        self.last_publication = Publication::default();
    }

    /// Whether an event or a store has an undefined bit, or has gone to an undefined address.
    pub fn has_undefined(&self) -> bool {
        self.values.iter().any(|value| value.undefined != 0)
            || self.stores.iter().any(|store| store.1.undefined != 0)
            || self.last_publication.poisoned != 0
    }

    /// Bounds the memory of a run, as fuel bounds its time.
    pub fn is_full(&self) -> bool {
        self.values.len() + 4 * (self.columns.len() + self.stores.len() + self.events.len()) > 1 << 23
    }

    pub fn begin(
        &mut self,
        effect: &Effect,
        (inst, progress): (Option<Inst>, u64),
        exec: u64,
        is_guess: bool,
        publication: Publication,
    ) {
        let &Effect { key, queue, has_lanes, is_modelled, .. } = effect;
        self.main_events += u64::from(queue == Queue::Main);
        let columns = self.columns.len()..self.columns.len();
        self.events.push(Event {
            key,
            queue,
            inst,
            progress,
            exec,
            has_lanes,
            is_modelled,
            is_guess,
            publication,
            columns,
        });
    }

    /// Adds a word to the latest event.
    pub fn show(&mut self, shown: EventWord, value: &Value, is_guess: bool) {
        let Some(event) = self.events.last_mut() else { return };
        let uniform = value.is_uniform();
        event.columns.end += 1;
        self.columns.push(Column { shown, start: self.values.len(), uniform, is_guess });
        self.values.extend(lanes_of(if uniform { 1 } else { event.exec }).map(|lane| value.get(lane)));
    }

    pub fn columns(&self, event: &Event) -> &[Column] {
        &self.columns[event.columns.clone()]
    }

    /// The value in the active lane of this rank.
    pub fn value(&self, column: &Column, rank: usize) -> Partial {
        self.values[column.start + if column.uniform { 0 } else { rank }]
    }
}
