//! Turns what has happened into work. This file is the whole argument for the fixed point.
//!
//! Every instruction is visited once, definitions first. After that, an instruction is queued again whenever something
//! changes that a rewrite of it may depend on. A rewrite may depend on these things, and on no others:
//!
//! | It depends on | A change is reported as | Then |
//! |---|---|---|
//! | The instruction itself | `Event::Changed`, `Event::Inserted` | It is visited |
//! | What its operands hold, and their classes | `News::Register`, `Event::Narrowed` | The users are visited |
//! | What SCC, VCC and M0 hold before it, and which edges lead to a PHI | `News::Inst` | It is visited |
//! | Which flags are live after it | `Event::FreedFlag` | It is visited |
//! | The definitions above it, as many as its row `looks_through` | All of the above, for those | It is combined |
//! | Whether it is the only user of an operand, or one of those definitions is | `Event::LostUse` | As for a new fact |
//! | Whether its results are read, and by whom if its row `looks_at_users` | `Event::LostUse` | It is visited |
//! | Whether all other users of a register can fold that | `Prices::pop_affordable` | They all choose again |
//!
//! A new use or a newly live flag never makes a rewrite possible, so those need no event. When the worklist is empty,
//! each rewrite has therefore been tried since the last change to what it depends on, and none applies: a second run
//! would change nothing. The worklist does get empty, because facts only grow, and because each rewrite lowers a cost or
//! drops a use of a copy. Rules that only break even have a budget.
//!
//! Take a block in which the first visit of `%3` finds nothing to do, because the product has another user:
//!
//! ```text
//! %2 = V_MUL_U32_U24 %a, %b
//! %3 = V_ADD_U32 %2, %c
//! %4 = V_AND_B32 %2, 0
//! ```
//!
//! The visit of `%4` makes it a move of 0, and the editor reports `Changed(%4)` and `LostUse(%2)`. The first has `%4`
//! visited at once, which tells the map of the 0. The second leaves `%2` with one user, so `%3` is visited again, and
//! becomes a `V_MAD_U32_U24`. Neither rewrite knows of the other.

use smallvec::SmallVec;

use super::encode::Prices;
use super::peephole::{FEW_USES, MAX_LOOK_THROUGH, Rows};
use super::values::{News, Values};
use super::worklist::{Stage, Worklist};
use crate::edit::{Editor, Event};
use crate::mir::{Function, Inst, Operand, VReg};

/// To visit an instruction with more operands after each change of one would take quadratic time.
const FEW_OPERANDS: usize = 32;

type Registers = SmallVec<[VReg; 4]>;

pub(super) struct Schedule {
    worklist: Worklist,
    /// Only kept for its memory.
    events: Vec<Event>,
}

impl Schedule {
    /// Each of `insts` comes after the definitions that it reads, but for PHIs.
    pub fn new(function: &Function, insts: Vec<Inst>) -> Self {
        Self { worklist: Worklist::new(function.inst_capacity(), insts), events: Vec::new() }
    }

    pub fn next(&mut self) -> Option<(Stage, Inst)> {
        self.worklist.pop()
    }

    pub fn push(&mut self, stage: Stage, inst: Inst) {
        self.worklist.push(stage, inst);
    }

    /// Queues the later stages of an instruction that its visit has left as it is.
    pub fn after_visit(&mut self, function: &Function, inst: Inst, has_candidates: bool) {
        if has_candidates || !Rows::of(function.desc(inst)).in_stage(Stage::Price).is_empty() {
            self.worklist.push(Stage::Price, inst);
        }
        self.after_combine(function, inst);
    }

    /// Its operands are as they were, so its prices stand.
    pub fn after_combine(&mut self, function: &Function, inst: Inst) {
        if !Rows::of(function.desc(inst)).in_stage(Stage::Copies).is_empty() {
            self.worklist.push(Stage::Copies, inst);
        }
    }

    pub fn note_affordable(&mut self, editor: &mut Editor, prices: &mut Prices) {
        while let Some(vreg) = prices.pop_affordable() {
            editor.visit_users(vreg, |_, user| self.worklist.push(Stage::Choose, user));
        }
    }

