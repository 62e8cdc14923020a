//! Rewrites that edit a producer: clamp, output modifiers, and canonicalizations that change nothing.

use smallvec::SmallVec;

use super::Rewrite;
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::expr::{Op, float_bits, ones};
use crate::mir::{Function, Inst, InstFlags, Operand, Reg, RegFlags, RegOperand, VReg, modifiers};
use crate::passes::fold::outcome::{Code, Reason};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Desc, Element, OpcodeFlags, Role, SubReg};

const CLAMP: Rule = Rule::Named("clamp");
const OUTPUT_MODIFIER: Rule = Rule::Named("output-modifier");
const CANONICAL: Rule = Rule::Named("canonical");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[CLAMP, OUTPUT_MODIFIER, CANONICAL],
    stage: Stage::Combine,
    applies_to: |desc| matches!(desc.op, Some(Op::FMax | Op::FMedian | Op::FAdd | Op::FMul)),
    looks_through: 1,
    looks_at_users: false,
    run,
};

/// The factors that omod has, from its value 1 on.
const SCALES: [f64; 3] = [2.0, 4.0, 0.5];

/// An instruction that does nothing but scale, clamp or canonicalize one value.
struct Consumer {
    inst: Inst,
    result: RegOperand,
    element: Element,
    value: VReg,
    /// How many of its operands read the value.
    reads: u32,
    omod: i64,
    clamp: bool,
    is_median: bool,
}

/// Folds the instruction into the producer of its source.
fn run(context: &mut Context) -> Attempt {
    let function = context.editor.function();
    let consumer = Consumer::at(function, context.inst).ok_or(Skip::NoMatch)?;
    let producer = context.editor.uses().def(consumer.value).ok_or(Skip::NoMatch)?;
    let rule = consumer.rule();
    if float_type(function.desc(producer)).is_none()
        || (rule == CANONICAL && !function.is(producer, OpcodeFlags::CANONICAL_RESULT))
    {
        return Err(Skip::NoMatch);
    }
    let refusal = |reason: Reason| reason.against(rule, producer);
    consumer.check_arithmetic(context, producer).map_err(refusal)?;
    consumer.check_producer(context, producer).map_err(refusal)?;
    if rule == CANONICAL {
        let source = Operand::read(consumer.value, SubReg::WHOLE);
        let copy = Draft::copy_or_move(function, consumer.result, source).ok_or(Skip::NoMatch)?;
        return Ok(context.editor.recompute(consumer.inst, copy, &[rule])?);
    }
    let draft = consumer.producer_with_fields(function, producer).map_err(refusal)?;
    consumer.hand_over(context.editor, producer, draft)
}

fn float_type(desc: Desc) -> Option<Element> {
    desc.meaning()?.float
}

/// 0 if the opcode lacks it.
fn field(desc: Desc, operands: &[Operand], role: Role) -> i64 {
    desc.position(role).and_then(|position| operands[position].as_imm()).unwrap_or(0)
}

fn refuse<T>(code: Code, text: &'static str) -> Result<T, Reason> {
    Err(Reason::new(code, text))
}

impl Consumer {
    fn at(function: &Function, inst: Inst) -> Option<Self> {
        let (_, desc, operands) = function.contents(inst);
        let element = float_type(desc)?;
        let mut value = None;
        let mut reads = 0;
        let mut constants = SmallVec::<[u64; 3]>::new();
        for position in Role::SOURCES.into_iter().filter_map(|role| desc.position(role)) {
            if let Some(number) = operands[position].as_imm() {
                constants.push(number as u64 & ones(element.bits()));
                continue;
            }
            let (vreg, read) = operands[position].as_virtual()?;
            if !read.sub.is_whole() || read.is(RegFlags::UNDEF) || *value.get_or_insert(vreg) != vreg {
                return None;
            }
            reads += 1;
        }
        constants.sort_unstable();

        let is_scalable = matches!(element, Element::F16 | Element::F32 | Element::F64);
        let is = |constant: u64, value: f64| is_scalable && float_bits(value, element.bits()) == Some(constant);
        let omod = match (desc.op?, &constants[..]) {
            (Op::FMax, []) => 0,
            (Op::FMedian, &[0, one]) if is(one, 1.0) => 0,
            (Op::FAdd, []) if is_scalable => 1,
            (Op::FMul, &[factor]) => 1 + SCALES.into_iter().position(|scale| is(factor, scale))? as i64,
            _ => return None,
        };
        let plain = if element.is_packed() { modifiers::OP_SEL_HI } else { 0 };
        let is_modified = |role| desc.position(role).is_some() && field(desc, operands, role) != plain;
        if Role::MODIFIERS.into_iter().any(is_modified) || field(desc, operands, Role::Omod) != 0 {
            return None;
        }
        let is_median = desc.op == Some(Op::FMedian);
        let clamp = is_median || field(desc, operands, Role::Clamp) != 0;
        Some(Self { inst, result: *operands[0].as_reg()?, element, value: value?, reads, omod, clamp, is_median })
    }

    fn rule(&self) -> Rule {
        match (self.omod, self.clamp) {
            (0, false) => CANONICAL,
            (0, true) => CLAMP,
            _ => OUTPUT_MODIFIER,
        }
    }

