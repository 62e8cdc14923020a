//! Random valid functions, made of the shapes that folders get wrong.
//!
//! A function is a run of shapes. Each asks for its sources, which are made on demand, and calls
//! `interleave` between its steps, so that other code, exec writes and control flow get in between.

mod control;
mod float;
mod illegal;
mod instruction;
mod integer;
mod join;
mod lanes;
mod memory;
mod moved;
mod numbers;
mod opcode_sets;
mod ranges;
mod repeats;
mod rules;
mod values;
mod wide;

use fastrand::Rng;

use super::{file, liveness};
use crate::legality::{self, Illegal};
use crate::mir::{Block, Function, IdVec, Inst, Operand, Operands, Place, Reg, RegFlags, VReg, implicit_operands};
use crate::target::{Opcode, OpcodeFlags, PhysReg, SubReg, Target};
use control::Region;
pub(super) use opcode_sets::OpcodeSets;

/// What a function may hold besides legal code.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extras {
    /// Constants, addresses and registers of the wrong bank in any source.
    pub illegal_operands: bool,
    pub tracked_registers: bool,
}

/// It gives up where the CPU lacks what it needs. What it has built by then stays valid.
type Shape = fn(&mut Generator) -> Option<()>;

/// Each with its weight.
const SHAPES: &[(u32, Shape)] = &[
    (14, integer::any),
    (8, integer::of_constants),
    (2, integer::of_one_wide_constant),
    (5, integer::pair),
    (4, integer::carry_chain),
    (6, integer::flag_reader),
    (3, integer::lane_mask),
    (5, integer::redundant_mask),
    (3, integer::lane_read),
    (2, integer::index_writes),
    (1, integer::set_register),
    (4, integer::copies),
    (2, integer::repeated_constant),
    (1, integer::physical_copy),
    (24, rules::pattern),
    (4, wide::address),
    (1, wide::product),
    (2, wide::shift),
    (2, wide::compare),
    (1, wide::constant_on_paths),
    (3, repeats::instruction),
    (1, repeats::compare_of_select),
    (7, float::any),
    (6, float::clamp),
    (6, float::scale),
    (6, float::sign_bit),
    (6, float::packed),
    (2, float::packed_conversions),
    (6, float::multiply_add),
    (8, instruction::any_opcode),
    (3, memory::access),
    (3, moved::field_of_a_half),
    (2, moved::tuple_of_halves),
    (3, moved::high_half),
    (3, moved::mixed_precision),
    (2, moved::added_carry),
    (2, moved::uniform_value),
    (1, moved::half_constant_logic),
    (2, moved::loop_of_a_pair),
    (2, moved::far_pairs),
    (1, ranges::masked_field),
    (2, ranges::scaled_index),
    (6, ranges::narrow_operation),
    (3, ranges::shuffle),
    (1, ranges::causal_mask),
    (2, ranges::sigmoid),
    (2, memory::offset_address),
    (3, memory::frame_access),
    (4, memory::frame_arithmetic),
    (3, memory::matrix),
    (4, memory::accumulator_traffic),
    (4, memory::frame_operand),
    (3, lanes::widened),
    (1, lanes::divergent_matrix),
    (2, integer::halves),
    (2, control::flow_block),
    (9, control::open),
    (7, control::close),
];

const MAX_SHAPES: u32 = 9;
/// How deeply the making of sources and interludes may nest.
const MAX_DEPTH: u32 = 4;

struct Generator<'m> {
    sets: &'m OpcodeSets,
    target: &'m Target,
    extras: Extras,
    rng: Rng,
    function: Function,
    entry: Block,
    block: Block,
    /// Copies of the live-in registers. They start the entry block, so any block may read them.
    inputs: Vec<VReg>,
    /// Other registers whose definitions dominate the current place, oldest first.
    scope: Vec<VReg>,
    facts: IdVec<VReg, Facts>,
    /// Which of the condition, carry and index registers hold a value here.
    written: Vec<PhysReg>,
    regions: Vec<Region>,
    /// Sources have to be fit for a branch condition or an address.
    wants_defined: bool,
    has_debug_values: bool,
    /// It may be a pixel shader in whole-quad mode.
    has_helper_lanes: bool,
    /// Nothing may come between the steps of a shape.
    is_isolated: bool,
    depth: u32,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    /// Every bit is certain to be defined in the active lanes.
    defined: bool,
    /// It is a shape's result that nothing reads yet.
    unread: bool,
}

