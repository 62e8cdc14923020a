//! Instructions that read or write other lanes than their own, except for DPP.

use super::{Decoder, Instruction};
use crate::interp::program::{IntegerMatrix, Matrix, MicroOp, Permute, Place, Source};
use crate::interp::semantics::{Format, Kernel, Lane, Name, Unit};
use crate::mir::modifiers::{NEG, OP_SEL, OP_SEL_HI};
use crate::target::{Bank, Desc, Role};

/// `DS_SWIZZLE_B32` rotates or transforms with these offsets, which is not modelled.
const SWIZZLE_ROTATIONS: i64 = 0xC000;

/// The last operand of a DPP8 move that reads inactive lanes too.
const DPP8_FETCH_INACTIVE: i64 = 0xEA;

pub(super) const INTEGER_MATRIX: &str = "V_WMMA_I32_16X16X";

pub(super) fn is_modelled(name: &Name) -> bool {
    match name.unit {
        Unit::Vector => matches!(
            &*name.operation,
            "READFIRSTLANE"
                | "READLANE"
                | "WRITELANE"
                | "SET_INACTIVE"
                | "SWAP"
                | "PERMLANE16"
                | "PERMLANEX16"
                | "MOV_dpp8"
                | "PERMLANE64"
                | "PERMLANE16_SWAP"
                | "PERMLANE32_SWAP"
        ),
        Unit::Other => {
            matches!(
                &*name.operation,
                "SI_SPILL_S32_TO_VGPR" | "SI_RESTORE_S32_FROM_VGPR" | "DS_BPERMUTE" | "DS_SWIZZLE"
            )
        }
        Unit::Scalar => false,
    }
}

/// The positions of what `V_SET_INACTIVE` gives to the active lanes and to the others.
pub(super) fn set_inactive_values(desc: Desc) -> [usize; 2] {
    if desc.slots().len() > 4 { [2, 4] } else { [1, 2] }
}

/// Takes four bits of the 64 in `b` and `a` for each lane of a row.
fn in_row(x: &Lane) -> u64 {
    u64::from(x.number & !15) | (x.b << 32 | x.a) >> (4 * (x.number & 15)) & 15
}

/// Takes three bits of `a` for each lane of a group of eight.
fn in_group_of_eight(x: &mut Lane) -> u64 {
    u64::from(x.number & !7) | x.a >> (3 * (x.number & 7)) & 7
}

fn swizzled(x: &mut Lane) -> u64 {
    let lane = u64::from(x.number);
    match x.a >> 15 {
        0 => lane & 32 | ((lane & x.a | x.a >> 5) ^ x.a >> 10) & 31,
        _ => lane & !3 | x.a >> (2 * (lane & 3)) & 3,
    }
}

