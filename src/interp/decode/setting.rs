//! What two functions have to agree on before they are decoded, so that one may be at a later stage than the other.

use super::operand::WideConstants;
use crate::Function;
use crate::interp::frame::Frame;

/// Whether a run tells its observer the result of each instruction, which takes time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Results {
    /// Registers from this number on are temporaries, whose values count as those of moves do.
    Observed {
        first_temporary: usize,
    },
    Unobserved,
}

pub(crate) struct Setting {
    pub(super) results: Results,
    pub(super) wide_constants: WideConstants,
    pub(super) frame: Frame,
    /// Plain stores are events too, for a listing.
    pub(super) lists_stores: bool,
    /// Neither function has virtual registers.
    pub(super) are_allocated: bool,
    /// The first function has fences, and in the second they have become waits and cache controls, or nothing.
    pub ignores_fences: bool,
}

impl Setting {
    pub fn for_listing(function: &Function) -> Self {
        let pair = Self::for_comparison(function, function, Results::Unobserved);
        Self { wide_constants: WideConstants::AsEncoded, lists_stores: true, ..pair }
    }

    pub fn for_comparison(before: &Function, after: &Function, results: Results) -> Self {
        let are_allocated = before.is_allocated() && after.is_allocated();
        Self {
            results,
            wide_constants: WideConstants::meant_by(before),
            frame: Frame::of(&[before, after]),
            lists_stores: false,
            are_allocated,
            ignores_fences: are_allocated && before.has_opcode("ATOMIC_FENCE") && !after.has_opcode("ATOMIC_FENCE"),
        }
    }
}
