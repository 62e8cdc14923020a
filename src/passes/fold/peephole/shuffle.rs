//! A shuffle whose address follows from the lane's number needs no address, and often no trip through local memory.
//!
//! Each of its replacements gives 0 for a lane that is off, as it does.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule, Transaction};
use crate::mir::modifiers::OP_SEL;
use crate::mir::{Inst, InstFlags, Operand};
use crate::passes::fold::emit;
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Bank, Banks, Limits, Primitive, Role};

const FIXED_SHUFFLE: Rule = Rule::Named("fixed-shuffle");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[FIXED_SHUFFLE],
    stage: Stage::Combine,
    applies_to: |desc| desc.primitive == Some(Primitive::PermuteLanes),
    looks_through: 0,
    looks_at_users: false,
    run,
};

const ADDRESS: usize = 1;
const DATA: usize = 2;
const ALL_ROWS_OR_BANKS: Operand = Operand::Imm(0xF);
const ROW_XMASK: u32 = 0x160;

#[derive(Clone, Copy)]
enum Pattern {
    Dpp {
        control: u32,
    },
    /// Four bits for each lane of a row, which name a lane of the neighbouring row.
    AcrossRows {
        selectors: u64,
    },
    Swizzle {
        offset: u32,
    },
}

fn run(context: &mut Context) -> Attempt {
    let sources = source_lanes(context).ok_or(Skip::NoMatch)?;
    let limits = context.editor.target().limits();
    let by_dpp = dpp(limits, &sources);
    let patterns = if hides_wait_states(context) {
        [by_dpp, across_rows(&sources), swizzle(&sources)]
    } else {
        [swizzle(&sources), None, None]
    };
    for pattern in patterns.into_iter().flatten() {
        let mut edit = context.editor.transaction();
        if let Some(new) = replacement(&mut edit, context.inst, pattern) {
            edit.replace_inst(context.inst, new, InstFlags::empty());
            return Ok(edit.commit(&[FIXED_SHUFFLE])?);
        }
    }
    Err(Skip::NoMatch)
}

/// The lane that each lane reads.
fn source_lanes(context: &Context) -> Option<Vec<u32>> {
    let (_, desc, operands) = context.editor.function().contents(context.inst);
    let addresses = context.values.map.by_lane(context.editor, &operands[ADDRESS], context.site, Banks::VECTOR)?;
    let position = desc.position(Role::Offset)?;
    let offset = desc.read_field(position, operands[position].as_imm()?) as u32;
    let size = context.editor.target().wave_size();
    let sources: Vec<u32> = addresses[..size as usize].iter().map(|address| address.wrapping_add(offset) / 4).collect();
    // CPUs differ in how an address wraps, and in whether it reaches the other half of a wide wave.
    let stays_in_half = (0..).zip(&sources).all(|(lane, source)| lane / 32 == source / 32);
    (stays_in_half && context.values.analyses.may_recompute(context.inst)).then_some(sources)
}

/// Where DPP has to wait for its source, the code for the address has to make up for that. It does not if it runs less
/// often than the shuffle, or serves many.
fn hides_wait_states(context: &Context) -> bool {
    let editor = &*context.editor;
    let loops = &context.values.exec().loops;
    let address = editor.function().operands(context.inst)[ADDRESS].vreg();
    let entry = address.filter(|&vreg| editor.uses().count(vreg) <= 2).and_then(|vreg| context.values.map.get(vreg));
    editor.target().limits().dpp_wait_states == 0
        || entry.is_some_and(|entry| loops.innermost(entry.site.block) == loops.innermost(context.site.block))
}

fn reads(sources: &[u32], source_of: impl Fn(u32) -> Option<u32>) -> bool {
    (0..).zip(sources).all(|(lane, &source)| source_of(lane) == Some(source))
}

fn dpp(limits: &Limits, sources: &[u32]) -> Option<Pattern> {
    let controls = || limits.dpp_controls.iter().flat_map(|&[first, last]| first as u32..=last as u32);
    // Without `row_xmask`, the numbers of `row_share` are those of another control.
    let has_row_share = controls().any(|control| control == ROW_XMASK);
    let source_of = |control: u32, lane: u32| match control {
        0..=0xFF => Some(lane - lane % 4 + (control >> (lane % 4 * 2)) % 4),
        0x121..=0x12F => Some(lane - lane % 16 + lane.wrapping_sub(control) % 16),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x150..=0x15F if has_row_share => Some(lane - lane % 16 + control % 16),
        ROW_XMASK..=0x16F => Some(lane ^ (control % 16)),
        _ => None,
    };
    controls().find(|&control| reads(sources, |lane| source_of(control, lane))).map(|control| Pattern::Dpp { control })
}

fn across_rows(sources: &[u32]) -> Option<Pattern> {
    let selectors = sources[..16].iter().rev().fold(0, |selectors, &source| selectors << 4 | u64::from(source % 16));
    let source_of = |lane: u32| Some(((lane - lane % 16) ^ 16) + sources[lane as usize % 16] % 16);
    reads(sources, source_of).then_some(Pattern::AcrossRows { selectors })
}

/// Each of the five low bits of the lane's number is kept, flipped or fixed.
fn swizzle(sources: &[u32]) -> Option<Pattern> {
    let flipped = sources[0];
    let kept = (sources[31] ^ flipped) % 32;
    let source_of = |lane: u32| Some((lane - lane % 32) | ((lane & kept) ^ flipped));
    reads(sources, source_of).then_some(Pattern::Swizzle { offset: flipped << 10 | kept })
}

fn replacement(edit: &mut Transaction, shuffle: Inst, pattern: Pattern) -> Option<Legal<Draft>> {
    let target = edit.target().clone();
    let operands = edit.function().operands(shuffle);
    let (result, data) = (operands[0], operands[DATA]);
    let draft = match pattern {
        Pattern::Dpp { control } => {
            let desc = target.opcodes_for(Primitive::DppMove).next()?;
            let operands = [
                ("old", emit::undefined_word(edit, shuffle)?),
                ("src0", data),
                ("dpp_ctrl", Operand::Imm(control.into())),
                ("row_mask", ALL_ROWS_OR_BANKS),
                ("bank_mask", ALL_ROWS_OR_BANKS),
                ("bound_ctrl", Operand::Imm(1)),
            ];
            Draft::by_names(&target, desc, result, &operands)?
        }
        Pattern::AcrossRows { selectors } => {
            let desc = target.opcodes_for(Primitive::PermuteAcrossRows).next()?;
            let operands = [
                ("src0", data),
                // This modifier is its `bound_ctrl`.
                ("src1_modifiers", Operand::Imm(OP_SEL)),
                ("src1", emit::constant_word(edit, shuffle, Bank::Scalar, selectors as u32)?),
                ("src2", emit::constant_word(edit, shuffle, Bank::Scalar, (selectors >> 32) as u32)?),
                ("vdst_in", emit::undefined_word(edit, shuffle)?),
            ];
            Draft::by_names(&target, desc, result, &operands)?
        }
        Pattern::Swizzle { offset } => {
            let desc = target.opcodes_for(Primitive::Swizzle).next()?;
            Draft::by_names(&target, desc, result, &[("addr", data), ("offset", Operand::Imm(offset.into()))])?
        }
    };
    draft.judge(edit.function()).ok()
}
