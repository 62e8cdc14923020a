//! What a run showed: its side effects in order, and how it ended.

use std::ops::Range;

use super::lanes::{Partial, Value, lanes_of};
use super::program::EventWord;
use crate::mir::Inst;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Returned,
    OutOfFuel,
    /// The instruction made control flow, exec or the float mode depend on an undefined value.
    Undefined(Option<Inst>),
    Unsupported(Option<Inst>),
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub key: u64,
    pub inst: Option<Inst>,
    pub exec: u64,
    columns: Range<usize>,
}

/// A word of an event, in the active lanes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    pub shown: EventWord,
    start: usize,
    pub uniform: bool,
}

#[derive(Default)]
pub(crate) struct Trace {
    pub events: Vec<Event>,
    columns: Vec<Column>,
    values: Vec<Partial>,
}

impl Trace {
    pub fn reset(&mut self) {
        self.events.clear();
        self.columns.clear();
        self.values.clear();
    }

    /// Bounds the memory of a run, as fuel bounds its time.
    pub fn is_full(&self) -> bool {
        self.values.len() + 4 * self.columns.len() > 1 << 23
    }

    pub fn begin(&mut self, key: u64, inst: Option<Inst>, exec: u64) {
        self.events.push(Event { key, inst, exec, columns: self.columns.len()..self.columns.len() });
    }

    /// Adds a word to the latest event.
    pub fn show(&mut self, shown: EventWord, value: &Value) {
        let Some(event) = self.events.last_mut() else { return };
        let uniform = value.is_uniform();
        event.columns.end += 1;
        self.columns.push(Column { shown, start: self.values.len(), uniform });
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
