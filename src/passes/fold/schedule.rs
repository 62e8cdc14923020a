//! Turns what has happened into work. This file is the argument for the fixed point.
//!
//! Every instruction is visited once, definitions first. After that, an instruction is queued again whenever something
//! changes that a rewrite of it may depend on. A rewrite may depend on these things, and on no others:
//!
//! | It depends on | A change is reported as | Then |
//! |---|---|---|
//! | The instruction itself | `Event::Changed`, `Event::Inserted` | It is visited |
//! | What its operands hold, and their classes | `News::Register`, `Event::Narrowed` | The users are visited |
//! | Whether it is the only user of an operand | `Event::LostUse`, for a constant `Event::BecameShared` | The same |
//! | Which flags are live after it | `Event::FreedFlag` | It is visited |
//! | Whether its results are read, and by whom if its row `looks_at_users` | `Event::LostUse` | It is visited |
//! | All of the above for the definitions that its row `looks_through` | The same, for those | It is combined |
//! | What SCC, VCC and M0 hold before it, and which edges lead to a PHI | `News::Inst` | It is visited |
//! | Whether all other users of a register can fold that | `Prices::pop_affordable` | They all choose again |
//! | Its exec and its live flags, once the graph has changed; for a PHI, the graph | `Analyses::is_new_to` | It is visited |
//!
//! Any other new use, and a newly live flag, only ever forbid a rewrite, and so need no event. A rewrite of two equals,
//! such as `wide-product`, is found from whichever has its turn later.
//!
//! So when the worklist is empty, each rewrite has been tried since the last change to what it depends on, and none
//! applies. The driver then tries those that look at the whole function, and ends only when they find nothing either.
//! A second run builds no fact that the first has not had, and so changes nothing. The fuzzer tests that.
//!
//! The worklist does get empty, because facts only grow, and because each rewrite lowers a cost or drops a use of a copy.
//! Rules that only break even have a budget. The rounds end too, since each removes an edge or a jump, lowers the cost
//! of copies between banks, or mends a shape for good.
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
use super::values::{Map, News, Values};
use super::worklist::{Stage, Worklist};
use crate::edit::{Editor, Event};
use crate::mir::{Function, Inst, Operand, VReg};
use crate::target::{Opcode, SubReg};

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

    pub fn note_events(&mut self, editor: &mut Editor, values: &mut Values, prices: &mut Prices) {
        if editor.has_events() {
            let mut events = std::mem::take(&mut self.events);
            editor.take_events(&mut events);
            self.note_edits(editor, &values.map, prices, &events);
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

    fn note_edits(&mut self, editor: &mut Editor, map: &Map, prices: &mut Prices, events: &[Event]) {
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
                Event::Changed(inst) | Event::Inserted(inst) => self.combine_readers_of(editor, inst),
                Event::Removed(inst) => prices.withdraw(inst),
                Event::FreedFlag(inst) => self.visit_with_readers(editor, inst),
                Event::LostUse(vreg) => self.note_lost_use(editor, vreg),
                Event::BecameShared(vreg) => {
                    // Its move then stays anyway, which makes it a cheaper source, and a dearer one to tie.
                    if map.get(vreg).is_some_and(|entry| entry.facts.known.as_constant().is_some()) {
                        self.combine_readers(editor, &[vreg], 0);
                    }
                    if map.may_fold(&Operand::read(vreg, SubReg::WHOLE)) {
                        editor.visit_users(vreg, |function, user| {
                            if function.desc(user).has_tie {
                                self.worklist.push(Stage::Price, user);
                            }
                        });
                    }
                }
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
        if count == 0 {
            // If the definition stays for another result, it is simpler now.
            self.visit_with_readers(editor, def);
            return;
        }
        if count <= FEW_USES && Rows::of(editor.function().desc(def)).look_at_users() {
            self.worklist.push(Stage::Visit, def);
        }
        if count == 1 {
            // The last user may take the definition's place, or fold it at a higher price.
            self.note_new_fact(editor, vreg);
            return;
        }
        // Two uses may be those of one instruction, as in `max(x, x)`, which is then the only user too.
        if count == 2 && may_be_looked_through(editor.function(), def) {
            self.combine_readers(editor, &[vreg], 1);
        }
        // The use that has gone may have been the one that could not fold the register.
        self.worklist.push(Stage::Price, def);
    }

    pub fn visit_with_readers(&mut self, editor: &mut Editor, inst: Inst) {
        self.worklist.push(Stage::Visit, inst);
        self.combine_readers_of(editor, inst);
    }

    fn combine_readers_of(&mut self, editor: &mut Editor, inst: Inst) {
        let mut results = Registers::new();
        add_results(editor.function(), inst, &mut results);
        self.combine_readers(editor, &results, 1);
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
        let mut tuples = Registers::new();
        let mut queue = |function: &Function, user: Inst| {
            if self.worklist.is_unvisited(user) {
                return false;
            }
            if Rows::of(function.desc(user)).look_through(depth) {
                self.worklist.push(Stage::Combine, user);
            }
            if depth < MAX_LOOK_THROUGH {
                add_results(function, user, &mut further);
            }
            true
        };
        for &vreg in registers {
            editor.visit_users(vreg, |function, user| {
                // Who reads a pair sees the definitions of its halves.
                if queue(function, user) && function.opcode(user) == Opcode::REG_SEQUENCE {
                    tuples.extend(function.operands(user)[0].vreg().filter(|&pair| function.regs[pair].bits() <= 64));
                }
            });
        }
        for vreg in tuples {
            editor.visit_users(vreg, |function, user| _ = queue(function, user));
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
