//! The instructions that are tried for an opcode: its plain form, and that with one thing changed.

use crate::Target;
use crate::legality::{Encoded, canonical, encode_constant, idle_modifiers, plain_modifiers};
use crate::target::{Bank, ClassId, Desc, Element, Opcode, OpcodeFlags, PhysReg, Role, Slot, Takes};

/// ±0.5, ±1, ±2, ±4 and 1 / (2 pi), as the manuals list them: in f16, bf16, f32 and f64.
const INLINE_FLOATS: [[u64; 4]; 9] = [
    [0x3800, 0x3F00, 0x3F00_0000, 0x3FE0 << 48],
    [0xB800, 0xBF00, 0xBF00_0000, 0xBFE0 << 48],
    [0x3C00, 0x3F80, 0x3F80_0000, 0x3FF0 << 48],
    [0xBC00, 0xBF80, 0xBF80_0000, 0xBFF0 << 48],
    [0x4000, 0x4000, 0x4000_0000, 0x4000 << 48],
    [0xC000, 0xC000, 0xC000_0000, 0xC000 << 48],
    [0x4400, 0x4080, 0x4080_0000, 0x4010 << 48],
    [0xC400, 0xC080, 0xC080_0000, 0xC010 << 48],
    [0x3118, 0x3E22, 0x3E22_F983, 0x3FC4_5F30_6DC9_C882],
];
/// No inline constant in any type.
const LITERAL: i64 = 0x1234;
/// The mask that enables the four sources of an export.
const EXPORT_ALL: i64 = 15;
const SDWA_DWORD: i64 = 6;
/// The one kind of control that DPP has for 64-bit operands.
const DPP_ROW_SHARE: i64 = 0x150;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Plain,
    Modifier,
    Clamp,
    Omod,
    Inline,
    Literal,
    Scalars,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Plain => "opcodes",
            Self::Modifier => "source modifiers",
            Self::Clamp => "clamps",
            Self::Omod => "output scales",
            Self::Inline => "inline constants",
            Self::Literal => "literals",
            Self::Scalars => "scalar sources",
        }
    }
}

pub(super) struct Probe {
    pub opcode: Opcode,
    pub kind: Kind,
    /// The instruction in MIR.
    pub line: String,
    /// The number that was put in, and how legality takes it to be encoded.
    pub constant: Option<(i64, Encoded)>,
}

/// Whether the CPU has the opcode, and it is one machine instruction whose operands passes may rewrite.
pub(crate) fn is_probed(target: &Target, opcode: Opcode) -> bool {
    let flags = target.flags(opcode);
    let apart = OpcodeFlags::PSEUDO
        | OpcodeFlags::TERMINATOR
        | OpcodeFlags::CALL
        | OpcodeFlags::IMAGE
        | OpcodeFlags::FIXED_OPERANDS;
    flags.contains(OpcodeFlags::AVAILABLE)
        && !flags.intersects(apart)
        && !opcode.is_generic()
        && !has_no_round_trip(target.opcode_name(opcode))
        && !is_encoded_already(target.opcode_name(opcode))
}

/// These take only registers, and the assembler would choose another encoding for the fields of a probe.
fn is_encoded_already(name: &str) -> bool {
    name.contains("_dpp8_") || name.ends_with("_IMM_ci")
}

/// Whether LLVM reads even the plain form back as something else.
fn has_no_round_trip(name: &str) -> bool {
    // These are the `f8_f8` opcodes with narrower registers, which have to match a field.
    (name.contains("F8F6F4") && !name.contains("_f8_f8"))
        // A store has no status to return, and the assembler says so.
        || (name.starts_with("BUFFER_STORE") && name.contains("_TFE"))
        // One tool adds a name or a remark to their number, and the other does not.
        || matches!(name, "S_VERSION" | "S_SET_VGPR_MSB")
        // These tie registers of different widths.
        || matches!(name, "V_FMAC_F16_t16_e64_dpp" | "V_FMAC_F64_e64_dpp")
}

/// The feature that selects the mode of the CPU which an opcode is meant for.
pub(crate) fn mode_of(name: &str) -> &'static str {
    let modes = [("_t16", "+real-true16"), ("_fake16", "-real-true16"), ("_w64", "+wavefrontsize64")];
    modes.into_iter().find(|mode| name.contains(mode.0)).map_or("", |mode| mode.1)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Register(PhysReg),
    Number(i64),
}

