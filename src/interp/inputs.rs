//! The inputs of a run: exec, registers on entry and the contents of memory, all drawn from a seed.

use std::cell::RefCell;

use hashbrown::HashMap;

use super::hash::{combine, mix};
use super::kinds::{Kind, pick};
use super::lanes::ones;
use super::program::Program;
use super::semantics::Format;
use super::usage::Usage;

/// The bits of a seed that let bounds be large.
const LARGE_BOUNDS: u64 = 0b1100;

/// Whether an input is one value for the wave, such as a kernel's argument, or data of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Uniform,
    /// A vector register on entry, which in a kernel is an index.
    Argument(usize),
    Data,
}

/// An input that can be drawn anew on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InputId(u64);

impl InputId {
    /// All inputs with the role `Data`.
    pub const DATA: Self = Self(0);
}

/// A 32-bit input. Words 0 and 1, 2 and 3 and so on of one source may form a 64-bit value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Input {
    pub source: u64,
    pub word: u64,
    pub role: Role,
    pub usage: Usage,
}

impl Input {
    pub fn id(self) -> InputId {
        if self.role == Role::Data { InputId::DATA } else { InputId(combine(self.source, self.word)) }
    }

    /// Unlike the id, this tells lanes and cells apart.
    pub fn key(self) -> u64 {
        combine(self.source, self.word | self.lane() << 58)
    }

    fn lane(self) -> u64 {
        if let Role::Argument(lane) = self.role { lane as u64 } else { 0 }
    }

    pub fn in_lane(self, lane: usize) -> Self {
        Self { role: if matches!(self.role, Role::Argument(_)) { Role::Argument(lane) } else { self.role }, ..self }
    }
}

/// What all inputs take from the functions under test.
pub(crate) struct Hints {
    pub constants: Vec<u64>,
    /// For the current run. An input's first reader decides, so that both functions find the same value.
    usages: RefCell<HashMap<InputId, Usage>>,
}

impl Hints {
    pub fn of(programs: &[&Program]) -> Self {
        let mut constants: Vec<u64> = programs.iter().flat_map(|program| &program.constants).copied().collect();
        constants.push(0);
        constants.sort_unstable();
        constants.dedup();
        Self::new(constants)
    }

    pub fn new(constants: Vec<u64>) -> Self {
        Self { constants, usages: RefCell::default() }
    }
}

/// Why an input has a seed of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose {
    /// To be a value that a branch might look for.
    Steer,
    /// To be a value that arithmetic won't lose.
    Vary,
}

#[derive(Clone)]
pub(crate) struct Inputs<'a> {
    hints: &'a Hints,
    pub seed: u64,
    redrawn: HashMap<InputId, (u64, Purpose)>,
    /// Values that are given outright, by key.
    given: HashMap<u64, (InputId, u64)>,
    /// What an earlier run of these inputs took them to be used as.
    usages: Option<&'a HashMap<InputId, Usage>>,
    pub exec: u64,
}

/// The inputs of a run, such that another form of the function finds the same values.
pub(crate) struct SavedInputs {
    seed: u64,
    redrawn: HashMap<InputId, (u64, Purpose)>,
    given: HashMap<u64, (InputId, u64)>,
    usages: HashMap<InputId, Usage>,
    exec: u64,
}

impl SavedInputs {
    /// The hints have the constants that the run had.
    pub fn restore<'a>(&'a self, hints: &'a Hints) -> Inputs<'a> {
        let redrawn = self.redrawn.clone();
        let given = self.given.clone();
        Inputs { hints, seed: self.seed, redrawn, given, usages: Some(&self.usages), exec: self.exec }
    }
}

impl<'a> Inputs<'a> {
    pub fn new(hints: &'a Hints, seed: u64, exec: u64) -> Self {
        Self { hints, seed, redrawn: HashMap::new(), given: HashMap::new(), usages: None, exec }
    }

    /// Inputs with tiny sizes, on which real code is likely to end soon.
    pub fn small(hints: &'a Hints, seed: u64, exec: u64) -> Self {
        Self::new(hints, seed & !LARGE_BOUNDS | 2, exec)
    }

    pub fn with_exec(&self, exec: u64) -> Self {
        Self { exec, ..self.clone() }
    }

    pub fn begin_run(&self) {
        let mut usages = self.hints.usages.borrow_mut();
        usages.clear();
        usages.extend(self.usages.into_iter().flatten());
    }

