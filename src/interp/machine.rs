//! Runs a decoded function on a wave.

use std::ops::ControlFlow;

use super::coverage::Coverage;
use super::hash::combine;
use super::inputs::{Input, Inputs, Role};
use super::lanes::{Partial, Value, lanes_of, ones, signed};
use super::memory::{Memory, input_at};
use super::observer::{Computation, Observer};
use super::program::{Access, Effect, Extend, MicroOp, Place, Program, ResultWord, Shuffle, Source, Space};
use super::registers::Registers;
use super::semantics::{Mode, finish, source_lane};
use super::trace::{End, Trace};
use super::usage::Usage;
use crate::Function;
use crate::mir::{Block, Inst};
use crate::target::{Bank, PhysReg};

/// Which of two functions a machine runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Side {
    /// It stops where its course depends on an undefined value, as anything may happen from there on.
    #[default]
    Before,
    /// It follows the values that undefined bits happen to have.
    After,
}

/// Why the steps of a block end.
enum Exit {
    To(Block),
    End(End),
}

pub(crate) struct Machine<'a> {
    pub function: &'a Function,
    pub program: &'a Program,
    pub side: Side,
    pub registers: Registers,
    memory: Memory,
    pub(super) mode: Mode,
    pub exec: u64,
    /// Every lane of the wave.
    pub(super) wave: u64,
    /// Room for the operands of a step, and for its result.
    pub operands: [Value; 3],
    pub result: Value,
    pub trace: Trace,
    pub steps: u64,
    /// How many blocks the run has entered, and how many it may.
    pub progress: u64,
    pub progress_limit: u64,
    pub coverage: Coverage,
    /// For the words that hold an input, that of their first active lane.
    pub held_inputs: Vec<Option<Input>>,
}

impl<'a> Machine<'a> {
    pub fn new(function: &'a Function, program: &'a Program, side: Side) -> Self {
        Self {
            function,
            program,
            side,
            registers: Registers::default(),
            memory: Memory::default(),
            mode: Mode::default(),
            exec: 0,
            wave: ones(function.target().wave_size()),
            operands: Default::default(),
            result: Value::default(),
            trace: Trace::default(),
            steps: 0,
            progress: 0,
            progress_limit: u64::MAX,
            coverage: Coverage::new(function),
            held_inputs: vec![None; program.words],
        }
    }

    /// Puts the wave at the function's entry.
    pub fn reset(&mut self, inputs: &Inputs) {
        self.registers.reset(self.program.words, combine(inputs.seed, self.side as u64));
        if self.side == Side::Before {
            inputs.begin_run();
            self.held_inputs.fill(None);
        }
        self.memory.reset();
        self.trace.reset();
        self.coverage.reset();
        (self.steps, self.progress, self.exec) = (0, 0, inputs.exec);
        self.mode = Mode::on_entry(self.function);
        for &(register, place) in &self.program.physicals {
            let (role, usage) =
                (if place.per_lane { Role::Argument(0) } else { Role::Uniform }, self.program.usages.of(place));
            let input = register_input(register, role, usage);
            self.held_inputs[place.word()] = Some(input);
            self.registers.taint = self.coverage.read(input.id());
            if place.per_lane {
                self.result.undefined.fill(0);
                let (each, function) = (self.result.bits.overwrite(), self.function);
                lanes_of(self.wave)
                    .for_each(|lane| each[lane] = value_on_entry(function, inputs, register, usage, lane));
                self.registers.write(place, &self.result, self.wave);
            } else {
                self.registers.write_scalar(place, value_on_entry(self.function, inputs, register, usage, 0).into());
            }
        }
        self.registers.taint = 0;
        self.registers.write_scalar(self.program.exec, inputs.exec.into());
    }

    pub fn run(&mut self, inputs: &Inputs, fuel: u64, observer: &mut dyn Observer) -> End {
        let program = self.program;
        let Some(mut block) = program.entry else { return End::Returned };
        while self.steps < fuel && self.progress < self.progress_limit && !self.trace.is_full() {
            let code = &program.blocks[block];
            self.progress += 1;
            self.coverage.enter(block);
            observer.enter_block();
            self.steps += code.steps.len() as u64;
            match code.steps.iter().try_for_each(|(step, inst)| self.step(step, *inst, inputs, observer)) {
                ControlFlow::Break(Exit::To(next)) => block = next,
                ControlFlow::Break(Exit::End(end)) => return end,
                ControlFlow::Continue(()) => return End::Returned,
            }
            for (_, place, source) in code.edge_moves.iter().filter(|entry| entry.0 == block) {
                self.registers.taint = 0;
                self.copy(*place, source, self.exec);
            }
        }
        End::OutOfFuel
    }