struct Prober<'t> {
    target: &'t Target,
    desc: Desc<'t>,
    plain: Vec<Value>,
    probes: Vec<Probe>,
}

/// The plain form comes first. Legality has yet to sift them.
pub(super) fn probes(target: &Target, opcode: Opcode) -> Vec<Probe> {
    let desc = target.desc(opcode);
    let mut prober = Prober { target, desc, plain: Vec::new(), probes: Vec::new() };
    for slot in desc.slots() {
        let value = prober.plain_value(slot);
        prober.plain.push(value);
    }
    prober.add(Kind::Plain, &[], None);
    prober.fields();
    prober.sources();
    prober.probes
}

impl Prober<'_> {
    fn plain_value(&self, slot: &Slot) -> Value {
        let desc = self.desc;
        let position = usize::from(slot.position);
        if let Some(result) = slot.tied {
            return self.plain[usize::from(result)];
        }
        if let Some(class) = slot.class {
            if desc.is(OpcodeFlags::REPEATED_SOURCE) && slot.source == Some(1) {
                return desc.position(Role::Src0).map_or(Value::Number(0), |first| self.plain[first]);
            }
            if let Some(register) = self.only_register(slot) {
                return Value::Register(register);
            }
            let mut banks = [Bank::Vector, Bank::Accumulator, Bank::Scalar].into_iter();
            return banks.find_map(|bank| self.free_register(class, bank, &self.plain)).unwrap_or(Value::Number(0));
        }
        let has_row_share = self.target.has_feature("dpp-64bit") || self.target.has_feature("gfx10-insts");
        let name = self.target.opcode_name(desc.opcode);
        let is_returning_atomic =
            desc.flags.contains(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE) && desc.def_count() > 0;
        Value::Number(match desc.slot_name(position) {
            _ if slot.takes == Takes::Embedded && slot.element == Some(Element::F64) => 0.3_f64.to_bits() as i64,
            _ if slot.takes == Takes::Embedded => LITERAL,
            _ if name.starts_with("EXP") && position + 1 == desc.slots().len() => EXPORT_ALL,
            // A scalar load with an offset of 0 has two spellings.
            "offset" if name.starts_with("S_") => 4,
            "src0_modifiers" | "src1_modifiers" | "src2_modifiers" => plain_modifiers(desc),
            "dst_sel" => SDWA_DWORD,
            "dpp_ctrl" if has_row_share => DPP_ROW_SHARE,
            "cpol" => is_returning_atomic.into(),
            _ => 0,
        })
    }

    /// The special register that some CPUs insist on in a slot.
    fn only_register(&self, slot: &Slot) -> Option<PhysReg> {
        let desc = self.desc;
        let roles = self.target.roles();
        let name = self.target.opcode_name(self.desc.opcode);
        let is_lane = desc.is(OpcodeFlags::FREE_INDEX) && slot.source == Some(1);
        let is_offset = desc.position(Role::ScalarOffset) == Some(slot.position.into());
        if is_lane || (is_offset && name.starts_with("S_") && desc.is(OpcodeFlags::MAY_STORE)) {
            roles.index
        } else {
            roles.null.filter(|_| name.starts_with("S_WAITCNT_"))
        }
    }

    /// The lowest register of a class and a bank that overlaps none of the values. High halves are left out, since
    /// the encoder turns them into op_sel.
    fn free_register(&self, class: ClassId, bank: Bank, taken: &[Value]) -> Option<Value> {
        let registers = self.target.registers();
        let is_free =
            |reg: &PhysReg| !taken.iter().any(|value| matches!(value, Value::Register(other) if other.overlaps(*reg)));
        let is_aligned =
            |reg: &PhysReg| reg.first.is_multiple_of(if reg.bits() > 32 && bank != Bank::Scalar { 4 } else { 2 });
        let runs = self.target.class(class).runs.iter().filter(|run| registers.bank(run.first) == bank);
        let firsts = runs.filter_map(|run| {
            let members =
                (0..run.count).map(|index| PhysReg { first: run.first.first + index * run.step, ..run.first });
            members.filter(is_aligned).find(is_free)
        });
        firsts.min().map(Value::Register)
    }

    fn fields(&mut self) {
        let desc = self.desc;
        for (source, role) in Role::MODIFIERS.into_iter().enumerate() {
            let Some(position) = desc.position(role) else { continue };
            let encoded = i64::from(desc.slots()[position].field_bits);
            for bit in [1, 2, 4, 8, 16].into_iter().filter(|bit| bit & idle_modifiers(desc, source) & !encoded == 0) {
                self.add(Kind::Modifier, &[(position, Value::Number(plain_modifiers(desc) ^ bit))], None);
            }
        }
        for (kind, role, most) in [(Kind::Clamp, Role::Clamp, 1), (Kind::Omod, Role::Omod, 3)] {
            let Some(position) = desc.position(role) else { continue };
            for value in 1..=most {
                self.add(kind, &[(position, Value::Number(value))], None);
            }
        }
    }

    fn sources(&mut self) {
        let desc = self.desc;
        // Each source that could be a scalar register, with one that nothing else uses.
        let mut scalars = Vec::new();
        let mut taken = self.plain.clone();
        let sources = || desc.values()[desc.def_count()..].iter().filter(|slot| slot.tied.is_none());
        for slot in sources().filter(|slot| slot.banks != Bank::Scalar.into()) {
            let register = slot.class.and_then(|class| self.free_register(class, Bank::Scalar, &taken));
            if let Some(register @ Value::Register(reg)) = register
                && !self.target.registers().is_special(reg)
            {
                taken.push(register);
                scalars.push((usize::from(slot.position), register));
            }
        }
        for (index, &scalar) in scalars.iter().enumerate() {
            self.add(Kind::Scalars, &[scalar], None);
            for &other in scalars[..index].iter() {
                self.add(Kind::Scalars, &[other, scalar], None);
            }
        }
        for slot in sources() {
            let Some(element) = slot.element else { continue };
            let position = usize::from(slot.position);
            if slot.takes == Takes::Embedded {
                continue;
            }
            // The encoding of a float depends on the operand's type alone, so the opcodes share the floats out.
            for value in numbers(element, INLINE_FLOATS[(usize::from(desc.opcode.0) + position) % INLINE_FLOATS.len()])
            {
                let encoded = encode_constant(self.target.limits(), element, value);
                let kind = if encoded == Encoded::Inline { Kind::Inline } else { Kind::Literal };
                self.add(kind, &[(position, Value::Number(value))], Some((value, encoded)));
            }
            if let Some(&scalar) = scalars.iter().find(|scalar| scalar.0 != position) {
                self.add(Kind::Scalars, &[scalar, (position, Value::Number(LITERAL))], None);
            }
        }
    }

    fn add(&mut self, kind: Kind, changes: &[(usize, Value)], constant: Option<(i64, Encoded)>) {
        let target = self.target;
        let desc = self.desc;
        let spelt = self.plain.iter().enumerate().map(|(position, plain)| {
            match changes.iter().find(|change| change.0 == position).map_or(*plain, |change| change.1) {
                Value::Number(number) => number.to_string(),
                Value::Register(reg) => {
                    let mut name = "$".to_owned();
                    target.registers().write_name(reg, &mut name);
                    name
                }
            }
        });
        let implied = desc
            .implied()
            .iter()
            .map(|implied| format!("implicit{} ${}", if implied.is_def { "-def" } else { "" }, implied.name));
        let operands: Vec<String> = spelt.chain(implied).collect();
        let (results, sources) = operands.split_at(desc.def_count());
        let equals = if results.is_empty() { "" } else { " = " };
        let line = format!("{}{equals}{} {}", results.join(", "), target.opcode_name(desc.opcode), sources.join(", "));
        self.probes.push(Probe { opcode: desc.opcode, kind, line, constant });
    }
}

/// The ends of the inline integers, one float as each type of the operand's size spells it, and literals.
fn numbers(element: Element, [f16, bf16, f32, f64]: [u64; 4]) -> Vec<i64> {
    let mut numbers = vec![-16, 64];
    // As an f64 this is a denormal, for whose 64-bit literal LLVM has two spellings.
    numbers.extend((element != Element::F64).then_some(65));
    match element {
        Element::I16 | Element::F16 => numbers.push(f16 as i64),
        Element::Bf16 => numbers.push(bf16 as i64),
        Element::I32 | Element::F32 => numbers.extend([canonical(f32, 32), -17]),
        // 10.0 has no bits in its low half, and 0.1 has.
        Element::I64 | Element::F64 => {
            numbers.extend([f64, 10_f64.to_bits(), 0.1_f64.to_bits()].map(|bits| bits as i64))
        }
        _ => numbers.extend([f16, bf16, f32, f16 << 16 | f16].map(|bits| canonical(bits, 32))),
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
