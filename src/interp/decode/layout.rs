//! Gives each register of a function its place in the register file.

use hashbrown::HashSet;

use crate::Function;
use crate::interp::program::Place;
use crate::mir::{IdVec, Operand, Reg, RegOperand, VReg};
use crate::target::{Bank, Banks, PhysReg};

pub(super) struct Layout {
    pub words: usize,
    /// `None` for a register without a class.
    pub virtuals: IdVec<VReg, Option<Place>>,
    /// Sorted, so that the words of a tuple are neighbours.
    pub physicals: Vec<(PhysReg, Place)>,
    pub exec: Place,
    /// VCC, as wide as the wave.
    pub carry: Place,
    pub condition: Place,
    /// The first words of the registers that hold one bit for each lane, and that are written only in the active lanes.
    pub lane_bits: HashSet<usize>,
}

impl Layout {
    /// A scalar register that `is_divergent` gets a value for each lane.
    pub fn new(function: &Function, is_divergent: impl Fn(VReg) -> bool) -> Self {
        let target = function.target();
        let nowhere = Place { start: 0, bits: 0, per_lane: false };
        let mut layout = Self {
            words: 0,
            virtuals: IdVec::default(),
            physicals: Vec::new(),
            exec: nowhere,
            carry: nowhere,
            condition: nowhere,
            lane_bits: HashSet::new(),
        };
        let roles = [target.roles().exec, target.roles().carry, target.roles().condition];
        let operands = function.all_insts().flat_map(|inst| function.operands(inst)).filter_map(Operand::as_reg);
        let mut named: Vec<PhysReg> = roles.into_iter().flatten().collect();
        named.extend(operands.filter_map(RegOperand::physical).filter(|&reg| Some(reg) != roles[0]));
        let mut words: Vec<u16> = named.iter().flat_map(|reg| reg.first / 2..reg.units().end.div_ceil(2)).collect();
        words.sort_unstable();
        words.dedup();
        for register in words.into_iter().map(|word| PhysReg { first: 2 * word, len: 2 }) {
            let place = layout.allocate(32, target.registers().bank(register));
            layout.physicals.push((register, place));
        }
        [layout.exec, layout.carry, layout.condition] = roles.map(|role| match role {
            Some(register) => layout.physical(register),
            None => layout.allocate(target.wave_size(), Bank::Scalar),
        });
        for vreg in function.regs.ids() {
            let place = function.class(vreg).map(|class| match target.class(class) {
                // A lane mask whose class is not chosen yet.
                class if class.bits == 1 => {
                    layout.lane_bits.insert(layout.words);
                    layout.allocate(target.wave_size(), Bank::Scalar)
                }
                class if class.banks == Banks::SCALAR && !is_divergent(vreg) => {
                    layout.allocate(class.bits.into(), Bank::Scalar)
                }
                class => layout.allocate(class.bits.into(), Bank::Vector),
            });
            layout.virtuals.push(place);
        }
        layout
    }

    /// The physical registers that hold an input on entry. Where live-ins are tracked, one that the function writes is
    /// among them only if it is listed.
    pub fn arguments(&self, function: &Function, tracks_liveness: bool) -> Vec<(PhysReg, Place)> {
        let operands = function.all_insts().flat_map(|inst| function.operands(inst)).filter_map(Operand::as_reg);
        let defs = operands.filter(|reg| tracks_liveness && reg.is_def()).filter_map(RegOperand::physical);
        let mut scratch: HashSet<u16> = defs.flat_map(PhysReg::units).map(|unit| unit / 2).collect();
        let of_entry =
            function.blocks().take(1).flat_map(|entry| &function.block(entry).live_ins).map(|live_in| live_in.0);
        let listed = of_entry.chain(function.live_ins.iter().map(|live_in| live_in.0)).chain(function.scratch_resource);
        for unit in listed.flat_map(PhysReg::units) {
            scratch.remove(&(unit / 2));
        }
        let registers = function.target().registers();
        // A kernel's prologue sets it.
        let flat_scratch = registers.find("flat_scr").filter(|_| function.is_entry_point == Some(true));
        let is_input = |reg: PhysReg| {
            (!scratch.contains(&(reg.first / 2)) || registers.is_special(reg))
                && flat_scratch.is_none_or(|own| !own.overlaps(reg))
        };
        self.physicals.iter().copied().filter(|entry| is_input(entry.0)).collect()
    }

    pub fn allocate(&mut self, bits: u32, bank: Bank) -> Place {
        self.like(Place { start: 0, bits, per_lane: bank != Bank::Scalar })
    }

    /// A new register of the same width and kind.
    pub fn like(&mut self, model: Place) -> Place {
        let start = 32 * self.words;
        self.words += model.bits.div_ceil(32) as usize;
        Place { start, ..model }
    }

    fn physical(&self, register: PhysReg) -> Place {
        let index = self.physicals.partition_point(|(word, _)| word.first + 2 <= register.first);
        let word = self.physicals[index].1;
        Place { start: word.start + 16 * usize::from(register.first % 2), bits: register.bits().into(), ..word }
    }

    /// It has no bits for `$noreg`.
    pub fn place(&self, operand: &RegOperand) -> Place {
        let whole = match operand.reg {
            Reg::Virtual(vreg) => self.virtuals[vreg],
            Reg::Physical(register) => Some(self.physical(register)),
            Reg::None => None,
        };
        let whole = whole.unwrap_or(self.exec.part(0, 0));
        whole.part(operand.sub.offset().into(), operand.sub.bits(whole.bits as u16).into())
    }
}
