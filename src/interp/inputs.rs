//! The inputs of a run: exec, registers on entry and the contents of memory, all drawn from a seed.

use hashbrown::HashMap;

use super::hash::{combine, mix};
use super::lanes::ones;
use super::program::Program;
use super::semantics::Format;

const EDGES_16: [u16; 20] = [
    0, 1, 0x7F, 0x80, 0xFF, 0x3FF, 0x400, 0x3800, 0x3C00, 0x3F80, 0x4000, 0x7BFF, 0x7C00, 0x7D00, 0x7E00, 0x7FFF,
    0x8000, 0xBC00, 0xFC00, 0xFFFF,
];
const EDGES_32: [u32; 28] = [
    0,
    1,
    2,
    15,
    16,
    31,
    32,
    33,
    63,
    64,
    0xFF,
    0x8000,
    0xFFFF,
    0x1_0000,
    0x7F_FFFF,
    0x80_0000,
    0xFF_FFFF,
    0x3F00_0000,
    0x3F80_0000,
    0x7F7F_FFFF,
    0x7F80_0000,
    0x7FA0_0000,
    0x7FC0_0000,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFF80_0000,
    0xFFFF_FFFE,
    0xFFFF_FFFF,
];
/// High words. The low word is all zeros, all ones, or 1.
const EDGES_64: [u32; 12] = [
    0,
    0xF_FFFF,
    0x10_0000,
    0x3FE0_0000,
    0x3FF0_0000,
    0x7FEF_FFFF,
    0x7FF0_0000,
    0x7FF8_0000,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFF0_0000,
    0xFFFF_FFFF,
];

/// A family of values.
#[derive(Clone, Copy, Debug)]
enum Kind {
    /// Sizes and indexes that pass bounds checks and keep loops short.
    Tiny,
    Small,
    /// Sizes that leave room for borders and tiles.
    Medium,
    Edge,
    /// One of the functions' constants, or a neighbour of one.
    Constant,
    Random,
    Float32,
    Float64,
    Halves,
}

const KINDS: [Kind; 8] =
    [Kind::Tiny, Kind::Small, Kind::Edge, Kind::Constant, Kind::Random, Kind::Float32, Kind::Float64, Kind::Halves];

/// Whether an input is one value for the wave, such as a kernel's argument, or data of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Uniform,
    /// A vector register on entry, which in a kernel is an index.
    Argument(usize),
    Data,
}

/// An input that can be drawn anew on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct InputId(u64);

impl InputId {
    /// All inputs with the role `Data`.
    pub const DATA: Self = Self(0);
}

/// A 32-bit input. Words 0 and 1, 2 and 3 and so on of one source may form a 64-bit value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Input {
    pub source: u64,
    pub word: u64,
    pub role: Role,
}

impl Input {
    #[inline]
    pub fn id(self) -> InputId {
        if self.role == Role::Data { InputId::DATA } else { InputId(combine(self.source, self.word)) }
    }
}

/// The constants of the functions under test.
pub(super) struct Constants(Vec<u64>);

impl Constants {
    pub fn of(programs: &[&Program]) -> Self {
        let mut constants: Vec<u64> = programs.iter().flat_map(|program| &program.constants).copied().collect();
        constants.push(0);
        constants.sort_unstable();
        constants.dedup();
        Self(constants)
    }
}

#[derive(Clone)]
pub(super) struct Inputs<'a> {
    constants: &'a Constants,
    pub seed: u64,
    /// Inputs with a seed of their own, and with a kind unless that seed chooses it.
    redrawn: HashMap<InputId, (u64, Option<Kind>)>,
    pub exec: u64,
}

fn pick<T: Copy>(choices: &[T], random: u64) -> T {
    choices[(((random >> 32) * choices.len() as u64) >> 32) as usize]
}

/// A float of moderate size, on which arithmetic neither overflows nor loses an operand.
pub(super) fn moderate_float(format: Format, random: u64) -> u64 {
    let fraction_bits = format.fraction_bits();
    let spread = if format.bits() > 16 && random >> 56 & 3 == 0 { 32 } else { 4 };
    let exponent = (format.round(1.0) >> fraction_bits) + (random >> 58) % (2 * spread) - spread;
    let fraction = mix(random) & ones(fraction_bits);
    // Whole numbers and halves take special paths.
    let fraction = if random >> 53 & 7 == 0 { fraction & !ones(fraction_bits - 3) } else { fraction };
    let sign = if random >> 50 & 7 < 3 { format.sign() } else { 0 };
    sign | exponent << fraction_bits | fraction
}

