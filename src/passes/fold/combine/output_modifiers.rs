//! Rewrites that edit a producer: clamp, output modifiers, and canonicalizations that change nothing.

use super::{Refused, refuse};
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::expr::{Op, float_bits, ones};
use crate::mir::{Function, Inst, InstFlags, Operand, Reg, RegFlags, RegOperand, VReg, modifiers};
use crate::passes::fold::encode::most_general;
use crate::passes::fold::values::Values;
use crate::target::{Element, OpcodeFlags, Role};

/// The factors that omod has, from its value 1 on.
const SCALES: [f64; 3] = [2.0, 4.0, 0.5];

/// An instruction that does nothing but scale, clamp or canonicalize one value.
struct Consumer {
    inst: Inst,
    element: Element,
    value: VReg,
    /// How many of its operands read the value.
    reads: u32,
    omod: i64,
    clamp: bool,
    is_median: bool,
}

/// Folds the instruction into the producer of its source.
pub(super) fn fold(editor: &mut Editor, values: &Values, inst: Inst, site: Site) -> Result<(), Refused> {
    let function = &*editor.function;
    let consumer = Consumer::at(function, inst).ok_or(None)?;
    let producer = editor.uses.def(consumer.value).ok_or(None)?;
    let rule = consumer.rule();
    let is_float = function.desc(producer).meaning().is_some_and(|meaning| meaning.float.is_some());
    if !is_float || (rule == Rule::Canonical && !function.is(producer, OpcodeFlags::CANONICAL_RESULT)) {
        return Err(None);
    }
    if let Some((code, text)) = consumer.obstacle(editor, values, producer, site) {
        return refuse(rule, producer, code, text);
    }
    let result = *function.operands(inst)[0].as_reg().ok_or(None)?;
    if rule == Rule::Canonical {
        let source = Operand::read(consumer.value, Default::default());
        let (draft, encoding) = Draft::copy_or_move(function, result, source).ok_or(None)?;
        return editor
            .begin(&[rule])
            .map(|()| editor.recompute(inst, &draft, &encoding, InstFlags::empty()))
            .ok_or(None);
    }
    match consumer.producer_with_fields(function, producer) {
        Ok(draft) => take_over(editor, &consumer, result, producer, draft).ok_or(None),
        Err(text) => refuse(rule, producer, "encoding", text),
    }
}

impl Consumer {
    fn at(function: &Function, inst: Inst) -> Option<Self> {
        let (_, desc, operands) = function.contents(inst);
        let op = desc.op.filter(|op| matches!(op, Op::FMax | Op::FMedian | Op::FAdd | Op::FMul))?;
        let (mut value, mut reads, mut constants) = (None, 0, smallvec::SmallVec::<[u64; 3]>::new());
        let element = desc.meaning()?.float?;
        for position in Role::SOURCES.into_iter().filter_map(|role| desc.position(role)) {
            if let Some(number) = operands[position].as_imm() {
                constants.push(number as u64 & ones(element.bits()));
            } else {
                let (vreg, _) =
                    operands[position].as_virtual().filter(|(_, it)| it.sub.is_whole() && !it.is(RegFlags::UNDEF))?;
                reads += (*value.get_or_insert(vreg) == vreg).then_some(1)?;
            }
        }
        constants.sort_unstable();
        let is_scalable = matches!(element, Element::F16 | Element::F32 | Element::F64);
        let is = |constant: u64, value: f64| is_scalable && float_bits(value, element.bits()) == Some(constant);
        let omod = match (op, &constants[..]) {
            (Op::FMax, []) => 0,
            (Op::FMedian, &[0, one]) if is(one, 1.0) => 0,
            (Op::FAdd, []) if is_scalable => 1,
            (Op::FMul, &[factor]) => 1 + SCALES.into_iter().position(|scale| is(factor, scale))? as i64,
            _ => return None,
        };
        let field = |role| desc.position(role).and_then(|position| operands[position].as_imm());
        let plain = if element.is_packed() { modifiers::OP_SEL_HI } else { 0 };
        let has_fields = Role::MODIFIERS.into_iter().filter_map(field).any(|bits| bits != plain)
            || field(Role::Omod).unwrap_or(0) != 0;
        let is_median = op == Op::FMedian;
        let clamp = is_median || field(Role::Clamp).unwrap_or(0) != 0;
        (!has_fields).then_some(Self { inst, element, value: value?, reads, omod, clamp, is_median })
    }

    fn rule(&self) -> Rule {
        match (self.omod, self.clamp) {
            (0, false) => Rule::Canonical,
            (0, true) => Rule::Clamp,
            _ => Rule::OutputModifier,
        }
    }

