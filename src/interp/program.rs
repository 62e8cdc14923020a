//! A function decoded for execution: each instruction becomes a few micro-ops.

use std::ops::Range;

use smallvec::SmallVec;

use super::semantics::{Format, Kernel, Type};
use super::usage::Usages;
use crate::mir::{Block, IdVec, Inst, VReg};
use crate::target::{Meaning, Opcode, PhysReg};

/// Part of the register file, which is a row of 32-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// In bits.
    pub start: usize,
    pub bits: u32,
    pub per_lane: bool,
}

impl Place {
    pub fn word(self) -> usize {
        self.start / 32
    }

    /// As much of the part as lies within the place.
    pub fn part(self, offset: u32, bits: u32) -> Self {
        let offset = offset.min(self.bits);
        Self { start: self.start + offset as usize, bits: bits.min(self.bits - offset), ..self }
    }

    pub fn words(self) -> impl Iterator<Item = Self> {
        (0..self.bits).step_by(32).map(move |offset| self.part(offset, 32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// At most 64 bits.
    Register(Place),
    Constant(u64),
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extend {
    Zero,
    Sign,
    /// From a 16-bit float to an f32.
    Float(Format),
}

/// An operand: a field of its storage, extended, then with bits cleared (abs) and flipped (neg).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub storage: Storage,
    pub shift: u32,
    pub bits: u32,
    pub extend: Extend,
    pub clear: u64,
    pub flip: u64,
}

impl Source {
    pub const UNDEFINED: Self = Self::new(Storage::Undefined, 64);

    pub const fn new(storage: Storage, bits: u32) -> Self {
        Self { storage, shift: 0, bits, extend: Extend::Zero, clear: 0, flip: 0 }
    }

    pub fn constant(value: u64) -> Self {
        Self::new(Storage::Constant(value), 64)
    }

    pub fn field(self, shift: u32, bits: u32) -> Self {
        Self { shift, bits, ..self }
    }

    pub fn is_per_lane(&self) -> bool {
        matches!(self.storage, Storage::Register(place) if place.per_lane)
    }
}

impl From<Place> for Source {
    fn from(place: Place) -> Self {
        let place = place.part(0, 64);
        if place.bits == 0 { Self::UNDEFINED } else { Self::new(Storage::Register(place), place.bits) }
    }
}

/// SCC, or a lane mask.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Flag<T> {
    Scalar(T),
    PerLane(T),
}

/// What happens to a float after it is rounded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Finish {
    pub format: Format,
    pub omod: u8,
    pub clamp: bool,
    /// `nsz` lets a zero have either sign. Taking +0, as omod does, keeps the rest of the run defined.
    pub positive_zero: bool,
}

/// An operation with real semantics.
#[derive(Clone, Debug)]
pub(super) struct Compute {
    pub kernel: Kernel,
    pub result_type: Type,
    pub source_type: Type,
    pub saturate: bool,
    /// The truth table of `V_BITOP3`.
    pub table: u8,
    /// What is run in place of the kernel, for an opcode that only a user's table explains.
    pub meaning: Option<Box<Meaning>>,
    pub sources: SmallVec<[Source; 3]>,
    pub flag_in: Option<Flag<Source>>,
    pub result: Option<Place>,
    pub flag_out: Option<Flag<Place>>,
    /// A key for an instruction's own arithmetic. Moves, addresses and control flow have none.
    pub operation: Option<u64>,
}

impl Compute {
    pub fn is_comparison(&self) -> bool {
        self.operation.is_some() && self.result.is_none() && self.sources.len() == 2
    }
}

/// What an unknown function's results look like.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Shape {
    #[default]
    Bits,
    Float(Format),
    /// Like the contents of memory.
    Data,
    /// Like those, and different for each call and each lane.
    Returned,
}

