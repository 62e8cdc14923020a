//! Operands as sources: registers, constants in their expanded form, and addresses.

use smallvec::{SmallVec, smallvec};

use super::{Decoder, Instruction, is_undef};
use crate::interp::hash::{combine, of_text};
use crate::interp::lanes::ones;
use crate::interp::program::{MicroOp, Place, Source, Storage};
use crate::interp::semantics::expand;
use crate::legality::{Encoded, check, encode_constant};
use crate::mir::{Function, Global, Operand, RegOperand};
use crate::target::{Banks, Element, Target};

/// What a 64-bit operand reads when its constant has more bits than the encoding holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WideConstants {
    /// What the hardware makes of the bits that fit.
    AsEncoded,
    /// All of it, as a front end means it before legalization.
    AsWritten,
}

impl WideConstants {
    /// A function that has such a constant is not legalized yet.
    pub fn meant_by(function: &Function) -> Self {
        let has_one = |inst| {
            let desc = function.desc(inst);
            let operands = function.operands(inst);
            let mut constants =
                desc.slots().iter().zip(operands).filter_map(|(slot, operand)| slot.element.zip(operand.as_imm()));
            constants.any(|(element, value)| is_wide(function.target(), element, value))
                && check(function, function.opcode(inst), operands).is_err()
        };
        if function.all_insts().any(has_one) { Self::AsWritten } else { Self::AsEncoded }
    }
}

fn is_wide(target: &Target, element: Element, value: i64) -> bool {
    element.bits() == 64
        && matches!(encode_constant(target.limits(), element, value), Encoded::Wide | Encoded::Overflow)
}

/// The two halves of an address agree with the whole. `place` is the distance from the program counter to the literal.
fn global_address(global: &Global, place: u64) -> u64 {
    let address =
        |kind| (combine(of_text(&global.name), of_text(kind)) & 0xFFFF_3FFF_FF00).wrapping_add_signed(global.offset);
    let (kind, half) = global.flags.rsplit_once("32-").unwrap_or((&global.flags, ""));
    let whole = match kind {
        "" => return address(""),
        "amdgpu-abs64" => return address(""),
        "amdgpu-rel64" => return address("").wrapping_sub(place),
        "amdgpu-gotpcrel64" => return address("amdgpu-gotpcrel").wrapping_sub(place),
        "amdgpu-abs" => address(""),
        "amdgpu-rel" => address("").wrapping_sub(place),
        table => address(table).wrapping_sub(place),
    };
    if half == "hi" { whole >> 32 } else { whole & ones(32) }
}

