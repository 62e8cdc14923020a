//! Scalar and vector arithmetic: source modifiers, packed elements, SDWA, DPP and output modifiers.

use smallvec::SmallVec;

use super::operand::{is_field, is_wait_count};
use super::{Decoder, Instruction, plain};
use crate::interp::hash::combine;
use crate::interp::lanes::ones;
use crate::interp::program::{Compute, Extend, Finish, Flag, MicroOp, Place, Shape, Shuffle, Source, Unknown};
use crate::interp::semantics::{self, Format, Kernel, Type, Unit, meaning};
use crate::legality::unencodable_field;
use crate::mir::modifiers::{ABS, NEG, OP_SEL, OP_SEL_HI};
use crate::target::{Bank, Element, Meaning, OpcodeFlags, PhysReg, Role};

const SIGN_EXTEND: i64 = 16;

/// Fields that are modelled, or that only repeat the source modifiers.
const KNOWN_FIELDS: [&str; 18] = [
    "bitop3",
    "src0_modifiers",
    "src1_modifiers",
    "src2_modifiers",
    "clamp",
    "omod",
    "op_sel",
    "op_sel_hi",
    "neg_lo",
    "neg_hi",
    "dst_sel",
    "dst_unused",
    "src0_sel",
    "src1_sel",
    "dpp_ctrl",
    "row_mask",
    "bank_mask",
    "bound_ctrl",
];

/// The offset and the width of what an SDWA selector names.
fn selected(selector: i64) -> (u32, u32) {
    match selector {
        0..4 => (8 * selector as u32, 8),
        4 | 5 => (16 * (selector as u32 - 4), 16),
        _ => (0, 32),
    }
}

/// Which element of a packed instruction is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Half {
    Low,
    High,
}

impl Half {
    /// The modifier bits that choose this element's source half, and negate it.
    fn modifiers(self) -> (i64, i64) {
        if self == Self::Low { (OP_SEL, NEG) } else { (OP_SEL_HI, ABS) }
    }

    fn of(self, whole: Source, bits: u32, modifiers: i64) -> Source {
        let (select, negate) = self.modifiers();
        let flip = u64::from(modifiers & negate != 0) << (bits - 1);
        Source { flip, ..whole.field(if modifiers & select == 0 { 0 } else { bits }, bits) }
    }
}

/// One source operand, as the operation sees it.
struct Argument {
    parts: SmallVec<[Source; 4]>,
    /// Modifier bits whose meaning isn't modelled.
    unexplained: i64,
}

/// Everything about an instruction but its sources' values and its result.
#[derive(Clone)]
struct Operation {
    /// Operand positions, in the order in which the operation takes them.
    sources: SmallVec<[usize; 4]>,
    /// Not 0 if the instruction sets anything whose meaning isn't modelled.
    unexplained: u64,
    flag_in: Option<Flag<Source>>,
    flag_out: Option<Flag<Place>>,
    /// What the first source's register holds after DPP has moved it between lanes.
    shuffled: Option<Place>,
}