    /// Whether the producer would give the same bits as the consumer does, in the function's float mode.
    fn check_arithmetic(&self, context: &Context, producer: Inst) -> Result<(), Reason> {
        let function = context.editor.function();
        let mode = function.mode;
        let flags = function.inst(self.inst).flags;
        let (input_denormals, output_denormals) = mode.denormals(if self.element == Element::F32 { 32 } else { 16 });
        let scales = self.omod != 0;
        if float_type(function.desc(producer)) != Some(self.element) {
            return refuse(Code::Producer, "its producer gives a float of another type");
        }
        if !context.values.analyses.knows_float_mode(context.site.block) {
            return refuse(Code::FloatMode, "the float mode may have been written");
        }
        if scales && mode.ieee {
            return refuse(Code::FloatMode, "omod has no effect in IEEE mode");
        }
        if scales && output_denormals {
            return refuse(Code::FloatMode, "omod has no effect while denormal results are kept");
        }
        if scales && !function.ignores_signed_zeros(self.inst) {
            return refuse(Code::Condition, "omod loses the sign of zero, and the instruction lacks `nsz`");
        }
        if self.is_median && !mode.dx10_clamp {
            return refuse(Code::FloatMode, "without dx10-clamp, a clamp keeps a NaN that the median drops");
        }
        // With a NaN the median is the least of the others. In IEEE mode a signalling one makes it the greatest.
        let may_signal = !flags.contains(InstFlags::NO_NANS) && !function.is(producer, OpcodeFlags::CANONICAL_RESULT);
        if self.is_median && mode.ieee && may_signal {
            return refuse(Code::Condition, "the value may be a signalling NaN");
        }
        let leaves_denormals = output_denormals || (scales && function.is(producer, OpcodeFlags::PASSES_DENORMALS));
        if leaves_denormals && !input_denormals {
            return refuse(Code::FloatMode, "the instruction flushes the denormals that its producer leaves");
        }
        Ok(())
    }

    /// Whether the producer is free to do the consumer's work.
    fn check_producer(&self, context: &Context, producer: Inst) -> Result<(), Reason> {
        let function = context.editor.function();
        let exec = context.values.exec();
        let is_edited = self.rule() != CANONICAL;
        if is_edited && !context.editor.has_only_uses(self.value, self.reads) {
            return refuse(Code::OtherUses, "its producer has other uses");
        }
        if function.may_trap(self.inst) || (is_edited && function.may_trap(producer)) {
            return refuse(Code::Condition, "it or its producer may raise an exception, for lack of `nofpexcept`");
        }
        if !context.values.analyses.may_rewrite(producer) {
            return refuse(Code::FixedOperand, "its producer is never rewritten");
        }
        let has_same_lanes =
            |from: Site| exec.covers(from, context.site) && (!is_edited || exec.vector_lasts(from, context.site));
        if !context.values.map.get(self.value).is_some_and(|entry| has_same_lanes(entry.site)) {
            return refuse(Code::Exec, "its producer runs with other lanes on");
        }
        Ok(())
    }

    /// The producer, with the fields that do the consumer's work.
    fn producer_with_fields(&self, function: &Function, producer: Inst) -> Result<Draft, Reason> {
        const NO_FORM: Reason =
            Reason::new(Code::Encoding, "no form of its producer has that field and takes its operands");
        let mut draft = Draft::in_most_general_form(function, producer);
        let desc = function.target().desc(draft.opcode);
        let own = |role| field(desc, &draft.operands, role);
        let writes_high_half = !self.element.is_packed()
            && !desc.is(OpcodeFlags::MIXED_PRECISION)
            && own(Role::Src0Modifiers) & modifiers::OP_SEL_HI != 0;
        let clears_less =
            function.is(self.inst, OpcodeFlags::ZEROES_HIGH_HALF) && !desc.is(OpcodeFlags::ZEROES_HIGH_HALF);
        if writes_high_half || clears_less {
            return refuse(Code::Encoding, "its producer leaves something else in the other half of the register");
        }
        // The hardware scales first, and then clamps.
        if self.omod != 0 && (own(Role::Omod) != 0 || own(Role::Clamp) != 0) {
            return refuse(Code::Encoding, "its producer scales or clamps already");
        }
        for (role, bits) in [(Role::Omod, self.omod), (Role::Clamp, self.clamp.into())] {
            if bits != 0 {
                draft.operands[desc.position(role).ok_or(NO_FORM)?] = Operand::Imm(bits);
            }
        }
        let is_creatable = draft.opcode == function.opcode(producer) || desc.is_creatable();
        if !is_creatable || draft.judge(function).is_err() {
            return Err(NO_FORM);
        }
        Ok(draft)
    }

    /// No register changes its value: the producer gets the consumer's result, or else a new one that is copied there.
    fn hand_over(&self, editor: &mut Editor, producer: Inst, mut draft: Draft) -> Attempt {
        let class = editor.function().class(self.value).ok_or(Skip::NoMatch)?;
        let final_result = self.result.vreg().ok_or(Skip::NoMatch)?;
        let mut edit = editor.transaction();
        let is_direct = edit.function().class(final_result) == Some(class);
        let new_result = if is_direct { final_result } else { edit.new_vreg(class) };
        draft.operands[0] =
            Operand::Reg(RegOperand::new(Reg::Virtual(new_result), SubReg::WHOLE, draft.operands[0].flags()));
        let new = draft.judge(edit.function()).map_err(|_| Skip::NoMatch)?;
        if is_direct {
            edit.remove_inst(self.inst);
            edit.clear_kill_flags(final_result);
            edit.replace_inst(producer, new, InstFlags::all());
        } else {
            let source = Operand::read(new_result, SubReg::WHOLE);
            let copy = Draft::copy_or_move(edit.function(), self.result, source).ok_or(Skip::NoMatch)?;
            edit.replace_inst(producer, new, InstFlags::all());
            edit.replace_inst(self.inst, copy, InstFlags::empty());
        }
        Ok(edit.commit(&[self.rule()])?)
    }
}
