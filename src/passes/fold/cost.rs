//! The numbers of the cost model.
//!
//! Ways to compute a value are compared by `Cost`, in which time comes first. Ways to encode one operation take the same
//! time, so they are compared by size alone, in fractions of a byte that several users can share.

use crate::edit::{Editor, Rule};
use crate::expr::Op;
use crate::legality::{Encoded, encode_constant};
use crate::mir::{Function, Inst, VReg};
use crate::target::{Cost, Desc, Element, OpcodeFlags, WORD};

pub(super) const LITERAL: Cost = Cost { time: 0, bytes: 4, complexity: 0 };
pub(super) const MOVE_OF_LITERAL: Cost = Cost { time: 1, bytes: 8, complexity: 1 };
/// A later pass takes it out of its loop.
pub(super) const HOISTED_MOVE: Cost = Cost { time: 0, ..MOVE_OF_LITERAL };
/// No rule can look into a truth table, so any opcode that is as quick and as short is plainer.
pub(super) const TRUTH_TABLE: Cost = Cost { time: 0, bytes: 0, complexity: 64 };

/// In sixteenths of a byte.
pub(super) type Size = i32;

const BYTE: Size = 16;
/// A short encoding, a literal, or what a long encoding adds.
pub(super) const FOUR_BYTES: Size = 4 * BYTE;
/// What it is worth to be rid of a short instruction: its bytes, and 20 more for its time.
const INSTRUCTION: Size = 20 * BYTE + FOUR_BYTES;
/// A mask that is left in the carry register has to be copied out about every second time.
pub(super) const MASK_COPY: Size = INSTRUCTION / 2;

/// What is saved when the definition of the register goes.
pub(super) fn worth_of_definition(editor: &Editor, vreg: VReg) -> Size {
    let info = &editor.function().regs[vreg];
    if info.tracked {
        return 0;
    }
    Size::from(info.bits().div_ceil(WORD)) * INSTRUCTION + FOUR_BYTES
}

/// What folding by this rule is worth though the register's definition stays. It is less than any byte, and so only
/// breaks ties, in favour of a shorter life for the register.
pub(super) fn tie_breaker(rule: Rule, is_literal: bool) -> Size {
    match rule {
        // Frame lowering may have to compute it anew.
        Rule::FRAME_INDEX => -1,
        // The value before its sign was changed lives longer instead.
        Rule::SIGN_MODIFIER => 0,
        Rule::REGISTER | Rule::OTHER_BANK => 2,
        // It keeps another operand from having the literal.
        _ if is_literal => 1,
        _ => 3,
    }
}

/// The outermost operations of a field of ones and of a reversal of bits.
const CONSTANT_BUILDERS: [Op; 2] = [Op::Shl, Op::Reverse];

/// Whether the opcode may give a scalar pair a constant for which moves would take two instructions.
pub(super) fn builds_constants(desc: Desc) -> bool {
    desc.is(OpcodeFlags::SCALAR)
        && desc.writes().is_empty()
        && desc.op.is_some_and(|op| CONSTANT_BUILDERS.contains(&op))
        && desc.meaning().is_some_and(|meaning| meaning.bits == 64)
}

pub(super) fn needs_two_moves(function: &Function, number: i64) -> bool {
    encode_constant(function.target().limits(), Element::I64, number) == Encoded::Wide
}

/// Whether the instruction, which gives this number, does so better than a move would.
pub(super) fn is_cheapest_constant(function: &Function, inst: Inst, number: i64) -> bool {
    let (_, desc, operands) = function.contents(inst);
    builds_constants(desc)
        && needs_two_moves(function, number)
        && desc.source_positions().all(|position| operands[position].as_imm().is_some())
}