impl Decoder<'_> {
    /// Where the CPU lacks the opcode or a modifier, its bytes say something other than the instruction does.
    fn is_lost(&self, inst: Instruction) -> bool {
        !(inst.desc.is(OpcodeFlags::AVAILABLE) || self.setting.unlegalized.contains(&inst.opcode))
            || unencodable_field(self.target, inst.desc, inst.operands).is_some()
    }

    /// The formula by which an opcode without semantics is run.
    pub(super) fn meaning(&mut self, inst: Instruction) -> Option<Box<Meaning>> {
        let found =
            inst.desc.meaning().filter(|found| meaning::can_run(found) && semantics::kernel(inst.name).is_none())?;
        self.run_by_meaning.push(inst.opcode);
        Some(Box::new(found.clone()))
    }

    /// A sum or a difference of scalars whose carries are lane masks, all set or all clear.
    pub(super) fn scalar_carry(&mut self, inst: Instruction) {
        let name = if inst.name.operation.contains("SUB") { "S_SUBB_U32" } else { "S_ADDC_U32" };
        let Some(kernel) = semantics::kernel(&semantics::Name::parse(name)) else { return };
        let [result, mask] = [0, 1].map(|position| self.place(&inst.operands[position]));
        let sources = [2, 3].map(|position| self.source(inst, position));
        let carry = self.layout.condition;
        let carry_in = if inst.desc.slots().len() > 4 { self.source(inst, 4) } else { Source::constant(0) };
        if self.conditions_of(inst).is_some() {
            let (flag_in, flag_out) = (Some(Flag::PerLane(carry_in)), Some(Flag::PerLane(mask)));
            return self.emit(MicroOp::Compute(Box::new(Compute {
                flag_in,
                flag_out,
                ..plain(kernel, result, &sources)
            })));
        }
        self.apply(Kernel::IS_NONZERO, carry, &[carry_in]);
        let flag_in = Some(Flag::Scalar(carry.into()));
        let flag_out = Some(Flag::Scalar(carry));
        self.emit(MicroOp::Compute(Box::new(Compute { flag_in, flag_out, ..plain(kernel, result, &sources) })));
        let spread = plain(Kernel::SELECT, mask, &[Source::constant(0), Source::constant(u64::MAX)]);
        self.emit(MicroOp::Compute(Box::new(Compute { flag_in, ..spread })));
        self.undefine(carry);
    }

    pub(super) fn alu(&mut self, inst: Instruction) {
        if let Some(matrix) = self.matrix(inst) {
            return self.emit(MicroOp::Matrix(Box::new(matrix)));
        }
        if let Some(matrix) = self.integer_matrix(inst) {
            return self.emit(MicroOp::IntegerMatrix(Box::new(matrix)));
        }
        let mut operation = self.operation(inst);
        let mut results: SmallVec<[Place; 2]> =
            inst.operands[..inst.desc.def_count()].iter().map(|def| self.place(def)).collect();
        let is_compare = inst.name.first_word() == "CMP";
        let has_mask = results.last().is_some_and(|last| !last.per_lane) && (is_compare || results[0].per_lane);
        if has_mask {
            operation.flag_out = results.pop().map(Flag::PerLane);
        }
        let sets_exec = is_compare && self.function.writes_exec(inst.id);
        if sets_exec && operation.flag_out.is_none() {
            operation.flag_out = Some(Flag::PerLane(self.layout.like(self.layout.exec)));
        }
        if inst.position("dpp_ctrl").is_some() {
            self.with_shuffle(inst, &mut operation, &results);
        } else {
            self.with_results(inst, &operation, &results);
        }
        if sets_exec && let Some(Flag::PerLane(mask)) = operation.flag_out {
            self.emit(MicroOp::Move(self.layout.exec, mask.into()));
        }
    }

    fn operation(&mut self, inst: Instruction) -> Operation {
        let desc = inst.desc;
        let roles = self.target.roles();
        let mut sources: SmallVec<[usize; 4]> = Role::SOURCES.iter().filter_map(|&role| desc.position(role)).collect();
        let mut unexplained = u64::from(self.is_lost(inst));
        for position in desc.def_count()..desc.slots().len() {
            let name = desc.slot_name(position);
            let value = inst.immediate(Some(position));
            if sources.contains(&position) || name == "old" || is_wait_count(inst, position) {
            } else if !is_field(inst, position) || name == "simm16" {
                sources.push(position);
            } else if value != 0 && !KNOWN_FIELDS.contains(&name) {
                unexplained = combine(combine(unexplained, desc.slots()[position].name.into()), value as u64);
            }
        }
        let lists = |list: &[PhysReg], role: Option<PhysReg>| {
            role.is_some_and(|role| list.iter().any(|reg| reg.overlaps(role)))
        };
        let condition = self.conditions_of(inst).map_or(Flag::Scalar(self.layout.condition), Flag::PerLane);
        let implicit = |list| {
            let scalar = lists(list, roles.condition).then_some(condition);
            scalar.or(lists(list, roles.carry).then_some(Flag::PerLane(self.layout.carry)))
        };
        let flag_out = implicit(desc.writes());
        let mut flag_in = implicit(desc.reads()).map(|flag| match flag {
            Flag::Scalar(place) => Flag::Scalar(place.into()),
            Flag::PerLane(place) => Flag::PerLane(place.into()),
        });
        if matches!(inst.name.operation.as_str(), "CNDMASK" | "ADDC" | "SUBB") && sources.len() == 3 {
            flag_in = sources.pop().map(|position| Flag::PerLane(self.source(inst, position)));
        }
        // Such as M0, for the opcodes that index registers with it.
        let index = (desc.slots().len()..inst.operands.len()).find(|&position| {
            inst.operands[position]
                .as_reg()
                .is_some_and(|reg| !reg.is_def() && reg.physical().is_some() && reg.physical() == roles.index)
        });
        sources.extend(index.filter(|_| lists(desc.reads(), roles.index)));
        if inst.name.reversed && sources.len() > 1 {
            sources.swap(0, 1);
        }
        Operation { sources, unexplained, flag_in, flag_out, shuffled: None }
    }

    fn with_shuffle(&mut self, inst: Instruction, operation: &mut Operation, results: &[Place]) {
        let Some(first) = inst.desc.position(Role::Src0) else { return self.emit(MicroOp::Unsupported) };
        let from = self.source(inst, first);
        let to = self.layout.allocate(from.bits, Bank::Vector);
        let enabled = self.layout.like(self.layout.exec);
        let [control, row_mask, bank_mask] = ["dpp_ctrl", "row_mask", "bank_mask"].map(|name| inst.field(name) as u32);
        let [zero_fill, fetches_inactive] = ["bound_ctrl", "fi"].map(|name| inst.field(name) != 0);
        self.emit(MicroOp::Shuffle(Box::new(Shuffle {
            control,
            row_mask,
            bank_mask,
            zero_fill,
            fetches_inactive,
            from,
            to,
            enabled,
        })));
        operation.shuffled = Some(to);
        let computed: SmallVec<[Place; 2]> = results.iter().map(|&result| self.layout.like(result)).collect();
        self.with_results(inst, operation, &computed);
        let tied = inst.position("old").or_else(|| inst.desc.slots().iter().position(|slot| slot.tied.is_some()));
        let old = tied.map_or(Source::UNDEFINED, |position| self.source(inst, position));
        for (&result, computed) in results.iter().zip(computed) {
            self.select(result, enabled, computed.into(), old);
        }
        if let Some(Flag::PerLane(mask)) = operation.flag_out {
            self.apply(Kernel::AND, mask, &[mask.into(), enabled.into()]);
        }
    }

    /// Computes the value, and puts it where it belongs in the result's register.
    fn with_results(&mut self, inst: Instruction, operation: &Operation, results: &[Place]) {
        let bits = inst.name.result_type().bits();
        let &[result] = results else {
            return self.element(inst, operation, None, results);
        };
        if inst.name.packed && inst.desc.is(OpcodeFlags::PACKED_MODIFIERS) {
            let [low, high] = [Half::Low, Half::High].map(|half| {
                let element = self.layout.allocate(result.bits.div_ceil(2).max(32), Bank::Vector);
                self.element(inst, operation, Some(half), &[element]);
                Source::from(element)
            });
            return self.apply(Kernel::JOIN, result, &[low, high, Source::constant((result.bits / 2).min(32).into())]);
        }
        let is_narrow = bits == 16 && result.bits == 32 && !inst.name.packed && !inst.desc.is(OpcodeFlags::MATRIX);
        let selector = inst.position("dst_sel").map(|_| selected(inst.field("dst_sel")));
        if (!is_narrow || inst.position("vdst_in").is_some()) && selector.is_none() {
            return self.element(inst, operation, None, results);
        }
        let computed = self.layout.like(result);
        self.element(inst, operation, None, &[computed]);
        let value = Source::from(computed).field(0, if is_narrow { 16 } else { 32 });
        let high = inst.role(Role::Src0Modifiers) & OP_SEL_HI != 0 && !inst.desc.is(OpcodeFlags::PACKED_MODIFIERS);
        let (offset, bits) = selector.unwrap_or((if high { 16 } else { 0 }, 16));
        let (value, field, rest) = match selector.map(|_| inst.field("dst_unused")) {
            None if high || !self.clears_high_half(inst) => (value, ones(bits), Source::UNDEFINED),
            None | Some(0) => (value, ones(bits), Source::constant(0)),
            Some(1) => {
                (Source { extend: Extend::Sign, ..value.field(0, bits.min(value.bits)) }, ones(32), Source::constant(0))
            }
            Some(_) => {
                let kept = inst
                    .operands
                    .iter()
                    .find(|operand| operand.as_reg().is_some_and(|reg| reg.tied.is_some() && !reg.is_def()));
                (value, ones(bits), kept.map_or(Source::UNDEFINED, |operand| self.part(operand, 0, 32)))
            }
        };
        self.apply(Kernel::INSERT, result, &[value, rest, Source::constant(field << offset)]);
    }

    /// Otherwise a 16-bit result keeps the other half of whichever register it is given.
    fn clears_high_half(&self, inst: Instruction) -> bool {
        let opcode = self.target.opcode_name(inst.opcode);
        let accumulates = ["MAC_", "AK_", "MK_"].iter().any(|part| opcode.contains(part));
        let keeps_on_gfx9 = accumulates || inst.position("op_sel").is_some();
        (inst.name.unit == Unit::Scalar && self.conditions_of(inst).is_none())
            || inst.name.first_word() == "S"
            || !self.target.has_feature(if keeps_on_gfx9 { "gfx9-insts" } else { "gfx10-insts" })
    }

    /// Computes the whole value, or one element of a packed one.
    fn element(&mut self, inst: Instruction, operation: &Operation, half: Option<Half>, results: &[Place]) {
        let name = inst.name;
        let Operation { flag_in, flag_out, mut unexplained, .. } = operation.clone();
        let mut arguments: SmallVec<[Argument; 3]> =
            operation.sources.iter().map(|&position| self.argument(inst, operation, position, half)).collect();
        if let (Some(half), "MOV", 2) = (half, name.operation.as_str(), arguments.len()) {
            arguments = [self.argument(inst, operation, operation.sources[half as usize], Some(Half::Low))]
                .into_iter()
                .collect();
        }
        let meaning = self.meaning(inst);
        let kernel = semantics::kernel(name).filter(|_| !name.packed || half.is_some());
        let kernel = kernel.or(meaning.as_ref().map(|_| Kernel::IS_NONZERO));
        let (result_type, source_type) = match meaning.as_deref() {
            Some(Meaning { float: Some(Element::F16), .. }) => (Type::Float(Format::F16), Type::Float(Format::F16)),
            Some(Meaning { float: Some(Element::F32), .. }) => (Type::Float(Format::F32), Type::Float(Format::F32)),
            Some(Meaning { float: Some(Element::F64), .. }) => (Type::Float(Format::F64), Type::Float(Format::F64)),
            _ => (name.result_type(), name.source_type()),
        };
        let fills_result = |format: &Format| matches!(results, [result] if result.bits <= format.bits().max(32));
        let is_whole = (half.is_some() || !name.packed) && inst.position("vdst_in").is_none();
        let format = result_type.format().filter(|format| is_whole && fills_result(format));
        let clamp = inst.role(Role::Clamp) != 0;
        let omod = inst.role(Role::Omod) as u8;
        // The manuals say that an integer result ignores omod.
        let omod = if kernel.is_some() && result_type.format().is_none() { 0 } else { omod };
        // On a comparison these only concern exceptions.
        let ignores_output = kernel.is_some() && name.first_word() == "CMP";
        if format.is_none()
            && !ignores_output
            && (omod != 0 || (clamp && !kernel.is_some_and(|kernel| kernel.saturates)))
        {
            unexplained = combine(unexplained, u64::from(omod) << 1 | u64::from(clamp));
        }
        let takes_high_half = result_type.bits() == 16 || inst.desc.is(OpcodeFlags::PACKED_MODIFIERS);
        if inst.role(Role::Src0Modifiers) & OP_SEL_HI != 0
            && (!takes_high_half || (!is_whole && !inst.desc.is(OpcodeFlags::PACKED_MODIFIERS)))
        {
            unexplained = combine(unexplained, OP_SEL_HI as u64);
        }
        let is_plain = |argument: &Argument| argument.unexplained == 0 && argument.parts.len() == 1;
        let is_explained =
            unexplained == 0 && arguments.len() <= 3 && results.len() <= 1 && arguments.iter().all(is_plain);
        if let Some(kernel) = kernel
            && is_explained
        {
            let sources = arguments.iter().map(|argument| argument.parts[0]).collect();
            let result = results.first().copied();
            let compute = Compute {
                kernel,
                result_type,
                source_type,
                saturate: clamp,
                table: if inst.name.has_chosen_signs() { chosen_signs(inst) } else { inst.field("bitop3") as u8 },
                meaning,
                sources,
                flag_in,
                result,
                flag_out,
                operation: (!inst.is_move()).then_some(name.key),
            };
            self.emit(MicroOp::Compute(Box::new(compute)));
        } else {
            let (shape, results) = match format {
                Some(format) => (Shape::Float(format), (0..).zip(results.iter().copied()).collect()),
                None => (Shape::Bits, (0..).zip(results.iter().flat_map(|result| result.words())).collect()),
            };
            let sources = unknown_sources(inst, &arguments, |_| true);
            let crosses_lanes =
                |index: usize| operation.shuffled.is_none() && reads_other_lanes(inst, operation.sources[index]);
            self.emit(MicroOp::Unknown(Box::new(Unknown {
                key: combine(combine(name.key, unexplained), inst.field("bitop3") as u64),
                sources,
                cross_lane_sources: unknown_sources(inst, &arguments, crosses_lanes),
                reads_quads: false,
                needs_whole_quads: false,
                flag_in,
                source_format: name.source_type().format(),
                shape,
                results,
                flag_out,
                is_guess: kernel.is_none() || !self.is_lost(inst),
            })));
        }
        let scales = matches!(name.operation.as_str(), "ADD" | "MUL");
        let positive_zero = scales && self.function.ignores_signed_zeros(inst.id);
        if let Some(format) = format
            && (clamp || omod != 0 || positive_zero)
        {
            self.emit(MicroOp::Finish(results[0], Finish { format, omod, clamp, positive_zero }));
        }
    }

    fn argument(&mut self, inst: Instruction, operation: &Operation, position: usize, half: Option<Half>) -> Argument {
        let desc = inst.desc;
        let name = inst.name;
        let modifiers = inst.immediate(desc.modifiers_of(position));
        let element = desc.slots().get(position).and_then(|slot| slot.element);
        let one = |source, unexplained| Argument { parts: [source].into_iter().collect(), unexplained };
        if self.width(inst, position) > 64 || desc.is(OpcodeFlags::MATRIX) {
            return Argument { parts: self.words(inst, position), unexplained: modifiers };
        }
        if name.has_chosen_signs() && desc.position(Role::Src2) != Some(position) {
            return one(self.shuffled_source(inst, operation, position), 0);
        }
        if inst.position("simm16") == Some(position) {
            let extend = if matches!(name.source_type(), Type::Signed(_)) { Extend::Sign } else { Extend::Zero };
            return one(Source { extend, ..self.source(inst, position).field(0, 16) }, 0);
        }
        if name.operation.contains("MIX") && desc.modifiers_of(position).is_some() {
            return one(self.mixed(inst, position, modifiers), 0);
        }
        let is_first = desc.position(Role::Src0) == Some(position);
        let whole = self.shuffled_source(inst, operation, position);
        if let Some(half) = half {
            return one(half.of(whole, if whole.bits > 32 { 32 } else { 16 }, modifiers), 0);
        }
        if let Some(element) = element.filter(|element| element.is_packed() && desc.is(OpcodeFlags::PACKED_MODIFIERS)) {
            let parts = [Half::Low, Half::High].map(|half| half.of(whole, u32::from(element.bits()) / 2, modifiers));
            return Argument { parts: parts.into_iter().collect(), unexplained: 0 };
        }
        // A slot that takes only registers has no type of its own.
        let by_name = name.source_type().bits() == 16
            && !name.packed
            && !desc.is(OpcodeFlags::DOT)
            && inst.position("vdst_in") != Some(position);
        let bits = element
            .map_or(if by_name { 16 } else { whole.bits }, |element| element.bits().into())
            .min(whole.bits.max(1));
        let high = bits == 16 && modifiers & OP_SEL != 0 && whole.bits > 16;
        let mut source = whole.field(if high { 16 } else { 0 }, bits);
        if let Some(selector) =
            desc.is(OpcodeFlags::SDWA).then(|| inst.position(if is_first { "src0_sel" } else { "src1_sel" })).flatten()
            && desc.position(Role::Src2) != Some(position)
        {
            let (offset, width) = selected(inst.immediate(Some(selector)));
            let extend = if modifiers & SIGN_EXTEND == 0 || width >= bits { Extend::Zero } else { Extend::Sign };
            source = Source { extend, ..whole.field(offset, width.min(bits)) };
        }
        one(with_sign_modifiers(source, bits, modifiers), if bits == 16 { 0 } else { modifiers & OP_SEL })
    }

    /// DPP moves the first source between lanes.
    fn shuffled_source(&mut self, inst: Instruction, operation: &Operation, position: usize) -> Source {
        let is_first = inst.desc.position(Role::Src0) == Some(position);
        operation.shuffled.filter(|_| is_first).map_or_else(|| self.source(inst, position), Source::from)
    }

    /// A source of a mixed-precision instruction, as an f32.
    fn mixed(&mut self, inst: Instruction, position: usize, modifiers: i64) -> Source {
        let source = if modifiers & OP_SEL_HI == 0 {
            self.typed(inst, position, Some(Element::F32))
        } else {
            let format = if inst.name.source_type() == Type::Float(Format::Bf16) { Format::Bf16 } else { Format::F16 };
            let half = self.source(inst, position).field(if modifiers & OP_SEL == 0 { 0 } else { 16 }, 16);
            Source { extend: Extend::Float(format), ..half }
        };
        with_sign_modifiers(source, 32, modifiers)
    }
}