    fn step(
        &mut self,
        step: &MicroOp,
        inst: Option<Inst>,
        inputs: &Inputs,
        observer: &mut dyn Observer,
    ) -> ControlFlow<Exit> {
        self.registers.taint = 0;
        match step {
            MicroOp::Move(place, source) => self.copy(*place, source, self.exec),
            MicroOp::MoveAll(place, source) => self.copy(*place, source, self.wave),
            MicroOp::Transfer { to, from } => self.registers.transfer(*to, *from),
            MicroOp::Compute(compute) => self.compute(compute, inst, inputs, observer),
            MicroOp::Unknown(unknown) => self.unknown(unknown, inputs),
            MicroOp::Finish(place, how) => {
                let (mask, mode) = (if place.per_lane { self.exec } else { 1 }, self.mode);
                self.registers.read(&(*place).into(), mask, &mut self.result);
                if mask != 0 && (how.clamp || how.omod != 0) {
                    let (operands, setting) =
                        (std::slice::from_ref(&self.result), u64::from(how.omod) << 1 | u64::from(how.clamp));
                    observer.computation(Computation { inst, operands, setting, flags: 0, mask, outcome: None });
                }
                self.result.bits.map(mask, |bits| finish(*how, mode, bits));
                self.registers.write(*place, &self.result, mask);
            }
            MicroOp::Effect(effect) => self.show(effect, inst),
            MicroOp::Load(place, extend, access) => self.load(*place, *extend, access, inst, inputs, observer),
            MicroOp::Store(data, access) => self.store(data, access, inputs),
            MicroOp::Shuffle(shuffle) => self.shuffle(shuffle),
            MicroOp::ReadLane { to, from, lane } => self.read_lane(*to, from, lane.as_deref()),
            MicroOp::WriteLane { to, value, lane } => self.write_lane(*to, value, lane),
            MicroOp::ExecChanged => {
                self.exec = self.read_control_value(&self.program.exec.into(), inst)?;
                self.registers.clear_taint(self.program.exec);
            }
            MicroOp::SetMode { value, offset, bits } => {
                let value = self.read_control_value(value, inst)?;
                self.mode.set(value, *offset, *bits);
            }
            MicroOp::ReportResult(word) => self.report_result(word, inst, observer),
            MicroOp::Jump(block) => return ControlFlow::Break(Exit::To(*block)),
            MicroOp::JumpIfZero(source, block) | MicroOp::JumpUnlessZero(source, block) => {
                if (self.read_control_value(source, inst)? == 0) == matches!(step, MicroOp::JumpIfZero(..)) {
                    return ControlFlow::Break(Exit::To(*block));
                }
            }
            MicroOp::Return => return ControlFlow::Break(Exit::End(End::Returned)),
            MicroOp::Unsupported => return ControlFlow::Break(Exit::End(End::Unsupported(inst))),
        }
        ControlFlow::Continue(())
    }

    /// Reads a scalar on which the course of the run depends.
    fn read_control_value(&mut self, source: &Source, inst: Option<Inst>) -> ControlFlow<Exit, u64> {
        let value = self.registers.read_scalar(source);
        self.coverage.decide(self.registers.taint);
        if value.undefined != 0 && self.side == Side::Before {
            return ControlFlow::Break(Exit::End(End::Undefined(inst)));
        }
        ControlFlow::Continue(value.bits)
    }

    fn copy(&mut self, place: Place, source: &Source, lanes: u64) {
        let mask = if place.per_lane || source.is_per_lane() { lanes } else { 1 };
        self.registers.read(source, mask, &mut self.result);
        self.registers.write(place, &self.result, mask);
    }

    pub fn show(&mut self, effect: &Effect, inst: Option<Inst>) {
        if effect.needs_lanes && self.exec == 0 {
            return;
        }
        self.trace.begin(effect.key, inst, self.exec);
        for shown in &effect.shown {
            self.registers.read(
                &shown.source,
                if shown.source.is_per_lane() { self.exec } else { 1 },
                &mut self.result,
            );
            self.trace.show(*shown, &self.result);
        }
    }

    fn report_result(&mut self, word: &ResultWord, inst: Option<Inst>, observer: &mut dyn Observer) {
        let mask = if word.place.per_lane { self.exec } else { 1 };
        if mask != 0 {
            let value = self.registers.word(word.place, mask);
            observer.result(word, inst, value, self.exec);
        }
    }