/// An unknown but repeatable function of each lane's operands.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unknown {
    pub key: u64,
    /// Each with a number for its role. Sources of one role may trade places.
    pub sources: Vec<(u64, Source)>,
    /// Those of them that it reads in the other lanes too.
    pub cross_lane_sources: Vec<(u64, Source)>,
    /// The other lanes are those of its quad, whether they are active or not.
    pub reads_quads: bool,
    /// It is undefined in a quad whose lanes have parted. Once `si-wqm` has run, helper lanes may be off all the same.
    pub needs_whole_quads: bool,
    pub flag_in: Option<Flag<Source>>,
    pub source_format: Option<Format>,
    pub shape: Shape,
    /// Each with a number that tells it from the others.
    pub results: SmallVec<[(u64, Place); 2]>,
    pub flag_out: Option<Flag<Place>>,
    /// It stands for an opcode that is not modelled, so a difference that comes from it may not be real.
    pub is_guess: bool,
}

/// One word of what an event shows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventWord {
    pub source: Source,
    /// The operand's position, if it is one.
    pub operand: Option<u16>,
    pub word: u16,
}

impl EventWord {
    /// The `word` of the MODE register, which is no operand.
    pub const MODE: u16 = u16::MAX;
}

/// The memory that others may read and write at a side effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Global and local memory, unless alias analysis knows better.
    Aliased,
    /// Global and local memory.
    Shared,
    /// The stack too.
    All,
}

/// Side effects keep their order only within one of these. LLVM's schedulers move exports, and positions first of all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Queue {
    Main,
    Positions,
    OtherExports,
}

/// A side effect, or a return.
#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub key: u64,
    pub queue: Queue,
    /// Whether nothing happens without an active lane.
    pub needs_lanes: bool,
    /// Whether it matters which lanes are active.
    pub has_lanes: bool,
    /// Whether the opcode is known to have an effect, where its table may only fear one.
    pub is_modelled: bool,
    pub synchronizes: Option<Scope>,
    pub shown: Vec<EventWord>,
}

impl Effect {
    pub fn new(key: u64, shown: Vec<EventWord>) -> Self {
        Self {
            key,
            queue: Queue::Main,
            needs_lanes: false,
            has_lanes: true,
            is_modelled: true,
            synchronizes: None,
            shown,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Space {
    Global,
    /// What scalar loads read. They don't see vector stores.
    Constant,
    Local,
    /// Each lane has its own.
    Private,
    /// The parts of private memory where the compiler saves registers. Nobody else sees them.
    Spill,
}

/// A load or a store of one word or less.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub space: Space,
    pub address: Source,
    pub offset: u64,
    pub bytes: u32,
    /// The cache policy, which decides what a load sees of other waves' stores.
    pub policy: u32,
    /// Nobody else writes there.
    pub is_invariant: bool,
    /// A hash of the IR value that its memory operand names, or 0.
    pub object: u32,
    /// Loads are numbered.
    pub number: usize,
}

/// Gives each lane the value of another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Permute {
    pub to: Place,
    pub from: Source,
    /// The number of the other lane.
    pub lanes: Place,
    /// What a lane gets if that one is inactive; with `None`, it is read all the same.
    pub inactive: Option<Source>,
}

/// `a * b + c` on square blocks of f32 sums, laid out over 64 lanes as the CDNA manuals say. Operands are in words.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    /// The rows, and the columns, of a block.
    pub size: usize,
    pub blocks: usize,
    /// That of `a` and `b`.
    pub format: Format,
    pub a: Vec<Source>,
    pub b: Vec<Source>,
    pub c: Vec<Source>,
    pub result: Place,
}

/// `a * b + c` on 16 by 16 sums of integers. Operands are in words.
#[derive(Clone, Debug)]
pub(crate) struct IntegerMatrix {
    /// How many products each sum has, and how wide their factors are.
    pub depth: usize,
    pub bits: u32,
    pub are_signed: [bool; 2],
    pub saturates: bool,
    /// Neighbouring rows of the result are in one register, and not in one lane.
    pub interleaves_rows: bool,
    pub a: Vec<Source>,
    pub b: Vec<Source>,
    pub c: Vec<Source>,
    pub result: Place,
}

/// The lane movement of a DPP instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shuffle {
    pub control: u32,
    pub row_mask: u32,
    pub bank_mask: u32,
    /// A lane without a source reads 0, where otherwise it would not be written.
    pub zero_fill: bool,
    pub fetches_inactive: bool,
    pub from: Source,
    pub to: Place,
    /// Receives the mask of the lanes that the instruction writes.
    pub enabled: Place,
}

