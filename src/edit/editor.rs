//! Edits a function. It keeps users, the liveness of flags, kill flags and debug values right, and puts whatever an
//! edit may concern on the worklist.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::trace::Side;
use super::{Draft, Log, Rule, Stage, Worklist, debug_values};
use crate::analysis::{Access, Cfg, FlagLiveness, Flags};
use crate::legality::Encoding;
use crate::mir::{Block, Function, Id, IdVec, Inst, InstFlags, Operand, Place, Reg, RegFlags, Uses, VReg};
use crate::target::{ClassId, PhysReg, SubReg};

/// How many definitions deep a rewrite may look from an instruction. An edit queues users to that distance.
pub(crate) const LOOK_THROUGH: u8 = 2;
/// A register with up to so many uses has them looked at, to see which of its halves they read.
pub(crate) const FEW_USES: u32 = 8;
const FEW_OPERANDS: usize = 32;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    struct Marks: u8 {
        /// It is read somewhere new, so its kill flags may be wrong.
        const EXTENDED = 1;
        /// An edit took one of its uses.
        const ABANDONED = 2;
    }
}

/// Start each rewrite with `begin` or `commit`, and call `finish` after the last.
pub(crate) struct Editor<'a> {
    pub function: &'a mut Function,
    pub cfg: &'a Cfg,
    pub uses: Uses,
    pub flags: FlagLiveness,
    pub worklist: Worklist,
    pub log: &'a mut Log,
    /// How many edits there have been.
    pub edits: usize,
    marks: IdVec<VReg, Marks>,
    /// Instructions whose condition or carry lost its last reader.
    abandoned_writers: HashSet<Inst>,
    /// A physical register whose kill flags may be wrong.
    extended_physical: Option<PhysReg>,
    /// For each instruction that was inserted, one from before that it stands beside.
    neighbours: Vec<Inst>,
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function, cfg: &'a Cfg, log: &'a mut Log) -> Self {
        let (uses, flags) = (Uses::new(function), FlagLiveness::new(function, cfg));
        Self::with_analyses(function, cfg, uses, flags, log)
    }

    pub fn with_analyses(
        function: &'a mut Function,
        cfg: &'a Cfg,
        uses: Uses,
        flags: FlagLiveness,
        log: &'a mut Log,
    ) -> Self {
        Self {
            worklist: Worklist::new(function.inst_capacity()),
            marks: IdVec::filled(function.regs.len(), Marks::empty()),
            function,
            cfg,
            uses,
            flags,
            log,
            edits: 0,
            abandoned_writers: HashSet::new(),
            extended_physical: None,
            neighbours: Vec::new(),
        }
    }

    pub fn new_vreg(&mut self, class: ClassId) -> VReg {
        self.marks.push(Marks::empty());
        self.uses.new_vreg(self.function, class)
    }

    /// Takes back the newest registers, which no instruction names, until so many are left.
    pub fn truncate_vregs(&mut self, count: usize) {
        while self.function.regs.len() > count {
            self.marks.pop();
            self.uses.pop_vreg(self.function);
        }
    }

    /// Says that the register's live range may have grown.
    pub fn extend(&mut self, vreg: VReg) {
        self.marks[vreg] |= Marks::EXTENDED;
    }

    pub fn extend_physical(&mut self, reg: PhysReg) {
        self.extended_physical = Some(reg);
    }

    /// Whether an edit took a use of one of its results.
    pub fn is_abandoned(&self, inst: Inst) -> bool {
        let mut results = self.function.counted_operands(inst).iter().filter_map(Operand::defined_vreg);
        results.any(|vreg| self.marks[vreg].contains(Marks::ABANDONED)) || self.abandoned_writers.contains(&inst)
    }

    /// The instruction itself, or for a new one the old one that it was inserted for.
    pub fn original(&self, inst: Inst) -> Inst {
        let first_new = self.function.inst_capacity() - self.neighbours.len();
        inst.index().checked_sub(first_new).map_or(inst, |index| self.neighbours[index])
    }

    /// Starts a rewrite by these rules. `None` if the user has disabled one, or allows no more rewrites.
    #[must_use]
    pub fn begin(&mut self, rules: &[Rule]) -> Option<()> {
        self.log.allows(rules).then(|| self.log.begin(self.function.target(), rules))
    }

    /// A whole rewrite that gives one instruction the contents of a draft that was judged legal.
    #[must_use]
    pub fn commit(&mut self, inst: Inst, draft: &Draft, encoding: &Encoding, rules: &[Rule]) -> Option<()> {
        self.begin(rules).map(|()| self.rewrite(inst, draft, encoding))
    }

    /// Gives an instruction other operands, or the opcode of a twin.
    pub fn rewrite(&mut self, inst: Inst, draft: &Draft, encoding: &Encoding) {
        self.recompute(inst, draft, encoding, InstFlags::all());
    }

    /// Makes an instruction compute its results in another way, after which only the `kept` flags apply.
    pub fn recompute(&mut self, inst: Inst, draft: &Draft, encoding: &Encoding, kept: InstFlags) {
        self.log.note(self.function, inst, Side::Before);
        self.narrow(encoding);
        let (old_access, mut lost) = (Access::of(self.function, inst), SmallVec::<[VReg; 4]>::new());
        let stays = |operand: &Operand, position: usize, others: &[Operand]| {
            others.get(position).is_some_and(|other| other.used_vreg().is_some() && other.same_value(operand))
        };
        let has_same_formula =
            kept.is_all() && self.worklist.is_unmatched(inst) && keeps_formula(self.function, inst, draft);
        let old = self.function.counted_operands(inst);
        for (position, operand) in old.iter().enumerate() {
            match operand.as_virtual() {
                Some((vreg, reg)) if reg.is_def() => self.uses.forget_def(vreg, inst),
                Some((vreg, _)) if !stays(operand, position, &draft.operands) => {
                    self.uses.forget_use(vreg);
                    lost.push(vreg);
                }
                _ => {}
            }
        }
        for (position, operand) in draft.operands.iter().enumerate() {
            match operand.as_virtual() {
                Some((vreg, reg)) if reg.is_def() => _ = self.uses.note_def(vreg, inst),
                Some((vreg, _)) if !stays(operand, position, old) => {
                    self.uses.note_use(vreg, inst, position);
                    self.marks[vreg] |= Marks::EXTENDED;
                }
                _ => {}
            }
        }
        self.function.rewrite(inst, draft.opcode, &draft.operands);
        self.function.inst_mut(inst).flags &= kept | InstFlags::PLACEMENT;
        lost.into_iter().for_each(|vreg| self.note_lost_use(vreg, Marks::ABANDONED));
        if Access::of(self.function, inst) != old_access {
            self.update_flags_before(inst);
        }
        self.note_edit(inst, if has_same_formula { Stage::Price } else { Stage::Values });
    }

    /// Replaces one source, where the caller knows that to be legal. It takes no time in the number of operands.
    pub fn replace(&mut self, inst: Inst, position: usize, source: Operand) {
        self.log.note(self.function, inst, Side::Before);
        let before = std::mem::replace(&mut self.function.operands_mut(inst)[position], source);
        if let Some(vreg) = source.used_vreg() {
            self.uses.note_use(vreg, inst, position);
            self.extend(vreg);
        }
        if let Some(vreg) = before.used_vreg() {
            self.uses.forget_use(vreg);
            self.note_lost_use(vreg, Marks::ABANDONED);
        }
        self.note_edit(inst, Stage::Values);
    }

    /// The same for each use of a register.
    pub fn replace_uses(&mut self, vreg: VReg, source: impl Fn(SubReg) -> Operand) {
        for user in self.uses.users(self.function, vreg).collect::<Vec<_>>() {
            for position in 0..self.function.operands(user).len() {
                if let Operand::Reg(read) = self.function.operands(user)[position]
                    && read.vreg() == Some(vreg)
                {
                    self.replace(user, position, source(read.sub));
                }
            }
        }
    }

    /// Adds an instruction that stands for part of `neighbour`, whose line it gets.
    pub fn insert(&mut self, place: Place, draft: &Draft, encoding: &Encoding, neighbour: Inst) -> Inst {
        self.narrow(encoding);
        draft.operands.iter().filter_map(Operand::used_vreg).for_each(|vreg| self.extend(vreg));
        let original = self.original(neighbour);
        let inst = self.uses.insert(self.function, place, draft.opcode, &draft.operands);
        self.function.inst_mut(inst).line = self.function.inst(neighbour).line;
        self.neighbours.push(original);
        self.worklist.add(inst);
        self.flags.add(self.function, inst);
        self.update_flags_before(inst);
        self.note_edit(inst, Stage::Values);
        inst
    }

    /// For an instruction that neither reads nor writes a flag.
    pub fn move_to(&mut self, inst: Inst, place: Place) {
        self.log.note(self.function, inst, Side::Before);
        self.function.remove(inst);
        self.function.attach(inst, place);
        self.function
            .operands(inst)
            .iter()
            .filter_map(Operand::used_vreg)
            .for_each(|it| self.marks[it] |= Marks::EXTENDED);
        self.note_edit(inst, Stage::Values);
    }

    pub fn remove(&mut self, inst: Inst) {
        self.unlink(inst, Marks::ABANDONED);
    }

    /// Removes an instruction that was dead before any edit, which abandons nothing.
    pub fn remove_untouched(&mut self, inst: Inst) {
        self.unlink(inst, Marks::empty());
    }

    fn unlink(&mut self, inst: Inst, marks: Marks) {
        let Some(block) = self.function.block_of(inst) else { return };
        self.log.note(self.function, inst, Side::Before);
        let previous = self.function.previous(inst);
        let mut lost = SmallVec::<[VReg; 4]>::new();
        self.uses.remove(self.function, inst, |vreg| lost.push(vreg));
        lost.into_iter().for_each(|vreg| self.note_lost_use(vreg, marks));
        self.update_flags(block, previous, self.flags.after(inst));
        self.worklist.push(Stage::Values, inst);
        self.edits += 1;
    }

    /// Says that something is known of what a register holds that was not before.
    pub fn note_new_value(&mut self, vreg: VReg) {
        self.queue_users(vreg, Stage::Values, LOOK_THROUGH);
    }

    fn note_edit(&mut self, inst: Inst, stage: Stage) {
        self.log.note(self.function, inst, Side::After);
        self.edits += 1;
        if !self.worklist.is_unvisited(inst) {
            self.worklist.push_front(stage, inst);
        }
        if let Some(result) = transparent_result(self.function, inst) {
            self.queue_users(result, Stage::Combine, LOOK_THROUGH - 1);
            // The second step of a wide sum looks at the first through its carry.
            if let Some(carry) = self.function.operands(inst).get(1).and_then(Operand::defined_vreg) {
                self.queue_users(carry, Stage::Combine, 0);
            }
        }
    }

    fn note_lost_use(&mut self, vreg: VReg, marks: Marks) {
        self.marks[vreg] |= marks;
        let Some(def) = self.uses.def(vreg) else { return };
        let count = self.uses.count(vreg);
        if self.function.regs[vreg].bits() == 64
            && (1..=FEW_USES).contains(&count)
            && transparent_result(self.function, def).is_some()
        {
            self.worklist.push(Stage::Combine, def);
        }
        match count {
            0 => self.queue_unused(def),
            // The last user may now take the definition's place.
            1 if transparent_result(self.function, def).is_some() => {
                self.queue_users(vreg, Stage::Values, LOOK_THROUGH - 1);
            }
            // Folding it is worth more now.
            1 => self.queue_users(vreg, Stage::Price, LOOK_THROUGH - 1),
            count => {
                // The others may all be able to fold it now. Two may be one instruction's, as in `max(x, x)`.
                self.worklist.push(Stage::Price, def);
                if count == 2 && transparent_result(self.function, def).is_some() {
                    self.queue_users(vreg, Stage::Combine, 0);
                }
            }
        }
    }

    /// If the instruction stays for another result, it may have a simpler form without this one.
    fn queue_unused(&mut self, def: Inst) {
        self.worklist.push(Stage::Unused, def);
        self.worklist.push(Stage::Values, def);
    }

    /// Also queues those that may look through the users, so many definitions `further`.
    fn queue_users(&mut self, vreg: VReg, stage: Stage, further: u8) {
        let mut results = SmallVec::<[VReg; 4]>::new();
        self.uses.visit_users(self.function, vreg, |user| {
            // Its first visit is still to come, and so are those of its own users.
            if self.worklist.is_unvisited(user) {
                return;
            }
            match (stage, self.worklist.is_unmatched(user)) {
                (Stage::Combine, true) => {}
                _ if self.function.operands(user).len() > FEW_OPERANDS => self.worklist.push(Stage::Wide, user),
                // What a constant costs may decide a rewrite that matches.
                (Stage::Price, false) => self.worklist.push(Stage::Values, user),
                _ => self.worklist.push(stage, user),
            }
            if further > 0 {
                results.extend(transparent_result(self.function, user));
            }
        });
        results.into_iter().for_each(|result| self.queue_users(result, Stage::Combine, further - 1));
    }

    fn update_flags_before(&mut self, inst: Inst) {
        let live = self.flags.before(self.function, inst);
        if let Some(block) = self.function.block_of(inst) {
            self.update_flags(block, self.function.previous(inst), live);
        }
    }

    fn update_flags(&mut self, block: Block, after: Option<Inst>, live: Flags) {
        for (inst, freed) in self.flags.update(self.function, self.cfg, block, after, live) {
            if Access::of(self.function, inst).changes.intersects(freed) {
                self.abandoned_writers.insert(inst);
                self.worklist.push(Stage::Unused, inst);
            }
            // It may have a form that writes the flag.
            self.worklist.push(Stage::Values, inst);
        }
    }

    fn narrow(&mut self, encoding: &Encoding) {
        for &(vreg, class, _) in &encoding.narrowings {
            self.function.set_class(vreg, class);
            self.uses.def(vreg).into_iter().for_each(|def| self.worklist.push(Stage::Values, def));
            self.note_new_value(vreg);
        }
    }

    /// Drops the flags that edits made doubtful, and mends debug values of registers that are gone.
    pub fn finish(self) {
        debug_assert!(self.uses.is_current(self.function), "an edit lost count of uses");
        if self.edits == 0 {
            return;
        }
        const ENDS: RegFlags = RegFlags::KILLED.union(RegFlags::DEAD);
        let regs = self.function.all_operands_mut().iter_mut().filter_map(Operand::as_reg_mut);
        for operand in regs.filter(|operand| operand.is(ENDS)) {
            match operand.reg {
                // An operand that is no longer in any instruction may name a register that is gone.
                Reg::Virtual(vreg) if self.marks.get(vreg).is_some_and(|marks| marks.contains(Marks::EXTENDED)) => {
                    operand.flags -= ENDS;
                }
                Reg::Physical(reg) if self.extended_physical.is_some_and(|extended| extended.overlaps(reg)) => {
                    operand.flags -= RegFlags::KILLED;
                }
                _ => {}
            }
        }
        debug_values::mend(self.function, &self.uses);
        self.log.print_trace(self.function);
    }
}

/// The result of an instruction whose users may look through it, or edit it.
fn transparent_result(function: &Function, inst: Inst) -> Option<VReg> {
    let (_, desc, operands) = function.contents(inst);
    desc.meaning().filter(|_| !desc.is_move).and(operands.first()?.defined_vreg())
}

/// Whether the draft only has numbers or other virtual registers in place of some of the instruction's registers.
fn keeps_formula(function: &Function, inst: Inst, draft: &Draft) -> bool {
    let old = function.operands(inst);
    let is_alike = |(old, new): (&Operand, &Operand)| {
        old == new || (old.used_vreg().is_some() && (new.used_vreg().is_some() || new.as_imm().is_some()))
    };
    (draft.opcode, draft.operands.len()) == (function.opcode(inst), old.len())
        && old.iter().zip(&draft.operands).all(is_alike)
}