impl Decoder<'_> {
    /// Where an operand is, if it is a register; otherwise a place without bits.
    pub(super) fn place(&self, operand: &Operand) -> Place {
        operand.as_reg().map_or(self.layout.exec.part(0, 0), |reg| self.layout.place(reg))
    }

    /// The part of an operand from a bit offset on, up to 64 bits of it. An immediate is taken as it is.
    pub(super) fn part(&mut self, operand: &Operand, offset: u32, bits: u32) -> Source {
        let value = match operand {
            Operand::Reg(reg) if is_undef(reg) && !self.ignores_undef(reg) => {
                return Source::new(Storage::Undefined, bits);
            }
            Operand::Reg(reg) if reg.physical().is_some_and(|reg| self.is_null(reg)) => 0,
            Operand::Reg(reg) => return self.layout.place(reg).part(offset, bits).into(),
            Operand::Imm(value) => {
                self.constants.push(*value as u64);
                *value as u64
            }
            Operand::FrameIndex(index) => self.setting.frame.address(*index),
            Operand::Global(id) => global_address(self.function.global(*id), self.distance_from_program_counter()),
            // Metadata is renumbered from file to file.
            Operand::Other(text) => {
                Some(self.function.text(*text)).filter(|text| !text.starts_with('!')).map_or(0, of_text)
            }
            Operand::Block(_) => 0,
            Operand::SubRegIndex(sub) => sub.key().into(),
        };
        Source::new(Storage::Constant(value.checked_shr(offset).unwrap_or(0)), bits)
    }

    /// LLVM flags some reads as `undef` only to spare itself their liveness. On gfx90a it swaps the amount of a wide shift
    /// into another register for a moment, and `V_SET_INACTIVE`, or the select that it becomes, reads the saved exec.
    fn ignores_undef(&self, reg: &RegOperand) -> bool {
        let Some(inst) = self.inst else { return false };
        let name = self.target.opcode_name(self.function.opcode(inst));
        let is_mask = self.function.banks(reg.reg) == Banks::SCALAR;
        let is_allocated = reg.physical().is_some();
        match name {
            "V_SET_INACTIVE_B32" => is_mask && self.modes.are_explicit,
            "V_CNDMASK_B32_e64" => is_mask && is_allocated,
            "V_SWAP_B32" | "V_LSHLREV_B64_e64" | "V_LSHRREV_B64_e64" | "V_ASHRREV_I64_e64" => is_allocated,
            _ => false,
        }
    }

    fn is_null(&self, register: crate::target::PhysReg) -> bool {
        self.target.roles().null.is_some_and(|null| null.overlaps(register))
    }

    /// An operand of up to 64 bits, with an immediate expanded for the type.
    pub(super) fn typed(&mut self, inst: Instruction, position: usize, element: Option<Element>) -> Source {
        let operand = match (inst.operands[position], element) {
            (Operand::Imm(value), Some(element))
                if self.setting.wide_constants == WideConstants::AsEncoded || !is_wide(self.target, element, value) =>
            {
                Operand::Imm(expand(self.target, inst.opcode, inst.name, element, value) as i64)
            }
            (operand, _) => operand,
        };
        self.part(&operand, 0, self.width(inst, position).min(64))
    }

    pub(super) fn source(&mut self, inst: Instruction, position: usize) -> Source {
        // Other tables may give a known name fewer operands.
        if position >= inst.operands.len() {
            self.emit(MicroOp::Unsupported);
            return Source::UNDEFINED;
        }
        self.typed(inst, position, inst.desc.slots().get(position).and_then(|slot| slot.element))
    }

    /// The width of an operand, or of the register that could stand in its place.
    pub(super) fn width(&self, inst: Instruction, position: usize) -> u32 {
        let class = inst.desc.class(position).map(|class| self.target.class(class).bits);
        let element = inst.desc.slots().get(position).and_then(|slot| slot.element);
        match &inst.operands[position] {
            // A slot for a half alone reads the low one of a whole word, as the copy that legalizes it does.
            Operand::Reg(reg) if (class, element) == (Some(16), None) => self.layout.place(reg).bits.min(16),
            Operand::Reg(reg) => self.layout.place(reg).bits,
            _ => {
                // A typed 16-bit slot may select either half of a word.
                let least = if element.is_some() { 32 } else { 0 };
                class.or(element.map(Element::bits)).map_or(64, |bits| u32::from(bits).max(least))
            }
        }
    }

    /// An operand of any width, in words. A constant repeats to fill it.
    pub(super) fn words(&mut self, inst: Instruction, position: usize) -> SmallVec<[Source; 4]> {
        let operand = &inst.operands[position];
        let width = self.width(inst, position);
        let offsets = (0..width).step_by(32);
        if operand.as_reg().is_some() {
            return offsets.map(|offset| self.part(operand, offset, 32.min(width - offset))).collect();
        }
        let source = self.source(inst, position);
        let element = inst.desc.slots().get(position).and_then(|slot| slot.element);
        match element.map_or(64, Element::bits) {
            _ if width <= 32 => smallvec![source],
            64 => offsets.map(|offset| source.field(offset % 64, 32)).collect(),
            _ => offsets.map(|_| source.field(0, 32)).collect(),
        }
    }
}

/// Whether it is a field that says how long to wait for other instructions. Late passes fill those in.
pub(super) fn is_wait_count(inst: Instruction, position: usize) -> bool {
    let operation = inst.name.operation.as_str();
    let first = match operation {
        "LDS_DIRECT_LOAD" | "DS_DIRECT_LOAD" => 1,
        "LDS_PARAM_LOAD" | "DS_PARAM_LOAD" => 3,
        _ if operation.starts_with("INTERP_") && operation.contains("inreg") => inst.desc.slots().len() - 1,
        _ => return false,
    };
    (first..inst.desc.slots().len()).contains(&position)
}

/// Whether an operand is part of the encoding, where no register could stand.
pub(super) fn is_field(inst: Instruction, position: usize) -> bool {
    let typed = inst.desc.slots().get(position).is_some_and(|slot| slot.class.is_some() || slot.element.is_some());
    !typed && matches!(inst.operands[position], Operand::Imm(_))
}