/// A word of an instruction's result, for the observer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResultWord {
    pub place: Place,
    /// The same for this word of all instructions with one operation.
    pub operation: u64,
    /// It is used, and is more than moved.
    pub is_computed: bool,
    /// Real code leaves high words and carries undefined, where it needs only the low word.
    pub is_low_word: bool,
    /// It has clamp or omod, which may have come from an instruction that fewer lanes reach, or none.
    pub is_modified: bool,
}

/// A word of a register operand, for the observer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OperandWord {
    pub place: Place,
    /// The operand's position, and the word's in it.
    pub number: (usize, usize),
    pub is_result: bool,
}

/// Combines the values of the active lanes, from the first to the last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reduction {
    pub to: Place,
    pub from: Source,
    /// Takes the result so far, a lane's value and their width.
    pub step: fn(u64, u64, u32) -> u64,
    pub negates_first: bool,
}

#[derive(Clone, Debug)]
pub(super) enum MicroOp {
    Move(Place, Source),
    /// Like `Move`, in every lane.
    MoveAll(Place, Source),
    /// Hands a word over as it is, with the lanes that were never written.
    Transfer {
        to: Place,
        from: Place,
    },
    Compute(Box<Compute>),
    Finish(Place, Finish),
    Unknown(Box<Unknown>),
    Effect(Box<Effect>),
    Load(Place, Extend, Box<Access>),
    Store(Source, Box<Access>),
    Permute(Box<Permute>),
    Matrix(Box<Matrix>),
    IntegerMatrix(Box<IntegerMatrix>),
    Shuffle(Box<Shuffle>),
    /// Without a lane, the first active one.
    ReadLane {
        to: Place,
        from: Source,
        lane: Option<Box<Source>>,
    },
    /// Reads a word that has one value in all active lanes. The run is void if it has not.
    ReadUniform {
        to: Place,
        from: Place,
    },
    Reduce(Box<Reduction>),
    WriteLane {
        to: Place,
        value: Source,
        lane: Box<Source>,
    },
    /// Follows each write of exec.
    ExecChanged,
    /// Writes a field of the mode register.
    SetMode {
        value: Source,
        offset: u32,
        bits: u32,
    },
    ReadMode(Place),
    ReportResult(ResultWord),
    ReportInstruction,
    ReportOperand(Box<OperandWord>),
    Jump(Block),
    /// A branch whose condition is `undef`.
    MayJump(Block),
    JumpIfZero(Source, Block),
    JumpUnlessZero(Source, Block),
    Return,
    ReturnIfZero(Source),
    Unsupported,
}

#[derive(Clone, Debug, Default)]
pub(super) struct BlockCode {
    pub steps: Vec<(MicroOp, Option<Inst>)>,
    /// Scalar PHI inputs, by successor. They are copied on the edge, since a terminator may define them.
    pub edge_moves: Vec<(Block, Place, Source)>,
}

pub(crate) struct Program {
    pub entry: Option<Block>,
    pub(super) blocks: IdVec<Block, BlockCode>,
    pub step_count: usize,
    pub words: usize,
    pub virtuals: IdVec<VReg, Option<Place>>,
    /// The 32-bit physical registers that the function names.
    pub physicals: Vec<(PhysReg, Place)>,
    /// Those of them that hold an input on entry.
    pub arguments: Vec<(PhysReg, Place)>,
    /// Those that point to the stack, with their values.
    pub pointers: Vec<(Place, u64)>,
    /// The parts of the stack that hold the program's data.
    pub stack_data: Vec<Range<u64>>,
    /// The opcodes that are run by the meaning in their table.
    pub run_by_meaning: Vec<Opcode>,
    /// An instruction whose lanes cannot be worked out at this stage.
    pub awaits_mode: Option<Inst>,
    /// It comes straight from instruction selection.
    pub is_just_selected: bool,
    pub exec: Place,
    /// Every constant that the function holds.
    pub constants: Vec<u64>,
    pub usages: Usages,
}
