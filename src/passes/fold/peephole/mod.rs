//! The table of rewrites. Each looks at one instruction and a few around it.
//!
//! To add one, write its file after the pattern of `lane_read.rs` or `small_integer.rs`, and list it here. The driver tries it on the opcodes
//! that it `applies_to`, and the schedule tries it again whenever something that it looks at has changed.

mod absorbed_denormal;
mod address_offset;
mod branch;
mod carry;
mod cheaper_constant;
mod constant_phi;
mod copies;
mod half_field;
mod half_tuple;
mod high_half;
mod lane_read;
mod loop_mask;
mod mask_logic;
mod mixed_precision;
mod multiply_add;
mod narrow;
mod negate;
mod output_modifiers;
mod pack;
mod phi_pair;
mod repeated_index;
mod scratch;
mod shared_difference;
mod shuffle;
mod small_integer;
mod split_logic;
mod uniform;
mod untied_dot;
mod wide_product;
mod wide_sum;

use super::algebra;
use super::context::Context;
use super::outcome::Attempt;
use super::worklist::Stage;
use crate::edit::Rule;
use crate::mir::Inst;
use crate::target::Desc;

/// Within a stage, the first that applies is made.
const TABLE: &[Rewrite] = &[
    branch::REWRITE,
    ALGEBRA,
    narrow::REWRITE,
    half_field::REWRITE,
    high_half::REWRITE,
    mask_logic::REWRITE,
    shared_difference::COMPARE,
    shared_difference::AND,
    split_logic::REWRITE,
    carry::REWRITE,
    wide_sum::REWRITE,
    wide_product::REWRITE,
    untied_dot::REWRITE,
    lane_read::REWRITE,
    uniform::OPERATION,
    shuffle::REWRITE,
    address_offset::REWRITE,
    small_integer::REWRITE,
    pack::REWRITE,
    output_modifiers::REWRITE,
    repeated_index::REWRITE,
    negate::REWRITE,
    scratch::REWRITE,
    half_tuple::REWRITE,
    copies::REWRITE,
    constant_phi::REWRITE,
    cheaper_constant::REWRITE,
    phi_pair::REWRITE,
    uniform::SELECT,
    mixed_precision::REWRITE,
    absorbed_denormal::REWRITE,
    loop_mask::REWRITE,
];

const ALGEBRA: Rewrite = Rewrite {
    rules: algebra::RULES,
    stage: Stage::Combine,
    applies_to: |desc| desc.has_formula && !desc.is_branch(),
    looks_through: algebra::LOOK_THROUGH,
    looks_at_users: false,
    run: algebra::simplify,
};

/// The most that `looks_through` may be.
pub(super) const MAX_LOOK_THROUGH: u8 = 2;
/// A rewrite that `looks_at_users` leaves a result alone that has more uses than this.
pub(super) const FEW_USES: u32 = 8;

pub(super) struct Rewrite {
    /// The names under which it commits. The manual needs a row for each.
    rules: &'static [Rule],
    /// `Combine`, `Price` or `Copies`.
    stage: Stage,
    /// It is asked once for each opcode.
    applies_to: fn(Desc) -> bool,
    /// How many definitions deep it reads instructions, or counts their uses. What the map says of its own operands
    /// does not count, nor do the copies that the map sees through. In the stage `Price` it has to be 0.
    looks_through: u8,
    /// Whether it depends on how the instruction's result is read.
    looks_at_users: bool,
    /// It makes one rewrite at most, which has to lower a cost so that the fold ends.
    pub run: fn(&mut Context) -> Attempt,
}

/// What rewrites remember from one instruction to the next.
#[derive(Default)]
pub(super) struct Memo {
    products: wide_product::Products,
    last_phi_move: Option<Inst>,
}

pub(crate) fn rules_of_table() -> impl Iterator<Item = Rule> {
    TABLE.iter().flat_map(|rewrite| rewrite.rules).copied()
}

/// A set of the table's rows, with one bit for each. As an iterator, it gives them in order.
#[derive(Clone, Copy)]
pub(super) struct Rows(u64);

const _: () = assert!(TABLE.len() <= u64::BITS as usize);

/// The rows for which a condition holds, worked out by the compiler.
macro_rules! rows_where {
    (|$row:ident| $condition:expr) => {
        const {
            let mut bits = 0;
            let mut index = 0;
            while index < TABLE.len() {
                let $row = &TABLE[index];
                bits |= ($condition as u64) << index;
                index += 1;
            }
            bits
        }
    };
}

impl Rows {
    /// Those that apply to an opcode.
    pub fn of(desc: Desc) -> Self {
        let applying = || (0..TABLE.len()).filter(|&index| (TABLE[index].applies_to)(desc));
        Self(*desc.rewrites.get_or_init(|| applying().map(|index| 1 << index).sum()))
    }

    pub fn in_stage(self, stage: Stage) -> Self {
        let rows = match stage {
            Stage::Combine => rows_where!(|row| matches!(row.stage, Stage::Combine)),
            Stage::Price => rows_where!(|row| matches!(row.stage, Stage::Price)),
            Stage::Copies => rows_where!(|row| matches!(row.stage, Stage::Copies)),
            Stage::Visit | Stage::Choose => 0,
        };
        Self(self.0 & rows)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn look_through(mut self, depth: u8) -> bool {
        self.any(|row| row.looks_through >= depth)
    }

    pub fn look_at_users(self) -> bool {
        self.0 & rows_where!(|row| row.looks_at_users) != 0
    }
}

impl Iterator for Rows {
    type Item = &'static Rewrite;

    fn next(&mut self) -> Option<Self::Item> {
        let row = TABLE.get(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(row)
    }
}

#[test]
fn no_rewrite_looks_further_than_the_schedule_follows() {
    for row in TABLE {
        let most = match row.stage {
            Stage::Combine | Stage::Copies => MAX_LOOK_THROUGH,
            Stage::Price => 0,
            Stage::Visit | Stage::Choose => panic!("the driver tries no rows in {:?}", row.stage),
        };
        assert!(row.looks_through <= most, "{:?}", row.rules);
    }
}