/// The same arguments give the same function.
pub(super) fn function(sets: &OpcodeSets, name: &str, seed: u64, extras: Extras) -> Function {
    let mut function = Function::new(name, &sets.target);
    function.scratch_resource = sets.target.registers().find("sgpr0_sgpr1_sgpr2_sgpr3");
    let entry = function.new_block();
    let mut rng = Rng::with_seed(seed);
    let mut generator = Generator {
        sets,
        target: &sets.target,
        extras,
        has_debug_values: rng.u8(..5) == 0,
        has_helper_lanes: rng.u8(..3) == 0,
        rng,
        function,
        entry,
        block: entry,
        inputs: Vec::new(),
        scope: Vec::new(),
        facts: IdVec::default(),
        written: Vec::new(),
        regions: Vec::new(),
        wants_defined: false,
        is_isolated: false,
        depth: 0,
    };
    generator.choose_float_mode();
    let mut shapes = generator.rng.u32(1..=MAX_SHAPES);
    while shapes > 0 {
        let shape = generator.weighted(SHAPES);
        shapes -= u32::from(shape(&mut generator).is_some());
    }
    generator.finish()
}

impl<'m> Generator<'m> {
    fn percent(&mut self, chance: u8) -> bool {
        self.rng.u8(..100) < chance
    }

