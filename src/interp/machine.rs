//! Runs a decoded function on a wave.

use std::ops::ControlFlow;

use super::coverage::{Coverage, GUESS};
use super::hash::{combine, mix};
use super::inputs::{Input, Inputs, Role};
use super::lanes::{Partial, Value, lanes_of, ones, signed};
use super::memory::{Aliasing, Memory, Writer};
use super::observer::{Computation, Observer};
use super::program::{Access, Effect, Extend, MicroOp, Place, Program, ResultWord, Scope, Source, Space};
use super::registers::Registers;
use super::semantics::{Mode, finish};
use super::trace::{End, Publication, Trace};
use super::usage::{Usage, place_of};
use crate::Function;
use crate::mir::{Block, Inst};
use crate::target::{Bank, Opcode, PhysReg};

/// Which of two functions a machine runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Side {
    /// It stops where exec or the float mode depends on an undefined value, as anything may happen from there on.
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
    pub memory: Memory,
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
    /// How many branches on undefined values the run has met. The inputs choose their ways, but for those with a bit in `flipped`.
    pub choices: u32,
    pub flipped: u64,
    pub coverage: Coverage,
    /// For the words that hold an input, that of their first active lane.
    pub held_inputs: Vec<Option<Input>>,
    /// The opcodes that the run has met, and that are not modelled.
    pub guessed: Vec<Opcode>,
}

impl<'a> Machine<'a> {
    pub fn new(function: &'a Function, program: &'a Program, side: Side) -> Self {
        Self {
            function,
            program,
            side,
            registers: Registers::default(),
            memory: Memory::new(program.stack_data.clone()),
            mode: Mode::default(),
            exec: 0,
            wave: ones(function.target().wave_size()),
            operands: Default::default(),
            result: Value::default(),
            trace: Trace::default(),
            steps: 0,
            progress: 0,
            progress_limit: u64::MAX,
            choices: 0,
            flipped: 0,
            coverage: Coverage::new(function),
            held_inputs: vec![None; program.words],
            guessed: Vec::new(),
        }
    }

    /// Puts the wave at the function's entry.
    pub fn reset(&mut self, inputs: &Inputs) {
        self.registers.reset(self.program.words, self.wave, combine(inputs.seed, self.side as u64));
        if self.side == Side::Before {
            inputs.begin_run();
            self.held_inputs.fill(None);
        }
        self.memory.reset();
        self.guessed.clear();
        self.trace.reset();
        self.coverage.reset();
        (self.steps, self.progress, self.choices, self.exec) = (0, 0, 0, inputs.exec);
        self.mode = Mode::on_entry(self.function);
        for &(register, place) in &self.program.arguments {
            let role = if place.per_lane { Role::Argument(0) } else { Role::Uniform };
            let usage = self.program.usages.of(place);
            let input = register_input(register, role, usage);
            self.held_inputs[place.word()] = Some(input);
            self.registers.taint = self.coverage.read(input.id());
            if place.per_lane {
                self.result.undefined.fill(0);
                let each = self.result.bits.overwrite();
                let function = self.function;
                for lane in lanes_of(self.wave) {
                    each[lane] = value_on_entry(function, inputs, register, usage, lane);
                }
                self.registers.write(place, &self.result, self.wave);
            } else {
                self.registers.write_scalar(place, value_on_entry(self.function, inputs, register, usage, 0).into());
            }
        }
        self.registers.taint = 0;
        for &(place, value) in &self.program.pointers {
            self.registers.write_scalar(place, value.into());
        }
        self.registers.write_scalar(self.program.exec, inputs.exec.into());
    }

    pub fn run(&mut self, inputs: &Inputs, fuel: u64, observer: &mut dyn Observer) -> End {
        let end = self.run_blocks(inputs, fuel, observer);
        if end == End::Returned {
            self.trace.last_publication = self.publish(Scope::All);
        }
        end
    }

    /// Whether the run has stopped for want of memory.
    pub fn is_full(&self) -> bool {
        self.trace.is_full() || self.memory.is_full()
    }

