//! The opcodes of one CPU that the generator uses, sorted by what its tables say about them.

use crate::target::{Bank, Banks, ClassId, Desc, Opcode, OpcodeFlags, PhysReg, Role, Takes, Target};

pub(in crate::tools::fuzz) struct OpcodeSets {
    pub target: Target,
    pub(super) exec: PhysReg,
    pub(super) condition: PhysReg,
    pub(super) carry: PhysReg,
    pub(super) index: PhysReg,
    /// The registers that have to be written before an opcode reads them.
    pub(super) state: [PhysReg; 3],
    pub(super) has_accumulators: bool,
    pub(super) has_true16: bool,

    pub(super) moves: Vec<Opcode>,
    /// Those with a formula, but for moves, comparisons and branches.
    pub(super) integer: Vec<Opcode>,
    pub(super) scalar_compares: Vec<Opcode>,
    pub(super) vector_compares: Vec<Opcode>,
    pub(super) float: Vec<Opcode>,
    pub(super) packed: Vec<Opcode>,
    pub(super) multiply_add: Vec<Opcode>,
    pub(super) matrix: Vec<Opcode>,
    /// Those that work on 16 bits of a 32-bit register.
    pub(super) narrow: Vec<Opcode>,
    /// Those with source modifiers, in any form.
    pub(super) with_modifiers: Vec<Opcode>,
    /// SDWA and DPP forms.
    pub(super) extended: Vec<Opcode>,
    /// All arithmetic but the matrix and extended forms.
    pub(super) arithmetic: Vec<Opcode>,
}

/// Opcodes with operand rules that no table has, or with effects that no flag shows.
const AVOIDED: &[&str] = &[
    "_PSEUDO",
    "PERMLANE",
    "INTERP",
    "V_SWAP",
    "MOVREL",
    "MOVRELS",
    "S_CMOV",
    "S_SET",
    "S_GET",
    "PC_",
    "S_RFE",
    "BARRIER",
    "S_CBRANCH",
    "S_SLEEP",
    "S_ALLOC",
    "_SCALE",
    "V_SCREEN",
    "V_NOP",
    "_dpp8",
];

impl OpcodeSets {
    /// `None` for a target without the special registers of AMDGPU.
    pub fn new(target: &Target) -> Option<Self> {
        let roles = target.roles();
        let exec = roles.exec?;
        let condition = roles.condition?;
        let carry = roles.carry?;
        let index = roles.index?;
        let has_true16 = target.has_feature("real-true16");
        let usable: Vec<Opcode> = target.opcodes().filter(|&opcode| is_usable(target, opcode)).collect();
        let all = |wanted: &dyn Fn(Desc, &str) -> bool| -> Vec<Opcode> {
            usable.iter().copied().filter(|&opcode| wanted(target.desc(opcode), target.opcode_name(opcode))).collect()
        };
        let is_extended = |desc: Desc| desc.is(OpcodeFlags::SDWA | OpcodeFlags::DPP);
        let plain = |wanted: &dyn Fn(Desc, &str) -> bool| {
            all(&|desc, name| !is_extended(desc) && !desc.is(OpcodeFlags::MATRIX) && wanted(desc, name))
        };
        let compares = |unit| {
            plain(&|desc, _| {
                desc.is(unit) && desc.meaning().is_some_and(|meaning| meaning.value.is_none() && meaning.flag.is_some())
            })
        };
        Some(Self {
            target: target.clone(),
            exec,
            condition,
            carry,
            index,
            state: [condition, carry, index],
            has_accumulators: target.has_feature("mai-insts"),
            has_true16,
            moves: plain(&|desc, _| desc.is_move),
            integer: plain(&|desc, _| {
                desc.meaning().is_some_and(|meaning| meaning.value.is_some() && meaning.is_integer()) && !desc.is_move
            }),
            scalar_compares: compares(OpcodeFlags::SCALAR),
            vector_compares: compares(OpcodeFlags::VECTOR),
            float: plain(&|desc, _| desc.meaning().is_some_and(|meaning| meaning.float.is_some())),
            packed: plain(&|desc, _| {
                desc.slots().iter().any(|slot| slot.element.is_some_and(|element| element.is_packed()))
            }),
            multiply_add: plain(&|_, name| {
                ["FMA_F", "FMAC_", "FMAAK", "FMAMK", "MAD_F", "MAC_", "MADAK", "MADMK"]
                    .iter()
                    .any(|prefix| name[2..].starts_with(prefix))
            }),
            matrix: all(&|desc, name| {
                ["V_MFMA", "V_WMMA"].iter().any(|family| name.starts_with(family))
                    // Their format fields have to agree with the widths of their sources.
                    && !name.contains("F8F6F4") && desc.class(0).is_some_and(|class| target.class(class).bits <= 512)
            }),
            narrow: plain(&|desc, name| {
                desc.is(OpcodeFlags::VECTOR) && name.contains("16_") && !name.starts_with("V_CMP")
            }),
            with_modifiers: all(&|desc, _| {
                desc.position(Role::Src0Modifiers).is_some() && !desc.is(OpcodeFlags::MATRIX)
            }),
            extended: all(&|desc, _| is_extended(desc)),
            arithmetic: plain(&|_, _| true),
        })
    }