impl<'a> Inputs<'a> {
    pub fn new(constants: &'a Constants, seed: u64, exec: u64) -> Self {
        Self { constants, seed, redrawn: HashMap::new(), exec }
    }

    /// Inputs with tiny sizes, on which real code is likely to end soon.
    pub fn tame(constants: &'a Constants, seed: u64, exec: u64) -> Self {
        Self::new(constants, seed | 2, exec)
    }

    /// Draws an input anew, as a value that a branch might look for.
    pub fn steer(&mut self, input: InputId, seed: u64) {
        let kinds = [Kind::Tiny, Kind::Tiny, Kind::Tiny, Kind::Medium, Kind::Medium, Kind::Constant, Kind::Float32];
        let kind = (input != InputId::DATA && seed >> 4 & 7 != 0).then(|| pick(&kinds, mix(seed)));
        self.redrawn.insert(input, (seed, kind));
    }

    /// Draws an input anew, as a value that arithmetic won't lose.
    pub fn vary(&mut self, input: InputId, seed: u64) {
        let kind = pick(&[Some(Kind::Float32), Some(Kind::Float32), Some(Kind::Random), None], mix(seed));
        self.redrawn.insert(input, (seed & !3 | 1, kind.filter(|_| input != InputId::DATA)));
    }

    pub fn value(&self, input: Input) -> u64 {
        let Input { source, word, role } = input;
        let (seed, kind) = self.redrawn.get(&input.id()).copied().unwrap_or((self.seed, None));
        let lane = if let Role::Argument(lane) = role { lane as u64 } else { 0 };
        let pair = combine(seed ^ source, word >> 1 | lane << 58);
        let random = mix(pair ^ word & 1);
        let half = |value: u64| value >> (32 * (word & 1));
        let value = match kind.unwrap_or_else(|| Self::kind(seed, pair, role)) {
            Kind::Tiny => pick(&[0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 7, 8, 16, 40], random),
            Kind::Medium => random >> 8 & ones(4 + random as u32 % 8),
            Kind::Small => (random % 96).wrapping_sub(20),
            Kind::Edge if pair & 3 == 0 => {
                half(u64::from(pick(&EDGES_64, pair)) << 32 | pick(&[0, 0, 1, ones(32)], mix(pair)))
            }
            Kind::Edge => pick(&EDGES_32, random).into(),
            Kind::Constant => {
                let constant = pick(&self.constants.0, pair);
                let wide = constant >> 32 != 0 && constant >> 32 != ones(32);
                let exact = if wide { half(constant) } else { pick(&self.constants.0, random) };
                exact.wrapping_add(pick(&[0, 0, 0, 0, 1, u64::MAX, 1 << 31], random << 32))
            }
            Kind::Random => random,
            Kind::Float32 => moderate_float(Format::F32, random),
            Kind::Float64 => half(moderate_float(Format::F64, mix(!pair))),
            Kind::Halves => [random, mix(random)].iter().fold(0, |word, &random| {
                word << 16
                    | if random & 3 == 0 { pick(&EDGES_16, random).into() } else { moderate_float(Format::F16, random) }
            }),
        };
        value & ones(32)
    }

    /// Some seeds mix all kinds. Others make a run that real code gets through: tiny sizes, and data of one kind.
    fn kind(seed: u64, pair: u64, role: Role) -> Kind {
        let any = KINDS[(pair >> 8 & 7) as usize];
        let theme = pick(&[Kind::Float32, Kind::Float32, Kind::Float64, Kind::Random, any, any], seed);
        let rarely = pair >> 16 & 7 == 0;
        match (seed & 3, role) {
            (0, _) => any,
            (1, Role::Uniform) if rarely => any,
            (_, Role::Uniform) => Kind::Tiny,
            (2, Role::Argument(_)) => Kind::Tiny,
            _ if rarely => any,
            _ => theme,
        }
    }
}