    /// The lanes in which operations across the wave read their sources. One undefined lane would hide their whole
    /// result, so inactive lanes count only in runs that began with none.
    pub(super) fn seen_lanes(&self, inputs: &Inputs) -> u64 {
        if inputs.exec == self.wave { self.wave } else { self.exec }
    }

    fn run_blocks(&mut self, inputs: &Inputs, fuel: u64, observer: &mut dyn Observer) -> End {
        let program = self.program;
        let Some(mut block) = program.entry else { return End::Returned };
        while self.steps < fuel && self.progress < self.progress_limit && !self.is_full() {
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
            MicroOp::Transfer { to, from } => {
                self.registers.transfer(*to, *from);
                self.pass_input_on(*to, &(*from).into());
            }
            MicroOp::Compute(compute) => self.compute(compute, inst, inputs, observer),
            MicroOp::Unknown(unknown) => self.unknown(unknown, inst, inputs),
            MicroOp::Finish(place, how) => {
                let mask = if place.per_lane { self.exec } else { 1 };
                let mode = self.mode;
                self.registers.read(&(*place).into(), mask, &mut self.result);
                if mask != 0 && (how.clamp || how.omod != 0) {
                    let operands = std::slice::from_ref(&self.result);
                    let setting = u64::from(how.omod) << 1 | u64::from(how.clamp);
                    observer.computation(Computation { inst, operands, setting, flags: 0, mask, outcome: None });
                }
                self.result.bits.map(mask, |bits| finish(*how, mode, bits));
                self.registers.write(*place, &self.result, mask);
            }
            MicroOp::Effect(effect) => self.show(effect, inst),
            MicroOp::Load(place, extend, access) => self.load(*place, *extend, access, inst, inputs, observer),
            MicroOp::Store(data, access) => self.store(data, access, inst),
            MicroOp::Permute(permute) => self.permute(permute),
            MicroOp::IntegerMatrix(matrix) => self.integer_matrix_product(matrix, self.seen_lanes(inputs)),
            MicroOp::Matrix(matrix) => self.matrix_product(matrix, self.seen_lanes(inputs)),
            MicroOp::Shuffle(shuffle) => self.shuffle(shuffle),
            MicroOp::ReadLane { to, from, lane } => self.read_lane(*to, from, lane.as_deref()),
            MicroOp::ReadUniform { to, from } => {
                if !self.read_uniform(*to, *from) {
                    return ControlFlow::Break(Exit::End(End::Undefined(inst)));
                }
            }
            MicroOp::Reduce(reduction) => self.reduce(reduction),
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
            MicroOp::ReadMode(place) => self.registers.write_scalar(*place, self.mode.bits().into()),
            MicroOp::ReportInstruction => inst.into_iter().for_each(|inst| observer.instruction(inst)),
            MicroOp::ReportOperand(word) => {
                let mask = if word.place.per_lane { self.exec } else { 1 };
                if mask != 0 {
                    self.registers.read(&word.place.into(), mask, &mut self.result);
                    observer.operand(**word, &self.result, self.exec);
                }
            }
            MicroOp::MayJump(block) => {
                if self.choose(inputs) {
                    return ControlFlow::Break(Exit::To(*block));
                }
            }
            MicroOp::Jump(block) => return ControlFlow::Break(Exit::To(*block)),
            MicroOp::JumpIfZero(source, block) | MicroOp::JumpUnlessZero(source, block) => {
                let is_zero = match self.read_control_value(source, inst) {
                    ControlFlow::Continue(value) => value == 0,
                    ControlFlow::Break(_) => self.choose(inputs),
                };
                if is_zero == matches!(step, MicroOp::JumpIfZero(..)) {
                    return ControlFlow::Break(Exit::To(*block));
                }
            }
            MicroOp::Return => return ControlFlow::Break(Exit::End(End::Returned)),
            MicroOp::ReturnIfZero(source) => {
                if self.read_control_value(source, inst)? == 0 {
                    self.trace.is_killed = true;
                    return ControlFlow::Break(Exit::End(End::Returned));
                }
            }
            MicroOp::Unsupported => return ControlFlow::Break(Exit::End(End::Unsupported(inst))),
        }
        ControlFlow::Continue(())
    }

