//! Writes of the MODE register. They are no side effects of their own, since passes split, merge and move them.
//! What they leave is seen by float arithmetic, and by whoever else may read the register: a caller, a callee, `S_GETREG`.

use super::{Decoder, Instruction};
use crate::interp::program::{EventWord, MicroOp, Source};
use crate::interp::semantics::{Mode, Unit};
use crate::mir::Function;
use crate::target::Bank;

/// Its number in `S_SETREG`.
const MODE_REGISTER: i64 = 1;
/// The bits that late passes set for their own ends: how f16 and f64 round, and how gfx1250 replays accesses.
const LATE_BITS: u64 = 0b1100 | 1 << 25;

pub(super) fn may_be_written(function: &Function) -> bool {
    let is_write =
        |name: &str| ["S_SETREG", "S_DENORM_MODE", "S_ROUND_MODE"].iter().any(|start| name.starts_with(start));
    function.all_insts().any(|inst| is_write(function.target().opcode_name(function.opcode(inst))))
}

/// The offset and the width of the field that the instruction writes.
pub(super) fn written_field(inst: Instruction) -> Option<(u32, u32)> {
    match (inst.name.unit, inst.name.operation.as_str()) {
        (Unit::Scalar, "ROUND_MODE") => Some((0, 4)),
        (Unit::Scalar, "DENORM_MODE") => Some((Mode::DENORMAL_OFFSET, 4)),
        (Unit::Scalar, "SETREG") => {
            let field = inst.field("simm16");
            (field & 63 == MODE_REGISTER).then_some((field as u32 >> 6 & 31, (field as u32 >> 11 & 31) + 1))
        }
        _ => None,
    }
}

impl Decoder<'_> {
    pub(super) fn set_mode(&mut self, inst: Instruction, (offset, bits): (u32, u32)) {
        if self.setting.lists_stores {
            self.effect(inst);
        }
        let value = self.source(inst, 0).field(0, bits);
        self.emit(MicroOp::SetMode { value, offset, bits });
    }

    /// The register as a word of an event, if the first function may change it.
    pub(super) fn shown_mode(&mut self) -> Option<EventWord> {
        if !self.setting.writes_mode || self.setting.lists_stores {
            return None;
        }
        let place = self.layout.allocate(32, Bank::Scalar);
        self.emit(MicroOp::ReadMode(place));
        let clear = if self.setting.is_allocated { LATE_BITS } else { 0 };
        Some(EventWord { source: Source { clear, ..place.into() }, operand: None, word: EventWord::MODE })
    }
}
