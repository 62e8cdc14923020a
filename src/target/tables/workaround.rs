//! What the fold does about a shape of machine IR that a later pass mishandles.

use serde::{Deserialize, Serialize};

use super::{Condition, Opcode};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Workaround {
    pub name: String,
    pub when: Condition,
    pub remedy: Remedy,
    /// The opcodes that start the shape, sorted.
    pub opcodes: Vec<Opcode>,
    /// For `Remedy::Copy`, the opcodes that must not read their results directly, sorted.
    pub readers: Vec<Opcode>,
    /// If only one source of those is concerned, its position in `Role::SOURCES`.
    pub source: Option<u8>,
    pub only: Option<Restriction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Remedy {
    /// A copy goes between a result and its reader, which hides each from the pass.
    Copy,
    /// A copy of exec that may come to share its register with another value becomes a move.
    MoveExec,
    /// A scalar tuple takes a copy of the carry or the index register by way of a move.
    MoveIntoTuple,
    /// A PHI takes a value that feeds one of these, and so is computed with more lanes on, by way of a move.
    MoveIntoPhi,
    /// One of these moves becomes a copy, if its result may come to share its register with another value.
    CopyForMove,
    /// A copy of a scalar to a vector register becomes a move, if a high half of its result is copied on.
    MoveForCopy,
    /// The result of one of these loses its kill flags, if that shifts a value from outside its loop by whole bytes.
    DropKillFlags,
    /// One of these in a loop also reads the low word of exec, so that no pass moves it to where exec differs.
    ReadExec,
    /// A move of a pair that may come to start at an odd register becomes two moves and a tuple.
    SplitMove,
    /// No other opcode is turned into these.
    NeverCreate,
    /// In a function that names the carry register elsewhere, a kill that compares becomes a compare and a plain kill.
    CompareBeforeKill,
    /// A short entry block of a function that widens exec is filled up with the first of these, which has no code.
    PadEntry,
    /// A tuple that takes a half from a wider copy or tuple names the half.
    NameLowHalf,
    /// In a function that stores, nothing is scheduled across the end of a run of these.
    FenceExports,
    /// The mask that one of these gives is not taken to lie within exec.
    KeepAndWithExec,
    /// A debug value whose register goes is not pointed at a part of what one of these or a copy-like opcode gives.
    WholeDebugValues,
    /// A function with one of these, or with an instruction that widens exec, loses its debug values.
    DropDebugValues,
    /// One of these takes its source by way of a move, if that may come to be an accumulator.
    MoveOutOfAccumulator,
}

/// Narrows the reads that `Remedy::Copy` applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Restriction {
    /// The operand names a subregister that does not start at bit 0.
    HighPart,
    /// Exec is one of the sources of the result.
    OfExec,
    /// All users are readers that also read exec, and lanes have left a loop at different times before.
    MaskedAfterDivergentLoop,
    /// One of the first two sources of the reader is no vector register.
    BesideScalar,
    /// The piece is part of a tuple that is also read in other pieces or whole: the reader's result, or else the source.
    OfATupleReadOtherwise,
}

impl Workaround {
    pub fn starts_at(&self, opcode: Opcode) -> bool {
        self.opcodes.binary_search(&opcode).is_ok()
    }

    pub fn has_reader(&self, opcode: Opcode) -> bool {
        self.readers.binary_search(&opcode).is_ok()
    }
}