    /// The way of a branch whose condition is undefined.
    fn choose(&mut self, inputs: &Inputs) -> bool {
        self.choices += 1;
        (mix(inputs.seed) ^ self.flipped).rotate_right(self.choices - 1) & 1 == 1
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

    pub(super) fn copy(&mut self, place: Place, source: &Source, lanes: u64) {
        let mask = if place.per_lane || source.is_per_lane() { lanes } else { 1 };
        self.registers.read(source, mask, &mut self.result);
        self.registers.write(place, &self.result, mask);
        self.pass_input_on(place, source);
    }

    /// Notes that a register now holds the input that another did.
    pub(super) fn pass_input_on(&mut self, to: Place, from: &Source) {
        if let Some(from) = place_of(from)
            && self.side == Side::Before
        {
            for (to, from) in to.words().zip(from.words()) {
                self.held_inputs[to.word()] = self.held_inputs[from.word()];
            }
        }
    }

    fn publish(&mut self, scope: Scope) -> Publication {
        let start = self.trace.stores.len();
        let poisoned = self.memory.publish(scope, &mut self.trace.stores);
        Publication { stores: start..self.trace.stores.len(), poisoned }
    }

    pub fn show(&mut self, effect: &Effect, inst: Option<Inst>) {
        if effect.needs_lanes && self.exec == 0 {
            return;
        }
        let scope =
            effect.synchronizes.filter(|&scope| (scope, self.memory.aliasing) != (Scope::Aliased, Aliasing::ByName));
        let publication = scope.map(|scope| self.publish(scope)).unwrap_or_default();
        self.trace.begin(effect, (inst, self.progress), self.exec, self.coverage.is_guessing(), publication);
        for shown in &effect.shown {
            self.registers.taint = 0;
            self.registers.read(
                &shown.source,
                if shown.source.is_per_lane() { self.exec } else { 1 },
                &mut self.result,
            );
            self.trace.show(*shown, &self.result, self.registers.taint & GUESS != 0);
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
        let first = mask.trailing_zeros() as usize % 64;
        let usage = self.program.usages.of_load(access);
        let (input, _) = self.memory.input_at(access, first, address.bits.get(first), usage);
        if let Some(held) = self.held_inputs.get_mut(place.word()) {
            *held = Some(input);
        }
        let mut is_guess = self.registers.taint & GUESS != 0;
        if input.role == Role::Data {
            self.coverage.loaded = Some(input);
        }
        observer.load(inst, access, address, mask);
        let mut fetch = |lane| {
            let (found, was_guessed) = self.memory.load(inputs, access, lane, address.get(lane), usage);
            is_guess |= was_guessed;
            let widen = |bits| if extend == Extend::Sign { signed(bits, 8 * access.bytes) as u64 } else { bits };
            Partial { bits: widen(found.bits), undefined: widen(found.undefined) }
        };
        if address.is_uniform() && self.memory.is_shared(access.space) {
            self.result.fill(fetch(0));
        } else {
            self.result.set_each(mask, fetch);
        }
        self.registers.taint = self.coverage.read(input.id()) | if is_guess { GUESS } else { 0 };
        self.registers.write(place, &self.result, mask);
    }

    fn store(&mut self, source: &Source, access: &Access, inst: Option<Inst>) {
        let [address, data, _] = &mut self.operands;
        self.registers.read(&access.address, self.exec, address);
        let has_guessed_address = self.registers.taint & GUESS != 0;
        self.registers.read(source, self.exec, data);
        let writer = Writer { inst, progress: self.progress as u32, is_guess: self.registers.taint & GUESS != 0 };
        for lane in lanes_of(self.exec) {
            self.memory.store(access, lane, address.get(lane), data.get(lane), writer);
        }
        if has_guessed_address {
            self.coverage.decide(GUESS);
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
    let roles = target.roles();
    let word = u64::from(register.first / 2);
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
