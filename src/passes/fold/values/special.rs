//! What SCC, VCC and M0 hold within a block. A writer tells its readers, so any instruction can be visited alone.

use hashbrown::HashMap;

use super::facts::{Facts, Lanes};
use super::map::Slice;
use crate::analysis::{Access, Flags};
use crate::edit::{Editor, Stage};
use crate::mir::Inst;
use crate::target::OpcodeFlags;

/// A value by which two writes of the index register can be told to be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IndexValue {
    Number(u64),
    Register(Slice),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Contents {
    pub condition: Option<bool>,
    pub carry: Option<Facts>,
    pub index: Option<IndexValue>,
}

/// What is known just before each reader of a flag, and before each writer of the index register.
#[derive(Default)]
pub(super) struct SpecialRegisters(HashMap<Inst, Contents>);

impl SpecialRegisters {
    pub fn before(&self, inst: Inst) -> Contents {
        self.0.get(&inst).copied().unwrap_or_default()
    }

    /// Passes on what the registers hold after the writer, as far as they keep it.
    pub fn publish(&mut self, editor: &mut Editor, writer: Inst, mut contents: Contents) {
        let (function, mut inst) = (&*editor.function, writer);
        loop {
            contents.keep_flags(editor.flags.after(inst));
            let Some(next) = function.next(inst).filter(|_| contents != Contents::default()) else { return };
            inst = next;
            let (access, writes_index) =
                (Access::of(function, inst), function.writes(inst, function.target().roles().index));
            let mut seen = Contents { index: contents.index.filter(|_| writes_index), ..contents };
            seen.keep_flags(access.reads);
            if seen != Contents::default() && self.add(inst, seen) {
                editor.worklist.push(Stage::Values, inst);
            }
            contents.keep_flags(!access.changes);
            contents.index.take_if(|_| writes_index || function.is(inst, OpcodeFlags::CALL));
            if function.writes_exec(inst) {
                contents.carry = contents.carry.map(|carry| Facts { lanes: Lanes::UNKNOWN, ..carry });
            }
        }
    }

    /// Returns whether any of it is new.
    fn add(&mut self, inst: Inst, more: Contents) -> bool {
        let known = self.0.entry(inst).or_default();
        let all = Contents {
            condition: more.condition.or(known.condition),
            carry: more.carry.or(known.carry),
            index: more.index.or(known.index),
        };
        std::mem::replace(known, all) != all
    }
}

impl Contents {
    fn keep_flags(&mut self, flags: Flags) {
        self.condition.take_if(|_| !flags.contains(Flags::CONDITION));
        self.carry.take_if(|_| !flags.contains(Flags::CARRY));
    }
}
