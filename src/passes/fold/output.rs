//! Folds that edit a producer: clamp, output modifiers, and canonicalizations that change nothing.

use super::Spot;
use super::forms;
use super::known::ones;
use super::map::{Map, Reader};
use super::simplify::{copy_or_move, replace};
use crate::edit::{Editor, Rule};
use crate::legality::check_as_it_is;
use crate::mir::{FloatMode, Function, Inst, InstFlags, Operand, Reg, RegFlags, RegOperand, VReg, modifiers};
use crate::target::{Desc, Element, Float, FloatOp, OpcodeFlags, Role};

/// What a consumer does to a value, in the terms of a producer's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Effect {
    omod: i64,
    clamp: bool,
}

impl Effect {
    const NONE: Self = Self { omod: 0, clamp: false };
}

/// A quick test for the walk: whether the instruction may be nothing but an effect on one value.
#[inline]
pub(super) fn is_candidate(function: &Function, inst: Inst, desc: Desc, op: FloatOp) -> bool {
    let source = |role| function.operands(inst)[desc.position(role)?].vreg();
    match op {
        FloatOp::Max => source(Role::Src0) == source(Role::Src1),
        FloatOp::Median => true,
        FloatOp::Add | FloatOp::Mul => {
            !function.mode.ieee && function.inst(inst).flags.contains(InstFlags::NO_SIGNED_ZEROS)
        }
    }
}

/// What a fold changes besides its two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Near,
    /// The map is out of date, or the producer has to be looked at again.
    Far,
}

/// An instruction that is nothing but an effect on the result of another.
struct Consumer {
    result: RegOperand,
    float: Float,
    effect: Effect,
    value: VReg,
    /// How many of its operands read the value.
    reads: u32,
    producer: Inst,
    made: Float,
}

impl Consumer {
    /// The function must not write the float mode.
    fn at(editor: &Editor, map: &Map, spot: Spot) -> Option<Self> {
        let function = &*editor.function;
        function.block_of(spot.inst)?;
        let float = function.desc(spot.inst).meaning()?.float?;
        let (value, reads, effect) = effect(editor, map, spot, float)?;
        let producer = editor.uses.def(value)?;
        let (result, made) = (*function.operands(spot.inst)[0].as_reg()?, function.desc(producer).meaning()?.float?);
        let (input_denormals, output_denormals) = denormals(function.mode, float.result);
        let is_fixed = super::is_fixed(function, producer) || check_as_it_is(function, producer).is_err();
        // Otherwise the consumer flushes what the producer leaves.
        let is_scaled_unflushed = effect.omod != 0 && function.is(producer, OpcodeFlags::PASSES_DENORMALS);
        let keeps_denormals = input_denormals || !(output_denormals || is_scaled_unflushed);
        let is_covered = map.exec.covers(map.get(value)?.site, spot.site);
        (made.result == float.result && keeps_denormals && !is_fixed && !may_trap(function, spot.inst) && is_covered)
            .then_some(Self { result, float, effect, value, reads, producer, made })
    }
}

/// Makes a copy of a canonicalization whose source is canonical already. It needs no use counts.
#[inline(never)]
pub(super) fn drop_if_idle(editor: &mut Editor, map: &Map, spot: Spot) -> Option<()> {
    drop_idle(editor, spot, &Consumer::at(editor, map, spot).filter(|it| it.effect == Effect::NONE)?)
}

fn drop_idle(editor: &mut Editor, spot: Spot, &Consumer { result, value, producer, .. }: &Consumer) -> Option<()> {
    editor.function.is(producer, OpcodeFlags::CANONICAL_RESULT).then_some(())?;
    let (draft, encoding) = copy_or_move(editor.function, result, Operand::read(value, Default::default()))?;
    replace(editor, spot.inst, &draft, &encoding, Rule::Canonical);
    Some(())
}

/// Folds the instruction into the producer of its source.
pub(super) fn fold(editor: &mut Editor, map: &Map, spot: Spot) -> Option<Reach> {
    let consumer @ Consumer { result, float, effect, value, reads, producer, made } = Consumer::at(editor, map, spot)?;
    if effect == Effect::NONE {
        return drop_idle(editor, spot, &consumer).map(|()| Reach::Far);
    }
    let function = &*editor.function;
    let is_sole_use = editor.uses.count(value) == reads && !function.regs[value].tracked;
    if !is_sole_use || may_trap(function, producer) || !map.exec.vector_lasts(map.get(value)?.site, spot.site) {
        return None;
    }

    let mut draft = forms::most_general(function, producer);
    let desc = function.target().desc(draft.opcode);
    let field = |role| desc.position(role).and_then(|position| draft.operands[position].as_imm()).unwrap_or(0);
    let writes_high_half = !float.result.is_packed()
        && !desc.is(OpcodeFlags::MIXED_PRECISION)
        && field(Role::Src0Modifiers) & modifiers::OP_SEL_HI != 0;
    // The hardware scales first, and then clamps.
    if writes_high_half || (effect.omod != 0 && (field(Role::Omod), field(Role::Clamp)) != (0, 0)) {
        return None;
    }
    for (role, bits) in [(Role::Omod, effect.omod), (Role::Clamp, effect.clamp.into())] {
        if bits != 0 {
            draft.operands[desc.position(role)?] = Operand::Imm(bits);
        }
    }
    let zeroes = |opcode| function.target().flags(opcode).contains(OpcodeFlags::ZEROES_HIGH_HALF);
    let is_creatable = draft.opcode == function.opcode(producer) || desc.is_creatable();
    let encoding = draft
        .encoding(function)
        .filter(|_| is_creatable && (zeroes(draft.opcode) || !zeroes(function.opcode(spot.inst))))?;
    let (class, final_result) = (function.class(value)?, result.vreg()?);

    let stays_put = map.get(value)?.site == spot.site && draft.opcode == function.opcode(producer);
    let is_near = stays_put
        && !desc.is(OpcodeFlags::ZEROES_HIGH_HALF)
        && !made.op.is_some_and(|op| is_candidate(function, producer, desc, op));

    // No register changes its value: the producer gets the consumer's result, or else a new one.
    let new_result = if function.class(final_result) == Some(class) { final_result } else { editor.new_vreg(class) };
    let flags = draft.operands[0].as_reg().map_or(RegFlags::DEF, |old| old.flags);
    draft.operands[0] = Operand::Reg(RegOperand::new(Reg::Virtual(new_result), Default::default(), flags));
    if new_result == final_result {
        editor.remove(spot.inst);
        editor.extend(final_result);
    } else {
        let (copy, encoding) = copy_or_move(editor.function, result, Operand::read(new_result, Default::default()))?;
        editor.rewrite(spot.inst, &copy, &encoding);
        editor.function.inst_mut(spot.inst).flags &= InstFlags::PLACEMENT;
    }
    editor.commit(producer, &draft, &encoding, if effect.omod != 0 { Rule::OutputModifier } else { Rule::Clamp });
    forget_instruction_number(editor.function, producer);
    Some(if is_near && new_result == final_result { Reach::Near } else { Reach::Far })
}

