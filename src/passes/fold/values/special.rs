//! What SCC, VCC and M0 hold within a block. A writer tells its readers, so any instruction can be visited alone.

use hashbrown::HashMap;

use super::{Facts, Lanes, News, Slice, Values};
use crate::analysis::{Access, Flags};
use crate::edit::Editor;
use crate::mir::Inst;
use crate::target::OpcodeFlags;

/// A value by which two writes of the index register can be told to be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IndexValue {
    Number(u64),
    Register(Slice),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Contents {
    pub condition: Option<bool>,
    pub carry: Option<Facts>,
    pub index: Option<IndexValue>,
}

impl Contents {
    fn is_empty(&self) -> bool {
        self.condition.is_none() && self.carry.is_none() && self.index.is_none()
    }

    fn keep_flags(&mut self, flags: Flags) {
        if !flags.contains(Flags::CONDITION) {
            self.condition = None;
        }
        if !flags.contains(Flags::CARRY) {
            self.carry = None;
        }
    }
}

/// What is known just before each reader of a flag, and before each writer of the index register.
#[derive(Default)]
pub(crate) struct SpecialRegisters(HashMap<Inst, Contents>);

impl SpecialRegisters {
    pub fn before(&self, inst: Inst) -> Contents {
        self.0.get(&inst).copied().unwrap_or_default()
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

impl Values<'_> {
    /// Passes on what the registers hold after the writer, as far as they keep it.
    pub(super) fn publish_special(&mut self, editor: &Editor, writer: Inst, mut contents: Contents) {
        let function = editor.function();
        let mut previous = writer;
        while !contents.is_empty() {
            contents.keep_flags(editor.flags().after(previous));
            let Some(inst) = function.next(previous) else { return };
            let access = Access::of(function, inst);
            let writes_index = contents.index.is_some() && function.writes(inst, function.target().roles().index);

            let mut seen = contents;
            seen.keep_flags(access.reads);
            if !writes_index {
                seen.index = None;
            }
            if !seen.is_empty() && self.special.add(inst, seen) {
                self.news.push(News::Inst(inst));
            }

            contents.keep_flags(!access.changes);
            if writes_index || function.is(inst, OpcodeFlags::CALL) {
                contents.index = None;
            }
            if let Some(carry) = &mut contents.carry
                && function.writes_exec(inst)
            {
                carry.lanes = Lanes::UNKNOWN;
            }
            previous = inst;
        }
    }
}