/// A bit for each factor of a dot product that the neg modifier makes signed.
fn chosen_signs(inst: Instruction) -> u8 {
    u8::from(inst.role(Role::Src0Modifiers) & NEG != 0) | u8::from(inst.role(Role::Src1Modifiers) & NEG != 0) << 1
}

fn with_sign_modifiers(source: Source, bits: u32, modifiers: i64) -> Source {
    let sign = |modifier| u64::from(modifiers & modifier != 0) << (bits - 1);
    Source { clear: sign(ABS), flip: sign(NEG), ..source }
}

/// What an instruction keeps or adds to, such as the addend of a matrix product, comes from each lane itself.
fn reads_other_lanes(inst: Instruction, position: usize) -> bool {
    let desc = inst.desc;
    let is_addend = desc.is(OpcodeFlags::MATRIX) && desc.position(Role::Src2) == Some(position);
    let is_tied = desc.slots().get(position).is_some_and(|slot| slot.tied.is_some());
    desc.is(OpcodeFlags::CROSS_LANE | OpcodeFlags::MATRIX) && !is_addend && !is_tied
}

/// The sources of the unknown function that stands for an operation, from the arguments with a wanted index.
fn unknown_sources(inst: Instruction, arguments: &[Argument], wanted: impl Fn(usize) -> bool) -> Vec<(u64, Source)> {
    let mut sources = Vec::new();
    let symmetric = inst.name.is_symmetric();
    for (index, argument) in (0..).zip(arguments).filter(|entry| wanted(entry.0 as usize)) {
        let role = combine(if symmetric && index == 1 { 0 } else { index }, argument.unexplained as u64);
        sources.extend((0..).zip(&argument.parts).map(|(part, &source)| (combine(role, part), source)));
    }
    sources
}
