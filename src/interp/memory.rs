//! Memory: what was stored, over contents that the inputs give.

use hashbrown::HashMap;

use super::hash::combine;
use super::inputs::{Input, Inputs, Role};
use super::lanes::{Partial, ones};
use super::program::{Access, Space};
use super::usage::Usage;

/// Its space, the lane that owns it, and its address.
type Cell = (Space, u8, u64);

/// Cells are words. A word at an unaligned address is a cell of its own, which overlaps no other.
#[derive(Default)]
pub(super) struct Memory {
    cells: HashMap<Cell, Partial>,
    /// A store went to an undefined address, so any cell that can be stored to may have changed.
    poisoned: bool,
}

/// The cell, and the position of the accessed bits in it.
fn locate(access: &Access, lane: usize, address: u64) -> (Cell, u64) {
    let address = address.wrapping_add(access.offset);
    let (owner, address) = match access.space {
        Space::Private => (lane as u8, address & ones(32)),
        Space::Local => (0, address & ones(32)),
        Space::Constant if access.bytes == 4 => (0, address & !3),
        Space::Constant | Space::Global => (0, address),
    };
    let within = if access.bytes < 4 { address & 3 } else { 0 };
    ((access.space, owner, address - within), 8 * within)
}

/// The input that a cell holds until something is stored in it.
fn contents((space, owner, address): Cell, policy: u64, usage: Usage) -> Input {
    let role = if space == Space::Constant { Role::Uniform } else { Role::Data };
    let source = combine(policy, (space as u64) << 16 | u64::from(owner) << 8 | address & 3);
    Input { source, word: address >> 2, role, usage }
}

pub(super) fn input_at(access: &Access, lane: usize, address: u64, usage: Usage) -> Input {
    contents(locate(access, lane, address).0, access.policy, usage)
}

impl Memory {
    pub fn reset(&mut self) {
        self.cells.clear();
        self.poisoned = false;
    }

    fn cell(&self, inputs: &Inputs, cell: Cell, policy: u64, usage: Usage) -> Partial {
        self.cells.get(&cell).copied().unwrap_or_else(|| inputs.value(contents(cell, policy, usage)).into())
    }

    pub fn load(&self, inputs: &Inputs, access: &Access, lane: usize, address: Partial, usage: Usage) -> Partial {
        let (cell, shift) = locate(access, lane, address.bits);
        let (found, field) = (self.cell(inputs, cell, access.policy, usage), ones(8 * access.bytes));
        let unknown = address.undefined != 0 || (self.poisoned && access.space != Space::Constant);
        Partial {
            bits: found.bits >> shift & field,
            undefined: if unknown { field } else { found.undefined >> shift & field },
        }
    }

    pub fn store(&mut self, inputs: &Inputs, access: &Access, lane: usize, address: Partial, data: Partial) {
        let (cell, shift) = locate(access, lane, address.bits);
        let old =
            if access.bytes < 4 { self.cell(inputs, cell, access.policy, Usage::Unknown) } else { Partial::default() };
        let field = ones(8 * access.bytes) << shift & ones(32);
        let join = |old: u64, new: u64| old & !field | new << shift & field;
        self.cells
            .insert(cell, Partial { bits: join(old.bits, data.bits), undefined: join(old.undefined, data.undefined) });
        self.poisoned |= address.undefined != 0;
    }
}