/// The register that the instruction acts on, how many operands read it, and the effect.
fn effect(editor: &Editor, map: &Map, spot: Spot, float: Float) -> Option<(VReg, u32, Effect)> {
    let function = &*editor.function;
    let (desc, operands) = (function.desc(spot.inst), function.operands(spot.inst));
    let field = |role| desc.position(role).and_then(|position| operands[position].as_imm());
    let plain = if float.result.is_packed() { modifiers::OP_SEL_HI } else { 0 };
    if Role::MODIFIERS.into_iter().filter_map(field).any(|bits| bits != plain) || field(Role::Omod).unwrap_or(0) != 0 {
        return None;
    }
    let (mut value, mut reads, mut constants) = (None, 0, Vec::new());
    for operand in source_operands(desc, operands) {
        let source = map.source(&editor.uses, operand, Reader::per_lane(spot.site));
        match operand.as_imm().map(|number| number as u64).or(source.and_then(|source| source.constant())) {
            Some(number) => constants.push(number & ones(float.result.bits())),
            None => {
                let vreg = operand.as_reg().filter(|reg| reg.sub.is_whole() && source.is_some())?.vreg()?;
                reads += (*value.get_or_insert(vreg) == vreg).then_some(1)?;
            }
        }
    }
    constants.sort_unstable();
    let clamp = field(Role::Clamp).unwrap_or(0) != 0;
    let may_scale = !function.mode.ieee
        && !denormals(function.mode, float.result).1
        && function.inst(spot.inst).flags.contains(InstFlags::NO_SIGNED_ZEROS);
    let is_quiet = !function.mode.ieee
        || function.inst(spot.inst).flags.contains(InstFlags::NO_NANS)
        || function.is(editor.uses.def(value?)?, OpcodeFlags::CANONICAL_RESULT);
    let power = |exponent| power_of_two(float.result, exponent);
    let effect = match (float.op?, &constants[..]) {
        (FloatOp::Max, []) => Effect { omod: 0, clamp },
        // With a quiet NaN the median is the least of the others, as a clamp gives only in this mode.
        (FloatOp::Median, &[0, one]) if Some(one) == power(0) && function.mode.dx10_clamp && is_quiet => {
            Effect { omod: 0, clamp: true }
        }
        (FloatOp::Add, []) if may_scale && power(0).is_some() => Effect { omod: 1, clamp },
        (FloatOp::Mul, &[factor]) if may_scale => Effect {
            omod: 1 + [1, 2, -1].into_iter().position(|exponent| power(exponent) == Some(factor))? as i64,
            clamp,
        },
        _ => return None,
    };
    Some((value?, reads, effect))
}

fn source_operands<'a>(desc: Desc<'a>, operands: &'a [Operand]) -> impl Iterator<Item = &'a Operand> {
    Role::SOURCES.into_iter().filter_map(move |role| Some(&operands[desc.position(role)?]))
}

fn power_of_two(element: Element, exponent: i64) -> Option<u64> {
    let (bias, fraction_bits) = match element {
        Element::F16 => (15, 10),
        Element::F32 => (127, 23),
        Element::F64 => (1023, 52),
        _ => return None,
    };
    Some(((bias + exponent) as u64) << fraction_bits)
}

/// Whether denormal inputs and outputs of the type are kept.
fn denormals(mode: FloatMode, element: Element) -> (bool, bool) {
    match element {
        Element::F32 => (mode.f32_input_denormals, mode.f32_output_denormals),
        _ => (mode.f64_f16_input_denormals, mode.f64_f16_output_denormals),
    }
}

fn may_trap(function: &Function, inst: Inst) -> bool {
    function.is(inst, OpcodeFlags::MAY_RAISE) && !function.inst(inst).flags.contains(InstFlags::NO_FP_EXCEPT)
}

/// Debug instructions may name a value by its instruction's number, and this one now gives another value.
fn forget_instruction_number(function: &mut Function, inst: Inst) {
    let tail = function.text(function.inst(inst).tail);
    if tail.contains("debug-instr-number") {
        let kept =
            tail.split(", ").filter(|item| !item.starts_with("debug-instr-number")).collect::<Vec<_>>().join(", ");
        function.inst_mut(inst).tail = function.keep_text(&kept);
    }
}
