//! The shapes that functions are made of, as templates of LLVM IR.
//!
//! A template is a few instructions with `; ` between them, of which the last gives the result. It has to be well
//! defined for all operands. Names that start with `%.` are its temporaries. The generator fills these holes:
//!
//! | Hole | Becomes |
//! |---|---|
//! | `{i32}` | A value of this type: an earlier one, an input, or the result of another shape |
//! | `{i32?}` | The same, or a constant, which may be hidden from instruction selection |
//! | `{new i32}` | The result of another shape, which has no other use yet |
//! | `{const i32}` | A constant |
//! | `{hidden 255}` | An `i32` that only a machine pass knows to be this number. It may be a choice or a range |
//! | `{=0}` | The template's first operand again. Each of the holes above is an operand, except for `const` |
//! | `{add,sub}`, `{1..31}` | One of these words, or a number of this range with both its ends |
//! | `$T`, `$t` | The result's type as IR spells it, and as holes do |
//! | `$E`, `$e` | The same for its element |
//! | `$top`, `$(2.0)` | The number of an element's highest bit, and the given element, as constants of the result's type |
//! | `$M`, `$m` | The type of a lane mask |
//! | `$tile`, `$words` | The function's array in local memory, and how many words of local memory it may use |

mod boolean;
mod float;
mod integer;
mod kernels;
mod lanes;
pub(super) mod loops;
mod memory;

use super::types::Type;
pub(super) use boolean::{DECIDED_COMPARES, LATCHES, USES_OF_A_CONDITION};

pub(super) struct Shape {
    /// How often it is chosen, against the other shapes for the same type.
    pub weight: u32,
    /// Those that the result may have. Without any, the shape is there for its side effect.
    pub types: &'static [Type],
    /// Words that all have to hold, or with a `!` must not. Each is a feature of the CPU, or one of these:
    ///
    /// - `kernel`, `pixel` and `graphics`, for the kind of function, and `helpers` for one that may have helper lanes.
    /// - `divergent`, for a shape that gives each lane its own value whatever its operands are.
    /// - `converged`, for a shape that needs all the lanes that the function started with.
    /// - `quads`, for one whose result is undefined once a lane of the quad has left a loop, as a sample's is.
    pub needs: &'static str,
    pub template: &'static str,
}

impl Shape {
    /// LLVM is free to run it with helper lanes or without, and what it does would show which.
    pub fn shows_helper_lanes(&self) -> bool {
        let reads_other_lanes = ["ballot", "readfirstlane", "dpp", "amdgcn.ds.", "permlane", "wwm", "wmma"];
        let has_effects = ["volatile", "atomicrmw", "callee", "sideeffect"];
        reads_other_lanes.iter().chain(&has_effects).any(|word| self.template.contains(word))
    }
}

const fn shape(weight: u32, types: &'static [Type], needs: &'static str, template: &'static str) -> Shape {
    Shape { weight, types, needs, template }
}

pub(super) fn all() -> impl Iterator<Item = &'static Shape> {
    [
        boolean::SHAPES,
        DECIDED_COMPARES,
        integer::SHAPES,
        float::SHAPES,
        lanes::SHAPES,
        memory::SHAPES,
        kernels::SHAPES,
        loops::SHAPES,
    ]
    .into_iter()
    .flatten()
}