    pub fn note_events(&mut self, editor: &mut Editor, values: &mut Values) {
        editor.take_events(&mut self.events);
        if !self.events.is_empty() {
            let mut events = std::mem::take(&mut self.events);
            self.note_edits(editor, &events);
            events.clear();
            self.events = events;
        }
        for news in values.take_news() {
            match news {
                News::Register(vreg) => self.note_new_fact(editor, vreg),
                News::Inst(inst) => self.worklist.push(Stage::Visit, inst),
            }
        }
    }

    fn note_edits(&mut self, editor: &mut Editor, events: &[Event]) {
        // What has been edited comes next, in the order of the edits, so that the map is soon up to date.
        for &event in events.iter().rev() {
            if let Event::Changed(inst) | Event::Inserted(inst) = event {
                self.worklist.add(inst);
                if !self.worklist.is_unvisited(inst) {
                    self.worklist.push_front(inst);
                }
            }
        }
        for &event in events {
            match event {
                Event::Changed(inst) | Event::Inserted(inst) => {
                    let mut results = Registers::new();
                    add_results(editor.function(), inst, &mut results);
                    self.combine_readers(editor, &results, 1);
                }
                Event::Removed(inst) | Event::FreedFlag(inst) => self.worklist.push(Stage::Visit, inst),
                Event::LostUse(vreg) => self.note_lost_use(editor, vreg),
                Event::Narrowed(vreg) => {
                    if let Some(def) = editor.uses().def(vreg) {
                        self.worklist.push(Stage::Visit, def);
                    }
                    self.note_new_fact(editor, vreg);
                }
            }
        }
    }

    fn note_lost_use(&mut self, editor: &mut Editor, vreg: VReg) {
        let Some(def) = editor.uses().def(vreg) else { return };
        let count = editor.uses().count(vreg);
        if count == 0 || (count <= FEW_USES && Rows::of(editor.function().desc(def)).look_at_users()) {
            self.worklist.push(Stage::Visit, def);
        }
        if count == 1 {
            self.note_new_fact(editor, vreg);
        }
        // Two uses may be those of one instruction, as in `max(x, x)`.
        if count == 2 && may_be_looked_through(editor.function(), def) {
            self.combine_readers(editor, &[vreg], 1);
        }
        if count >= 2 {
            self.worklist.push(Stage::Price, def);
        }
    }

    fn note_new_fact(&mut self, editor: &mut Editor, vreg: VReg) {
        let mut results = Registers::new();
        editor.visit_users(vreg, |function, user| {
            // Its first visit is still to come, and so are those of its own users.
            if self.worklist.is_unvisited(user) {
                return;
            }
            if function.operands(user).len() > FEW_OPERANDS {
                self.worklist.defer(user);
            } else {
                self.worklist.push(Stage::Visit, user);
            }
            add_results(function, user, &mut results);
        });
        self.combine_readers(editor, &results, 1);
    }

    /// Queues whatever may see the definitions of the registers. For their users, those are `depth` definitions away.
    fn combine_readers(&mut self, editor: &mut Editor, registers: &[VReg], depth: u8) {
        let mut further = Registers::new();
        for &vreg in registers {
            editor.visit_users(vreg, |function, user| {
                if self.worklist.is_unvisited(user) {
                    return;
                }
                if Rows::of(function.desc(user)).look_through(depth) {
                    self.worklist.push(Stage::Combine, user);
                }
                if depth < MAX_LOOK_THROUGH {
                    add_results(function, user, &mut further);
                }
            });
        }
        if !further.is_empty() {
            self.combine_readers(editor, &further, depth + 1);
        }
    }
}

/// No rewrite looks at a copy or a move. It asks the map, which sees through those and reports its own news.
fn may_be_looked_through(function: &Function, inst: Inst) -> bool {
    let desc = function.desc(inst);
    !desc.opcode.is_copy_like() && !desc.is_move
}

/// Adds the results of an instruction that may be looked through.
fn add_results(function: &Function, inst: Inst, registers: &mut Registers) {
    if may_be_looked_through(function, inst) {
        let (_, desc, operands) = function.contents(inst);
        registers.extend(operands.iter().take(desc.def_count()).filter_map(Operand::vreg));
    }
}