    pub(super) fn find(&self, name: &str) -> Option<Opcode> {
        self.target.find_opcode(name).filter(|&opcode| is_on_cpu(&self.target, opcode))
    }

    /// The usual class for a value.
    pub(super) fn class(target: &Target, bank: Bank, bits: u16) -> Option<ClassId> {
        let alignment = if target.limits().aligned_tuples { "_align2" } else { "" };
        target.registers().find_class(&match (bank, bits) {
            (Bank::Scalar, 32 | 64) => format!("sreg_{bits}"),
            (Bank::Scalar, _) => format!("sgpr_{bits}"),
            (Bank::Vector, 16 | 32) => format!("vgpr_{bits}"),
            (Bank::Vector, _) => format!("vreg_{bits}{alignment}"),
            (Bank::Accumulator, 32) => "agpr_32".to_owned(),
            (Bank::Accumulator, _) => format!("areg_{bits}{alignment}"),
        })
    }
}

fn has_wide_vector(target: &Target, desc: Desc) -> bool {
    let mut classes = desc.slots().iter().filter_map(|slot| slot.class).map(|class| target.class(class));
    classes.any(|class| class.bits > 32 && class.banks.contains(Banks::VECTOR))
}

/// The tables list both 16-bit families, both buffer families and both wave sizes for a CPU that can have either.
fn is_on_cpu(target: &Target, opcode: Opcode) -> bool {
    let name = target.opcode_name(opcode);
    let in_family = match (name.contains("_t16"), name.contains("_fake16")) {
        _ if name.starts_with("BUFFER_") => name.contains("VBUFFER") == target.has_feature("gfx12-insts"),
        (true, _) => target.has_feature("real-true16"),
        (_, true) => target.has_feature("gfx11-insts") && !target.has_feature("real-true16"),
        _ => true,
    };
    let is_for_other_wave = name.contains(if target.wave_size() == 32 { "_w64" } else { "_w32" });
    in_family && !is_for_other_wave && target.flags(opcode).contains(OpcodeFlags::AVAILABLE)
}

/// Whether it is arithmetic whose operands can all be made from its table entry.
fn is_usable(target: &Target, opcode: Opcode) -> bool {
    let desc = target.desc(opcode);
    let name = target.opcode_name(opcode);
    let roles = target.roles();
    let effects = OpcodeFlags::MAY_LOAD
        | OpcodeFlags::MAY_STORE
        | OpcodeFlags::SIDE_EFFECTS
        | OpcodeFlags::TERMINATOR
        | OpcodeFlags::CALL
        | OpcodeFlags::VARIADIC
        | OpcodeFlags::FIXED_OPERANDS;
    let is_flag = |&reg: &PhysReg| [roles.condition, roles.carry].contains(&Some(target.for_wave(reg)));
    let is_ambient = |&reg: &PhysReg| [roles.exec, roles.float_mode].iter().flatten().any(|role| role.overlaps(reg));
    let is_known = desc.meaning().is_some() || name.starts_with("V_DIV_SCALE");
    let has_encoding = OpcodeFlags::SHORT | OpcodeFlags::LONG | OpcodeFlags::SDWA | OpcodeFlags::DPP;
    desc.position(Role::Src0).is_some()
        && !desc.is(effects)
        && (is_known || (desc.is(has_encoding) && !desc.is(OpcodeFlags::PSEUDO) && !AVOIDED.iter().any(|part| name.contains(part))))
        && desc.writes().iter().all(is_flag)
        && desc.reads().iter().all(|reg| is_flag(reg) || is_ambient(reg))
        && desc.slots().iter().all(|slot| slot.takes != Takes::Anything)
        // DPP on 64 bits has controls of its own.
        && !(desc.is(OpcodeFlags::DPP) && has_wide_vector(target, desc))
        && is_on_cpu(target, opcode)
}