    fn choose<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        self.rng.choice(items).copied()
    }

    fn pick<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.rng.usize(..N)]
    }

    fn weighted<T: Copy>(&mut self, items: &[(u32, T)]) -> T {
        let mut rest = self.rng.u32(..items.iter().map(|item| item.0).sum::<u32>());
        let is_hit = |item: &&(u32, T)| rest.checked_sub(item.0).map(|less| rest = less).is_none();
        items.iter().find(is_hit).expect("the number is below the sum").1
    }

    /// One of the named opcodes that the CPU has.
    fn one_of(&mut self, names: &[&str]) -> Option<Opcode> {
        let start = self.rng.usize(..names.len());
        names[start..].iter().chain(&names[..start]).find_map(|name| self.sets.find(name))
    }

    /// An opcode that every CPU has.
    fn opcode(&self, name: &str) -> Opcode {
        self.target.find_opcode(name).expect("the built-in tables have it")
    }

    /// The opcode for lane masks: `stem` followed by the wave size.
    fn mask_opcode(&self, stem: &str) -> Opcode {
        self.opcode(&format!("{stem}{}", self.mask_bits()))
    }

    fn mask_bits(&self) -> u16 {
        self.target.wave_size() as u16
    }

    /// Runs a step that may come back to its caller, unless that has happened too often.
    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = if self.depth <= MAX_DEPTH { step(self) } else { None };
        self.depth -= 1;
        result
    }

    /// Runs a step with sources that have no undefined bits.
    fn defined<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.wants_defined, true);
        let result = step(self);
        self.wants_defined = before;
        result
    }

    fn choose_float_mode(&mut self) {
        let style = self.rng.u8(..10);
        for (key, is_on) in self.function.mode.settings() {
            *is_on = match style {
                0..3 => true,
                // Output modifiers work in this mode.
                3..7 => key == "dx10-clamp",
                _ => self.rng.bool(),
            };
        }
    }

    fn with_implicit(&self, opcode: Opcode, operands: &[Operand]) -> Operands {
        let (explicit, extra) = operands.split_at(operands.iter().take_while(|operand| !operand.is_implicit()).count());
        explicit.iter().copied().chain(implicit_operands(self.target, opcode)).chain(extra.iter().copied()).collect()
    }

    /// Judges an instruction, and narrows the classes of a legal one's registers as it needs them.
    fn admit(&mut self, opcode: Opcode, operands: &[Operand]) -> Result<(), Illegal> {
        let encoding = legality::check(&self.function, opcode, &self.with_implicit(opcode, operands))?;
        for &(vreg, class, _) in &encoding.narrowings {
            self.function.set_class(vreg, class);
        }
        Ok(())
    }

    /// Appends an instruction, with the implicit operands of its opcode.
    fn push(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        // The caller has either seen to legality or broken it on purpose.
        _ = self.admit(opcode, operands);
        let operands = self.with_implicit(opcode, operands);
        let desc = self.target.desc(opcode);
        let mut defined = match desc.meaning() {
            Some(meaning) => meaning.bits >= 32 && meaning.is_integer(),
            None => matches!(opcode, Opcode::COPY | Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG | Opcode::PHI),
        };
        for reg in operands.iter().filter_map(Operand::as_reg).filter(|reg| !reg.is_def()) {
            defined &= match reg.reg {
                Reg::Virtual(vreg) => {
                    self.facts[vreg].unread = false;
                    self.facts[vreg].defined && !reg.is(RegFlags::UNDEF)
                }
                Reg::Physical(reg) => self.wants_defined || !self.written.contains(&reg),
                Reg::None => false,
            };
        }
        for reg in operands.iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def()) {
            match reg.reg {
                Reg::Virtual(vreg) => self.facts[vreg].defined = defined,
                Reg::Physical(reg) if self.sets.state.contains(&reg) => {
                    self.written.retain(|&other| other != reg);
                    // What a pseudo-instruction leaves there depends on how it is expanded.
                    let is_real = desc.is(OpcodeFlags::SHORT | OpcodeFlags::LONG) || opcode == Opcode::COPY;
                    self.written.extend(is_real.then_some(reg));
                }
                _ => {}
            }
        }
        self.insert(opcode, &operands)
    }

    /// Goes on in a new block. LLVM lets no allocatable register, such as the carry, live into one.
    fn start_block(&mut self) {
        self.block = self.function.new_block();
        self.written.retain(|&reg| reg != self.sets.carry);
    }

    fn insert(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        // A block may have its branch already when a later PHI asks for a value from it.
        let ends = self
            .function
            .insts_backwards(self.block)
            .take_while(|&inst| self.function.is(inst, OpcodeFlags::TERMINATOR));
        let branch = ends.last().filter(|_| !self.target.desc(opcode).is(OpcodeFlags::TERMINATOR));
        self.function.insert(branch.map_or(Place::End(self.block), Place::Before), opcode, operands)
    }

    /// Makes a shape's result available to later shapes, and has it observed if none reads it.
    fn publish(&mut self, value: Operand) {
        let Some(vreg) = value.vreg() else { return };
        if !self.inputs.contains(&vreg) && !self.scope.contains(&vreg) {
            self.scope.push(vreg);
        }
        self.facts[vreg].unread = self.percent(95);
        self.describe(value);
    }

    fn publish_results(&mut self, inst: Inst) {
        for position in 0..self.function.desc(inst).def_count() {
            if (position == 0 || self.percent(50))
                && let Some(value) = self.result(inst, position)
            {
                self.publish(value);
            }
        }
    }

    /// Passes on a value in the middle of a shape, and now and then gives it other users.
    fn share(&mut self, value: Operand) -> Operand {
        if self.percent(15) {
            self.publish(value);
        } else {
            self.describe(value);
        }
        value
    }

    fn result(&self, inst: Inst, position: usize) -> Option<Operand> {
        Some(Operand::read(self.function.operands(inst).get(position)?.defined_vreg()?, SubReg::WHOLE))
    }

    /// Now and then adds a debug value.
    fn describe(&mut self, value: Operand) {
        if self.has_debug_values && self.percent(40) {
            let (operands, location) = file::debug_value(&mut self.function, value);
            let inst = self.insert(Opcode::DBG_VALUE, &operands);
            self.function.set_tail(inst, location);
        }
    }

    /// Reads, as the implicit operands of `opcode`, the results in the scope from `start` on that nothing reads.
    fn observe(&mut self, opcode: &str, start: usize) {
        let unread = self.scope[start..].iter().filter(|&&vreg| self.facts[vreg].unread);
        let opcode = self.opcode(opcode);
        let fields = self.target.desc(opcode).slots().len();
        let operands: Operands = std::iter::repeat_n(Operand::Imm(0), fields)
            .chain(unread.map(|&vreg| implicit(Operand::read(vreg, SubReg::WHOLE))))
            .collect();
        if operands.len() > fields || self.target.flags(opcode).contains(OpcodeFlags::RETURN) {
            self.push(opcode, &operands);
        }
    }

    /// The registers from this number on may have lanes that were never written.
    fn forget_definedness(&mut self, first_vreg: usize) {
        for vreg in self.function.regs.ids().skip(first_vreg).filter(|vreg| !self.inputs.contains(vreg)) {
            self.facts[vreg].defined = false;
        }
    }

    fn finish(mut self) -> Function {
        while !self.regions.is_empty() {
            control::close(&mut self);
        }
        let end = self.pick(["S_ENDPGM", "SI_RETURN"]);
        self.observe(end, 0);
        for block in self.function.blocks().collect::<Vec<_>>() {
            self.function.infer_successors(block);
        }
        if self.extras.tracked_registers && self.percent(30) {
            for vreg in self.function.regs.ids() {
                self.function.regs[vreg].tracked = self.facts[vreg].defined && self.percent(10);
            }
            liveness::untrack_undefined(&mut self.function);
        }
        let dead_share = self.pick([100, 100, 100, 70]);
        liveness::update_physical(&mut self.function, || self.rng.u8(..100) < dead_share);
        if self.rng.bool() {
            liveness::mark_last_uses(&mut self.function, || self.rng.u8(..100) < 80);
        }
        self.function
    }
}

fn with_flags(mut operand: Operand, flags: RegFlags) -> Operand {
    if let Some(reg) = operand.as_reg_mut() {
        reg.flags |= flags;
    }
    operand
}

fn implicit(operand: Operand) -> Operand {
    with_flags(operand, RegFlags::IMPLICIT)
}

fn read_physical(reg: PhysReg) -> Operand {
    Operand::physical(reg, RegFlags::empty())
}

fn write_physical(reg: PhysReg) -> Operand {
    Operand::physical(reg, RegFlags::DEF)
}