    /// Follows a run.
    pub fn save(&self) -> SavedInputs {
        let Self { seed, redrawn, given, exec, .. } = self.clone();
        SavedInputs { seed, redrawn, given, usages: self.hints.usages.borrow().clone(), exec }
    }

    pub fn redraw(&mut self, input: InputId, purpose: Purpose, seed: u64) {
        self.given.retain(|_, given| given.0 != input);
        self.redrawn.insert(input, (seed, purpose));
    }

    pub fn give(&mut self, input: Input, value: u64) {
        self.given.insert(input.key(), (input.id(), value & ones(32)));
    }

    /// A value for the input that has nothing to do with its own.
    pub fn fresh(&self, input: Input, seed: u64) -> u64 {
        Self::lane_kind(mix(seed), input.usage).draw(&self.hints.constants, seed, input.word)
    }

    pub fn value(&self, mut input: Input) -> u64 {
        if !self.given.is_empty()
            && let Some(given) = self.given.get(&input.key())
        {
            return given.1;
        }
        let id = input.id();
        if input.role != Role::Data {
            input.usage = *self.hints.usages.borrow_mut().entry(id).or_insert(input.usage);
        }
        let redrawn = self.redrawn.get(&id).copied();
        let seed = redrawn.map_or(self.seed, |redrawn| redrawn.0);
        let pair = combine(seed ^ input.source, input.word >> 1 | input.lane() << 58);
        let kind = redrawn.and_then(|(seed, purpose)| Self::kind_for(purpose, mix(seed), input));
        kind.unwrap_or_else(|| Self::kind(seed, pair, input)).draw(&self.hints.constants, pair, input.word)
    }

    /// `None` leaves the choice to the seed.
    fn kind_for(purpose: Purpose, random: u64, input: Input) -> Option<Kind> {
        use Kind::{Constant, Float32, Fraction, Medium, Ones, Random, Short, Tiny};
        Some(match (purpose, input.role, input.usage) {
            (Purpose::Steer, Role::Data, _) if random & 3 == 0 => pick(&[Ones, Short], random),
            (_, Role::Data, _) => return None,
            _ if random & 7 == 0 => Kind::any(random),
            (_, Role::Uniform, Usage::Float(Format::F32)) => {
                pick(&[Float32, Float32, Fraction, Fraction, Constant], random)
            }
            (_, _, Usage::Float(format)) => Kind::moderate(format),
            (Purpose::Steer, ..) => pick(&[Tiny, Tiny, Tiny, Medium, Medium, Constant, Float32], random),
            (Purpose::Vary, ..) => pick(&[Float32, Float32, Random, Tiny], random),
        })
    }

    /// For an argument that each lane draws on its own.
    fn lane_kind(random: u64, usage: Usage) -> Kind {
        let Usage::Float(format) = usage else { return Kind::any(random) };
        let moderate = Kind::moderate(format);
        pick(&[moderate, moderate, moderate, Kind::Random, Kind::Random, Kind::Near, Kind::any(random << 32)], random)
    }

    /// Some seeds mix all kinds. Others make a run that real code gets through: tiny sizes, and data of one kind.
    fn kind(seed: u64, pair: u64, input: Input) -> Kind {
        use Kind::{Float32, Float64, Fraction, Large, Random, Tiny};
        let any = Kind::any(pair << 24);
        let rarely = pair >> 16 & 7 == 0;
        match (seed & 3, input.role, input.usage) {
            (0, ..) => any,
            (_, Role::Argument(_), Usage::Float(_)) => Self::lane_kind(mix(!pair), input.usage),
            (1, Role::Uniform, _) if rarely => any,
            (_, Role::Uniform, Usage::Float(Format::F32)) if seed & 16 == 0 => Fraction,
            (_, Role::Uniform, Usage::Float(format)) => Kind::moderate(format),
            (_, Role::Uniform, Usage::Bound) if seed & LARGE_BOUNDS != 0 => Large,
            (_, Role::Uniform, _) | (2, Role::Argument(_), _) => Tiny,
            (3, Role::Argument(_), _) if seed & 32 == 0 => Kind::Medium,
            _ if rarely => any,
            _ => pick(&[Float32, Float32, Fraction, Float64, Random, any, any], seed),
        }
    }
}
