//! Gives a 32-bit opcode the work of a tuple of two halves. The tuple looks free, but becomes a move for each half.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule, Transaction};
use crate::expr::Op;
use crate::mir::{Inst, InstFlags, Operand, RegFlags};
use crate::passes::fold::values::{Reader, Slice};
use crate::passes::fold::{Attempt, Context, Skip, Stage, emit};
use crate::target::{Bank, Banks, Opcode, OpcodeFlags, WORD};

const HALF_TUPLE: Rule = Rule::Named("half-tuple");

/// It waits until the users have looked through the tuple.
pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[HALF_TUPLE],
    stage: Stage::Price,
    applies_to: |desc| desc.opcode == Opcode::REG_SEQUENCE,
    looks_through: 0,
    looks_at_users: false,
    run,
};

const HALF: u16 = 16;

#[derive(Clone, Copy)]
enum Half {
    Undefined,
    Zero,
    /// Of a word that has a register of its own.
    Low(Operand),
    High(Operand),
}

fn run(context: &mut Context) -> Attempt {
    let halves = halves(context).ok_or(Skip::NoMatch)?;
    let inst = context.inst;
    let is_extended =
        matches!(halves[0], Half::Low(word) if context.source(&word).is_some_and(|it| it.certain().max >> HALF == 0));
    let mut edit = context.editor.transaction();
    let new = replacement(&mut edit, inst, halves, is_extended).ok_or(Skip::NoMatch)?;
    edit.replace_inst(inst, new, InstFlags::empty());
    Ok(edit.commit(&[HALF_TUPLE])?)
}

/// The low one first.
fn halves(context: &Context) -> Option<[Half; 2]> {
    let function = context.editor.function();
    let &[result, first, Operand::SubRegIndex(place), second, Operand::SubRegIndex(other)] =
        function.operands(context.inst)
    else {
        return None;
    };
    let info = &function.regs[result.vreg()?];
    if (info.bits(), info.banks(), place.bits(0), other.bits(0)) != (WORD, Banks::VECTOR, HALF, HALF)
        || place == other
        || !context.values.analyses.may_recompute(context.inst)
    {
        return None;
    }
    let [low, high] = if place.offset() == 0 { [first, second] } else { [second, first] };
    Some([half(context, &low)?, half(context, &high)?])
}

fn half(context: &Context, input: &Operand) -> Option<Half> {
    let editor = &*context.editor;
    let function = editor.function();
    let (vreg, read) = input.as_virtual()?;
    if read.is(RegFlags::UNDEF) {
        return Some(Half::Undefined);
    }
    let slice = Slice::new(vreg, read.sub.offset());
    let source = context.values.map.follow(editor.uses(), slice, HALF, Reader::per_lane(context.site));
    if source.constant() == Some(0) {
        return Some(Half::Zero);
    }
    if function.opcode(editor.uses().def(source.earliest.reg)?) == Opcode::IMPLICIT_DEF {
        return Some(Half::Undefined);
    }
    // The allocator can put the result of a 16-bit opcode right into the tuple.
    let offset = source.same_bank.offset() % WORD;
    if function.regs[source.same_bank.reg].bits() < WORD || !source.is_written {
        return None;
    }
    let word = Slice::new(source.same_bank.reg, source.same_bank.offset() - offset).operand(function, WORD)?;
    Some(if offset == 0 { Half::Low(word) } else { Half::High(word) })
}

/// `is_extended` says that the word of the low half has no other bits.
fn replacement(edit: &mut Transaction, tuple: Inst, halves: [Half; 2], is_extended: bool) -> Option<Legal<Draft>> {
    let result = edit.function().operands(tuple)[0];
    let count = Operand::Imm(HALF.into());
    let mut constant = |number| emit::constant_word(edit, tuple, Bank::Scalar, number);
    let (op, sources) = match halves {
        [Half::Low(word), Half::Undefined] | [Half::Undefined, Half::High(word)] => (None, vec![word]),
        [Half::Low(word), Half::Zero] if is_extended => (None, vec![word]),
        [Half::Low(word), Half::Zero] => (Some(Op::And), vec![constant(0xFFFF)?, word]),
        [Half::Zero, Half::High(word)] => (Some(Op::And), vec![constant(0xFFFF_0000)?, word]),
        [Half::High(word), Half::Zero | Half::Undefined] => (Some(Op::Lshr), vec![word, count]),
        [Half::Zero | Half::Undefined, Half::Low(word)] => (Some(Op::Shl), vec![word, count]),
        [Half::High(low), Half::Low(high)] => (Some(Op::Funnel), vec![high, low, count]),
        [Half::High(low), Half::High(high)] => (Some(Op::Perm), vec![high, low, constant(0x0706_0302)?]),
        [Half::Low(low), Half::Low(high)] => (Some(Op::Perm), vec![high, low, constant(0x0504_0100)?]),
        _ => return None,
    };
    match op {
        Some(op) => {
            emit::operation(edit.target(), OpcodeFlags::VECTOR, op, result, &sources)?.judge(edit.function()).ok()
        }
        None => Draft::copy_or_move(edit.function(), *result.as_reg()?, sources[0]),
    }
}