    /// The first reason why the producer would not give what the consumer does.
    fn obstacle(
        &self,
        editor: &Editor,
        values: &Values,
        producer: Inst,
        site: Site,
    ) -> Option<(&'static str, &'static str)> {
        let (function, exec) = (&*editor.function, values.map.exec);
        let (mode, flags) = (function.mode, function.inst(self.inst).flags);
        let (input_denormals, output_denormals) = mode.denormals(if self.element == Element::F32 { 32 } else { 16 });
        let made = function.desc(producer).meaning().and_then(|meaning| meaning.float);
        let (edits_producer, scales) = (self.rule() != Rule::Canonical, self.omod != 0);
        let is_in_step = |from: Site| exec.covers(from, site) && (!edits_producer || exec.vector_lasts(from, site));
        let is_shared = editor.uses.count(self.value) != self.reads || function.regs[self.value].tracked;
        let leaves_denormals = output_denormals || (scales && function.is(producer, OpcodeFlags::PASSES_DENORMALS));
        // With a NaN the median is the least of the others. In IEEE mode a signalling one makes it the greatest.
        let may_signal =
            mode.ieee && !flags.contains(InstFlags::NO_NANS) && !function.is(producer, OpcodeFlags::CANONICAL_RESULT);
        Some(match () {
            () if made != Some(self.element) => ("producer", "its producer gives a float of another type"),
            () if !values.analyses.knows_float_mode(site.block) => {
                ("float-mode", "the float mode may have been written")
            }
            () if scales && mode.ieee => ("float-mode", "omod has no effect in IEEE mode"),
            () if scales && output_denormals => ("float-mode", "omod has no effect while denormal results are kept"),
            () if scales && !flags.contains(InstFlags::NO_SIGNED_ZEROS) => {
                ("condition", "omod loses the sign of zero, and the instruction lacks `nsz`")
            }
            () if self.is_median && !mode.dx10_clamp => {
                ("float-mode", "without dx10-clamp, a clamp keeps a NaN that the median drops")
            }
            () if self.is_median && may_signal => ("condition", "the value may be a signalling NaN"),
            () if !input_denormals && leaves_denormals => {
                ("float-mode", "the instruction flushes the denormals that its producer leaves")
            }
            () if edits_producer && is_shared => ("other-uses", "its producer has other uses"),
            () if function.may_trap(self.inst) || (edits_producer && function.may_trap(producer)) => {
                ("condition", "it or its producer may raise an exception, for lack of `nofpexcept`")
            }
            () if !values.analyses.may_rewrite(producer) => ("fixed-operand", "its producer is never rewritten"),
            () if !values.map.get(self.value).is_some_and(|entry| is_in_step(entry.site)) => {
                ("exec", "its producer runs with other lanes on")
            }
            () => return None,
        })
    }

    /// The producer, with the fields that do the consumer's work.
    fn producer_with_fields(&self, function: &Function, producer: Inst) -> Result<Draft, &'static str> {
        let mut draft = most_general(function, producer);
        let desc = function.target().desc(draft.opcode);
        let field = |role| desc.position(role).and_then(|position| draft.operands[position].as_imm()).unwrap_or(0);
        let writes_high_half = !self.element.is_packed()
            && !desc.is(OpcodeFlags::MIXED_PRECISION)
            && field(Role::Src0Modifiers) & modifiers::OP_SEL_HI != 0;
        let clears_less =
            function.is(self.inst, OpcodeFlags::ZEROES_HIGH_HALF) && !desc.is(OpcodeFlags::ZEROES_HIGH_HALF);
        if writes_high_half || clears_less {
            return Err("its producer leaves something else in the other half of the register");
        }
        // The hardware scales first, and then clamps.
        if self.omod != 0 && (field(Role::Omod), field(Role::Clamp)) != (0, 0) {
            return Err("its producer scales or clamps already");
        }
        const NO_FORM: &str = "no form of its producer has that field and takes its operands";
        for (role, bits) in [(Role::Omod, self.omod), (Role::Clamp, self.clamp.into())] {
            if bits != 0 {
                draft.operands[desc.position(role).ok_or(NO_FORM)?] = Operand::Imm(bits);
            }
        }
        let is_creatable = draft.opcode == function.opcode(producer) || desc.is_creatable();
        if is_creatable && draft.encoding(function).is_some() { Ok(draft) } else { Err(NO_FORM) }
    }
}

/// No register changes its value: the producer gets the consumer's result, or else a new one that is copied there.
fn take_over(
    editor: &mut Editor,
    consumer: &Consumer,
    result: RegOperand,
    producer: Inst,
    mut draft: Draft,
) -> Option<()> {
    let (class, final_result) = (editor.function.class(consumer.value)?, result.vreg()?);
    let (flags, encoding) = (draft.operands[0].flags(), draft.encoding(editor.function)?);
    let new_result = if editor.function.class(final_result) == Some(class) {
        editor.begin(&[consumer.rule()])?;
        editor.remove(consumer.inst);
        editor.extend(final_result);
        final_result
    } else {
        let old_value = Operand::read(consumer.value, Default::default());
        let (mut copy, encoding) = Draft::copy_or_move(editor.function, result, old_value)?;
        editor.begin(&[consumer.rule()])?;
        let new_result = editor.new_vreg(class);
        copy.operands[1] = Operand::read(new_result, Default::default());
        editor.recompute(consumer.inst, &copy, &encoding, InstFlags::empty());
        new_result
    };
    draft.operands[0] = Operand::Reg(RegOperand::new(Reg::Virtual(new_result), Default::default(), flags));
    editor.rewrite(producer, &draft, &encoding);
    // Debug instructions may name a value by its instruction's number, and this one now gives another value.
    editor.function.set_debug_number(producer, None);
    Some(())
}
