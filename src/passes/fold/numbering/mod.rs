//! Value numbering: of two instructions that compute the same, one stays. In the plug-in it does MachineCSE's work.
//!
//! It is one walk in reverse post-order, with one hash table of the instructions passed so far. The sources of an
//! instruction have been numbered before it, so two instructions are *duplicates* if they have one opcode, and operands
//! with the same numbers.
//!
//! | Duplicates | Then | In |
//! |---|---|---|
//! | One dominates the other | The users of the later one read the earlier result | `reuse.rs` |
//! | Every path from their dominator runs one | A new one in the dominator replaces both | `hoist.rs` |
//! | Scalar constants that are far apart | They share a register, as far as registers are spare | `scalar_constants.rs` |
//! | Both only set a flag, and nothing else does between them | The later one goes | `repeated_flag.rs` |
//! | Moves, copies or tuples that stay | They get one number, so that their users may be duplicates | `numbers.rs` |
//!
//! The walk runs when the schedule is empty, since a value with two users no longer fuses with either.

mod computation;
mod hoist;
mod numbers;
mod paths;
mod repeated_flag;
mod reuse;
mod scalar_constants;

use hashbrown::HashTable;

use super::values::Values;
use crate::edit::Editor;
use crate::mir::{Function, Inst, VReg};
use crate::target::Banks;
use computation::Computation;
use numbers::Numbers;
use paths::Paths;

/// How many earlier instructions with its hash an instruction is compared with. This keeps the walk linear.
const MAX_COMPARED: usize = 8;

/// The state of one walk.
pub(super) struct Numbering {
    /// For each hash, the latest of `entries` that has it.
    latest: HashTable<(u64, u32)>,
    entries: Vec<Entry>,
    numbers: Numbers,
    scalar_constants: Vec<VReg>,
    paths: Paths,
}

/// The instruction may have changed or gone since it was entered.
struct Entry {
    inst: Inst,
    /// The previous one with the same hash.
    earlier: Option<u32>,
}

enum Outcome {
    Stays,
    Reused,
    /// The new instruction may have a duplicate in its turn.
    Hoisted(Inst),
}

impl Numbering {
    pub fn new(function: &Function, inst_count: usize) -> Self {
        Self {
            latest: HashTable::with_capacity(inst_count),
            entries: Vec::with_capacity(inst_count),
            numbers: Numbers::new(function),
            scalar_constants: Vec::new(),
            paths: Paths::default(),
        }
    }

    /// Takes the next instruction of the walk. Returns whether the function has changed.
    pub fn number(&mut self, editor: &mut Editor, values: &Values, mut inst: Inst) -> bool {
        if repeated_flag::remove(editor, values, inst).is_some() {
            return true;
        }
        let Some(result) = computation::numbered_result(editor.function(), inst) else { return false };
        if self.numbers.note_copy(editor, values, inst) {
            return false;
        }
        let is_scalar_constant = editor.function().regs[result].banks() == Banks::SCALAR
            && values.map.get(result).is_some_and(|entry| entry.facts.known.as_constant().is_some());
        let hash = self.numbers.hash(editor.function(), inst);
        let earlier = self.latest.find(hash, |entry| entry.0 == hash).map(|entry| entry.1);
        let edit_count = editor.edit_count();
        while let Some(latest) = earlier {
            match self.replace(editor, values, inst, latest, is_scalar_constant) {
                Outcome::Stays => break,
                Outcome::Hoisted(new) => inst = new,
                Outcome::Reused => return true,
            }
        }
        self.latest.entry(hash, |entry| entry.0 == hash, |entry| entry.0).insert((hash, self.entries.len() as u32));
        self.entries.push(Entry { inst, earlier });
        if is_scalar_constant {
            self.scalar_constants.push(result);
        }
        editor.edit_count() != edit_count
    }

    /// Ends the walk. Returns whether that has changed the function.
    pub fn finish(self, editor: &mut Editor, values: &Values) -> bool {
        scalar_constants::share(editor, values, &self.scalar_constants)
    }

    /// Compares the instruction with the entries that have its hash.
    fn replace(
        &mut self,
        editor: &mut Editor,
        values: &Values,
        inst: Inst,
        latest: u32,
        is_scalar_constant: bool,
    ) -> Outcome {
        let Some(later) = Computation::of(editor, values, inst) else { return Outcome::Stays };
        let is_cheap = later.is_cheap(editor.function());
        let chain = std::iter::successors(Some(latest), |&index| self.entries[index as usize].earlier);
        let mut nearest = None;
        for index in chain.take(MAX_COMPARED) {
            let other = self.entries[index as usize].inst;
            let Some(block) = editor.function().block_of(other) else { continue };
            let may_reuse = editor.cfg().dominates(block, later.site.block)
                && (!is_cheap || (!is_scalar_constant && reuse::is_near(editor, block, later)));
            if (!may_reuse && nearest.is_some()) || !self.numbers.are_equal(editor.function(), other, inst) {
                continue;
            }
            let Some(earlier) = Computation::of(editor, values, other) else { continue };
            if may_reuse && reuse::reuse(editor, values, earlier, later).is_some() {
                return Outcome::Reused;
            }
            nearest.get_or_insert(earlier);
            if is_cheap && is_scalar_constant {
                break;
            }
        }
        let Some(nearest) = nearest else { return Outcome::Stays };
        if is_cheap {
            self.numbers.note_duplicates(editor, values, nearest, later);
            return Outcome::Stays;
        }
        let old_results = reuse::results(editor.function(), nearest.inst);
        let Some(new) = hoist::hoist(editor, values, &mut self.paths, nearest, later) else { return Outcome::Stays };
        // The users of the earlier duplicate are in the table under its numbers.
        for (old, new) in old_results.into_iter().zip(reuse::results(editor.function(), new)) {
            self.numbers.unite(editor.function(), old, new);
        }
        Outcome::Hoisted(new)
    }
}