/// The rows and columns, the depth, and the type of the factors, in a name such as `V_MFMA_F32_32X32X8F16_mac_e64`.
fn matrix_shape(opcode: &str) -> Option<(usize, usize, Format)> {
    let [rows, columns, rest] = opcode.strip_prefix("V_MFMA_F32_")?.splitn(3, 'X').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (depth, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let format = match rest.trim_start_matches('_').split('_').next()? {
        "F32" => Format::F32,
        "F16" => Format::F16,
        "BF16" => Format::Bf16,
        _ => return None,
    };
    Some((
        rows.parse().ok().filter(|size| rows == columns && matches!(size, 4 | 16 | 32))?,
        depth.parse().ok()?,
        format,
    ))
}

impl Decoder<'_> {
    pub(super) fn cross_lanes(&mut self, inst: Instruction) {
        let to = self.place(&inst.operands[0]);
        match &*inst.name.operation {
            "SET_INACTIVE" => self.set_inactive(inst, to),
            "WRITELANE" | "SI_SPILL_S32_TO_VGPR" => {
                let [value, lane, old] = [1, 2, 3].map(|position| self.source(inst, position));
                if !inst.operands[0].same_value(&inst.operands[3]) {
                    self.emit(MicroOp::MoveAll(to, old));
                }
                self.emit(MicroOp::WriteLane { to, value, lane: Box::new(lane) });
            }
            operation @ ("READFIRSTLANE" | "READLANE" | "SI_RESTORE_S32_FROM_VGPR") => {
                let from = self.source(inst, 1);
                let lane = (operation != "READFIRSTLANE").then(|| self.source(inst, 2).into());
                self.emit(MicroOp::ReadLane { to, from, lane });
            }
            "SWAP" | "PERMLANE16_SWAP" | "PERMLANE32_SWAP" => self.swap(inst),
            "DS_SWIZZLE" if inst.field("offset") >= SWIZZLE_ROTATIONS => self.effect(inst),
            _ => self.permute(inst, to),
        }
    }

    /// In whole-wave mode, into which `si-wqm` puts it, its last operand has the lanes that were active.
    /// LLVM 19's has no modifiers and no such operand, and runs with those lanes on.
    fn set_inactive(&mut self, inst: Instruction, to: Place) {
        let [active, inactive] = set_inactive_values(inst.desc).map(|position| self.source(inst, position));
        let value = self.layout.like(to);
        let lanes = self.layout.like(self.layout.exec);
        if self.modes.are_explicit && inst.desc.slots().len() > 5 {
            let mask = self.source(inst, 5);
            self.emit(MicroOp::Move(lanes, mask));
            return self.select(to, lanes, active, inactive);
        }
        self.emit(MicroOp::MoveAll(value, inactive));
        self.emit(MicroOp::Move(value, active));
        self.emit(MicroOp::MoveAll(to, value.into()));
    }

    /// A value for each lane that depends on its number.
    pub(super) fn by_lane(&mut self, run: fn(&mut Lane) -> u64, sources: &[Source]) -> Place {
        let result = self.layout.allocate(32, Bank::Vector);
        self.apply(Kernel { reads_lane_number: true, ..Kernel::new(run) }, result, sources);
        result
    }

    fn permute(&mut self, inst: Instruction, to: Place) {
        let zero = Source::constant(0);
        let offset = Source::constant(inst.field("offset") as u64);
        let (from, lanes, inactive) = match &*inst.name.operation {
            "DS_BPERMUTE" => {
                // From gfx10 on, a wide wave permutes each half on its own.
                let kept = Source::constant(if self.target.has_feature("gfx10-insts") { 32 } else { 0 });
                let sources = [self.source(inst, 1), offset, kept];
                (2, self.by_lane(|x| (x.a + x.b) >> 2 & 63 & !x.c | u64::from(x.number) & x.c, &sources), Some(zero))
            }
            "DS_SWIZZLE" => (1, self.by_lane(swizzled, &[offset]), Some(zero)),
            "MOV_dpp8" => {
                let selectors = self.source(inst, 3);
                let inactive = if inst.immediate(Some(4)) == DPP8_FETCH_INACTIVE { None } else { Some(zero) };
                (2, self.by_lane(in_group_of_eight, &[selectors]), inactive)
            }
            "PERMLANE64" => (1, self.by_lane(|x| u64::from(x.number ^ 32), &[]), None),
            operation => {
                let [low, high, old] = [4, 6, 7].map(|position| self.source(inst, position));
                let other_row = Source::constant(if operation == "PERMLANEX16" { 16 } else { 0 });
                let [fetches_inactive, zero_fill] =
                    [Role::Src0Modifiers, Role::Src1Modifiers].map(|role| inst.role(role) & OP_SEL != 0);
                let inactive = (!fetches_inactive).then_some(if zero_fill { zero } else { old });
                (2, self.by_lane(|x| in_row(x) ^ x.c, &[low, high, other_row]), inactive)
            }
        };
        let from = self.source(inst, from);
        self.emit(MicroOp::Permute(Box::new(Permute { to, from, lanes, inactive })));
    }

    /// `V_SWAP` trades two registers. The others trade the first one's odd rows or half for the second one's even ones.
    fn swap(&mut self, inst: Instruction) {
        let results = [0, 1].map(|position| self.place(&inst.operands[position]));
        let sources = [2, 3].map(|position| self.source(inst, position));
        let values = results.map(|result| self.layout.like(result));
        for (side, value) in values.into_iter().enumerate() {
            let (distance, odd) = match &*inst.name.operation {
                "SWAP" => {
                    self.emit(MicroOp::Move(value, sources[side]));
                    continue;
                }
                "PERMLANE16_SWAP" => (16, 0xFFFF_0000_FFFF_0000),
                _ => (32, 0xFFFF_FFFF_0000_0000),
            };
            let lanes = self.by_lane(|x| u64::from(x.number) ^ x.a, &[Source::constant(distance)]);
            let permute = Permute { to: value, from: sources[1 - side], lanes, inactive: Some(Source::UNDEFINED) };
            self.emit(MicroOp::Permute(Box::new(permute)));
            let traded = self.layout.like(self.layout.exec);
            self.emit(MicroOp::Move(traded, Source::constant(if side == 0 { odd } else { !odd })));
            self.select(value, traded, value.into(), sources[side]);
        }
        for (result, value) in results.into_iter().zip(values) {
            self.emit(MicroOp::Move(result, value.into()));
        }
    }

    /// In each row of 16 lanes, four neighbours have loaded one row of a 4 by 16 matrix of halves. A lane gets a column.
    pub(super) fn transpose(&mut self, loaded: Place, result: Place) {
        let shift = self.by_lane(|x| u64::from(16 * (x.number & 3)), &[]);
        for row in 0..4 {
            let lanes =
                self.by_lane(|x| u64::from(x.number & !15 | x.number >> 2 & 3) + 4 * x.a, &[Source::constant(row)]);
            let to = self.layout.like(loaded);
            self.emit(MicroOp::Permute(Box::new(Permute {
                to,
                from: loaded.into(),
                lanes,
                inactive: Some(Source::constant(0)),
            })));
            self.apply(Kernel::SHIFT_RIGHT, result.part(16 * row as u32, 16), &[to.into(), shift.into()]);
        }
    }

    /// For a name such as `V_WMMA_I32_16X16X16_IU8_twoaddr_w32`. The neg modifier of a factor makes it signed.
    pub(super) fn integer_matrix(&mut self, inst: Instruction) -> Option<IntegerMatrix> {
        let (depth, rest) = self.target.opcode_name(inst.opcode).strip_prefix(INTEGER_MATRIX)?.split_once("_IU")?;
        let (depth, bits) = (depth.parse().ok()?, rest.get(..1)?.parse().ok()?);
        let [first, second, third] = Role::MODIFIERS.map(|role| inst.role(role) & !OP_SEL_HI);
        let [a, b, c] = Role::SOURCES.map(|role| Some(self.words(inst, inst.desc.position(role)?).to_vec()));
        let (a, b, c, result) = (a?, b?, c?, self.place(&inst.operands[0]));
        let lanes = self.target.wave_size() as usize;
        let fits = a.len() == b.len() && lanes * c.len() == 256 && result.words().count() == c.len();
        (fits && (first | second) & !NEG == 0 && third == 0 && depth * bits as usize <= 2 * lanes * a.len()).then(
            || IntegerMatrix {
                depth,
                bits,
                are_signed: [first != 0, second != 0],
                saturates: inst.role(Role::Clamp) != 0,
                interleaves_rows: !self.target.has_feature("gfx12-insts"),
                a,
                b,
                c,
                result,
            },
        )
    }

    /// `None` for another type than f32 results have, and for products that broadcast blocks or lanes.
    pub(super) fn matrix(&mut self, inst: Instruction) -> Option<Matrix> {
        let (size, depth, format) = matrix_shape(self.target.opcode_name(inst.opcode))?;
        let is_plain = inst.desc.slots().len() == 7 && (4..7).all(|position| inst.operands[position].is_zero());
        let [a, b, c] = is_plain.then(|| [1, 2, 3].map(|position| self.words(inst, position).to_vec()))?;
        let result = self.place(&inst.operands[0]);
        let per_lane = a.len() * 32 / format.bits() as usize;
        let blocks = (64 * per_lane).checked_div(size * depth)?;
        let fits = a.len() == b.len() && 64 * c.len() == blocks * size * size && result.words().count() == c.len();
        (fits && self.target.wave_size() == 64).then_some(Matrix { size, blocks, format, a, b, c, result })
    }
}
