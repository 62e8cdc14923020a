//! What two functions have to agree on before they are decoded, so that one may be at a later stage than the other.

use hashbrown::HashSet;

use super::float_mode;
use super::kills::has_kills;
use super::modes::turns_on_helpers;
use super::operand::WideConstants;
use crate::Function;
use crate::interp::frame::Frame;
use crate::target::{Opcode, OpcodeFlags};

/// Whether a run tells its observer the result of each instruction, which takes time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Results {
    /// Registers from this number on are temporaries, whose values count as those of moves do.
    Observed {
        first_temporary: usize,
    },
    Unobserved,
    /// Every instruction is reported, with all that it reads and writes.
    Traced,
}

pub(crate) struct Setting {
    pub(super) results: Results,
    pub(super) wide_constants: WideConstants,
    /// The first function has these though the CPU lacks them, as instruction selection may until a later pass repairs them.
    pub(super) unlegalized: HashSet<Opcode>,
    pub(super) frame: Frame,
    /// Plain stores are events too, for a listing.
    pub(super) lists_stores: bool,
    /// The second function has no virtual registers, so the passes that follow allocation may have run.
    pub(super) is_allocated: bool,
    /// The first function may give up lanes. The second may then end early, and export to no target as it does.
    pub(super) has_kills: bool,
    /// They do only in a pixel shader. A function is taken for one, unless `si-wqm` has given the second no helper lanes.
    pub(super) samples_need_helpers: bool,
    /// The first function may write the MODE register.
    pub(super) writes_mode: bool,
    /// The function that is decoded next comes straight from instruction selection.
    pub is_just_selected: bool,
    /// The first function has fences, and in the second they have become waits and cache controls, or nothing.
    pub ignores_fences: bool,
}

impl Setting {
    pub fn for_listing(function: &Function) -> Self {
        let pair = Self::for_comparison(function, function, Results::Unobserved);
        Self { wide_constants: WideConstants::AsEncoded, lists_stores: true, ..pair }
    }

    pub fn for_comparison(before: &Function, after: &Function, results: Results) -> Self {
        let is_allocated = after.is_allocated();
        let opcodes = before.all_insts().map(|inst| before.opcode(inst));
        Self {
            results,
            wide_constants: WideConstants::meant_by(before),
            unlegalized: opcodes
                .filter(|&opcode| !before.target().flags(opcode).contains(OpcodeFlags::AVAILABLE))
                .collect(),
            frame: Frame::of(&[before, after]),
            lists_stores: false,
            has_kills: has_kills(before),
            samples_need_helpers: !is_allocated || turns_on_helpers(after),
            writes_mode: float_mode::may_be_written(before),
            is_just_selected: false,
            is_allocated,
            ignores_fences: is_allocated && before.has_opcode("ATOMIC_FENCE") && !after.has_opcode("ATOMIC_FENCE"),
        }
    }
}