    fn load(
        &mut self,
        place: Place,
        extend: Extend,
        access: &Access,
        inst: Option<Inst>,
        inputs: &Inputs,
        observer: &mut dyn Observer,
    ) {
        let mask = if place.per_lane { self.exec } else { 1 };
        let [address, ..] = &mut self.operands;
        self.registers.read(&access.address, mask, address);
        if access.space == Space::Constant {
            self.coverage.pin(self.registers.taint);
        }
        let (first, usage) = (mask.trailing_zeros() as usize % 64, self.program.usages.of(place));
        let input = input_at(access, first, address.bits.get(first), usage);
        if let Some(held) = self.held_inputs.get_mut(place.word()) {
            *held = Some(input);
        }
        self.registers.taint = self.coverage.read(input.id());
        if input.role == Role::Data {
            self.coverage.loaded = Some(input);
        }
        observer.load(inst, access, address, mask);
        let fetch = |lane| {
            let found = self.memory.load(inputs, access, lane, address.get(lane), usage);
            let widen = |bits| if extend == Extend::Sign { signed(bits, 8 * access.bytes) as u64 } else { bits };
            Partial { bits: widen(found.bits), undefined: widen(found.undefined) }
        };
        if address.is_uniform() && access.space != Space::Private {
            self.result.fill(fetch(0));
        } else {
            self.result.set_each(mask, fetch);
        }
        self.registers.write(place, &self.result, mask);
    }

    fn store(&mut self, source: &Source, access: &Access, inputs: &Inputs) {
        let [address, data, _] = &mut self.operands;
        self.registers.read(&access.address, self.exec, address);
        self.registers.read(source, self.exec, data);
        lanes_of(self.exec).for_each(|lane| self.memory.store(inputs, access, lane, address.get(lane), data.get(lane)));
    }

    fn shuffle(&mut self, shuffle: &Shuffle) {
        let (exec, size, mut enabled) = (self.exec, self.wave.count_ones(), 0);
        let [from, ..] = &mut self.operands;
        let readable = if shuffle.fetches_inactive { self.wave } else { exec };
        self.registers.read(&shuffle.from, readable, from);
        self.result.set_each(exec, |lane| {
            let source = source_lane(shuffle.control, lane as u32, size).filter(|source| readable >> source & 1 == 1);
            let selected = shuffle.row_mask >> (lane / 16) & shuffle.bank_mask >> (lane / 4 % 4) & 1 == 1;
            enabled |= u64::from(selected && (source.is_some() || shuffle.zero_fill)) << lane;
            source.map_or(0.into(), |source| from.get(source as usize))
        });
        self.registers.write(shuffle.to, &self.result, exec);
        self.registers.write_scalar(shuffle.enabled, enabled.into());
    }

    /// The lane that a scalar names, and whether that is defined.
    fn lane_number(&mut self, source: &Source) -> (usize, bool) {
        let (number, last) = (self.registers.read_scalar(source), u64::from(self.wave.count_ones() - 1));
        ((number.bits & last) as usize, number.undefined & last == 0)
    }

    fn read_lane(&mut self, to: Place, from: &Source, lane: Option<&Source>) {
        let first = (self.exec.trailing_zeros() as usize % 64, self.exec != 0);
        let (lane, is_defined) = lane.map_or(first, |lane| self.lane_number(lane));
        let value = self.registers.read_lane(from, lane);
        self.registers.write_scalar(to, if is_defined { value } else { Partial { undefined: u64::MAX, ..value } });
    }

    fn write_lane(&mut self, to: Place, value: &Source, lane: &Source) {
        let (lane, is_defined) = self.lane_number(lane);
        self.copy(to, value, 1 << lane);
        if !is_defined {
            self.registers.read(&to.into(), self.wave, &mut self.result);
            self.result.undefined.fill(u64::MAX);
            self.registers.write(to, &self.result, self.wave);
        }
    }
}

pub(crate) fn register_input(register: PhysReg, role: Role, usage: Usage) -> Input {
    Input { source: 0, word: (register.first / 2).into(), role, usage }
}

/// What a lane of a 32-bit physical register holds when the function starts.
pub(crate) fn value_on_entry(
    function: &Function,
    inputs: &Inputs,
    register: PhysReg,
    usage: Usage,
    lane: usize,
) -> u64 {
    let target = function.target();
    let (roles, word) = (target.roles(), u64::from(register.first / 2));
    let is = |role: Option<PhysReg>| role.is_some_and(|role| role.overlaps(register));
    match target.registers().bank(register) {
        Bank::Vector | Bank::Accumulator => inputs.value(register_input(register, Role::Argument(lane), usage)),
        _ if is(roles.condition) => inputs.seed & 1,
        _ if is(roles.carry) => combine(inputs.seed, word) & ones(32),
        // The high half is 0 on a narrow wave.
        _ if is(target.registers().find("exec")) => 0,
        Bank::Scalar => inputs.value(register_input(register, Role::Uniform, usage)),
    }
}
