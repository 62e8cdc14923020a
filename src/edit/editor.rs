//! Makes the changes of transactions. It keeps users, the liveness of flags, kill flags and debug values right, and
//! reports what has happened.

use std::collections::VecDeque;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::trace::Side;
use super::transaction::Step;
use super::{Draft, Leftover, Legal, Log, debug_values};
use crate::analysis::{Access, Cfg, FlagLiveness, Flags};
use crate::mir::{Block, Function, Id, IdVec, Inst, InstFlags, Operand, Place, Reg, RegFlags, RegOperand, Uses, VReg};
use crate::target::{ClassId, Opcode, PhysReg, SubReg, Target};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    /// It has other contents, or another place.
    Changed(Inst),
    Inserted(Inst),
    Removed(Inst),
    LostUse(VReg),
    /// The register had one use, and now has two.
    BecameShared(VReg),
    /// The register has a narrower class.
    Narrowed(VReg),
    /// A flag has stopped being live after the instruction.
    FreedFlag(Inst),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    struct Marks: u8 {
        /// It is read somewhere new, so its kill flags may be wrong.
        const LIVES_LONGER = 1;
        /// An edit took one of its uses.
        const ABANDONED = 2;
    }
}

/// Anyone may read the function through it, and only a transaction changes it. Call `finish` after the last one.
pub(crate) struct Editor<'a> {
    pub(super) function: &'a mut Function,
    pub(super) log: &'a mut Log,
    pub(super) edit_count: usize,
    /// The memory of the last transaction, for the next.
    pub(super) spare_steps: Vec<Step>,
    cfg: &'a Cfg,
    uses: Uses,
    flags: FlagLiveness,
    events: Vec<Event>,
    marks: IdVec<VReg, Marks>,
    /// Instructions of which a result has lost its last reader.
    maybe_dead: VecDeque<Inst>,
    /// Those where that result was a flag.
    abandoned_writers: HashSet<Inst>,
    /// A physical register whose kill flags may be wrong.
    longer_lived_physical: Option<PhysReg>,
    /// For each instruction that was inserted, one from before that it stands beside.
    neighbours: Vec<Inst>,
}

/// What a pass can ask.
impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function, cfg: &'a Cfg, log: &'a mut Log) -> Self {
        let uses = Uses::new(function);
        let flags = FlagLiveness::new(function, cfg);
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
            marks: IdVec::filled(function.regs.len(), Marks::empty()),
            function,
            log,
            edit_count: 0,
            spare_steps: Vec::new(),
            cfg,
            uses,
            flags,
            events: Vec::new(),
            maybe_dead: VecDeque::new(),
            abandoned_writers: HashSet::new(),
            longer_lived_physical: None,
            neighbours: Vec::new(),
        }
    }

    pub fn function(&self) -> &Function {
        self.function
    }

    pub fn target(&self) -> &Target {
        self.function.target()
    }

    /// The graph as it was before any edit.
    pub fn cfg(&self) -> &'a Cfg {
        self.cfg
    }

    pub fn uses(&self) -> &Uses {
        &self.uses
    }

    pub fn flags(&self) -> &FlagLiveness {
        &self.flags
    }

    pub fn log(&self) -> &Log {
        self.log
    }

    /// It grows with every change.
    pub fn edit_count(&self) -> usize {
        self.edit_count
    }

    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    /// Swaps what has happened since the last call into `events`, which has to be empty.
    pub fn take_events(&mut self, events: &mut Vec<Event>) {
        std::mem::swap(&mut self.events, events);
    }

    /// The next instruction of which a result has lost its last reader.
    pub fn pop_maybe_dead(&mut self) -> Option<Inst> {
        self.maybe_dead.pop_front()
    }

    /// Shows `visit` each instruction that reads the register. Unlike `Uses::users`, it stays quick when called often.
    pub fn visit_users(&mut self, vreg: VReg, mut visit: impl FnMut(&Function, Inst)) {
        let function = &*self.function;
        self.uses.visit_users(function, vreg, |user| visit(function, user));
    }

    /// The instruction itself, or for a new one the old one that it was inserted for.
    pub fn original(&self, inst: Inst) -> Inst {
        let first_new = self.function.inst_capacity() - self.neighbours.len();
        match inst.index().checked_sub(first_new) {
            Some(index) => self.neighbours[index],
            None => inst,
        }
    }

    /// Whether an edit took a use of one of its results.
    pub fn is_abandoned(&self, inst: Inst) -> bool {
        let mut results = self.function.counted_operands(inst).iter().filter_map(Operand::defined_vreg);
        results.any(|vreg| self.marks[vreg].contains(Marks::ABANDONED)) || self.abandoned_writers.contains(&inst)
    }

    /// Whether just so many operands read the register, and nothing outside the function does.
    pub fn has_only_uses(&self, vreg: VReg, count: u32) -> bool {
        self.uses.count(vreg) == count && !self.function.regs[vreg].tracked
    }

    /// Whether anything may read this result of the instruction.
    pub fn is_read(&self, inst: Inst, result: &RegOperand) -> bool {
        match result.reg {
            Reg::Virtual(vreg) => !self.has_only_uses(vreg, 0),
            Reg::Physical(_) => match Flags::given_by(self.target(), result) {
                Some(flag) => flag.intersects(self.flags.after(inst)),
                None => true,
            },
            Reg::None => false,
        }
    }

    /// Whether anything may read a result of the instruction other than the first.
    pub fn needs_other_results(&self, inst: Inst) -> bool {
        let desc = self.function.desc(inst);
        desc.def_count() + desc.writes().len() > 1
            && self.function.results(inst).skip(1).any(|result| self.is_read(inst, result))
    }

    pub fn report_leftovers(&mut self, leftovers: Vec<Leftover>) {
        self.log.report.leftovers.extend(leftovers);
    }

    /// Points at nothing the block's debug values that name a register whose definition has moved past them.
    pub fn forget_early_debug_values(&mut self, block: Block) {
        debug_values::forget_early(self.function, block);
    }

    /// Drops the flags that edits made doubtful, and mends debug values of registers that are gone.
    /// Gives the uses and the liveness of flags, as it has kept them.
    pub fn finish(mut self) -> (Uses, FlagLiveness) {
        debug_assert!(self.uses.is_current(self.function), "an edit lost count of uses");
        if self.edit_count > 0 {
            self.drop_doubtful_flags();
            debug_values::mend(self.function, &self.uses, self.log);
            self.log.print_trace(self.function);
        }
        (self.uses, self.flags)
    }

    fn drop_doubtful_flags(&mut self) {
        const ENDS: RegFlags = RegFlags::KILLED.union(RegFlags::DEAD);
        for inst in (0..self.function.inst_capacity()).map(Inst::new) {
            if self.function.block_of(inst).is_none() {
                continue;
            }
            let doubtful = |operand: &Operand| match operand.as_reg().filter(|reg| reg.is(ENDS)).map(|reg| reg.reg) {
                Some(Reg::Virtual(vreg)) if self.marks[vreg].contains(Marks::LIVES_LONGER) => ENDS,
                Some(Reg::Physical(reg)) if self.longer_lived_physical.is_some_and(|it| it.overlaps(reg)) => {
                    RegFlags::KILLED
                }
                _ => RegFlags::empty(),
            };
            if self.function.operands(inst).iter().any(|operand| !doubtful(operand).is_empty()) {
                for operand in self.function.operands_mut(inst) {
                    let flags = doubtful(operand);
                    if let Operand::Reg(reg) = operand {
                        reg.flags -= flags;
                    }
                }
            }
        }
    }
}

/// What a transaction has it do.
impl Editor<'_> {
    pub(super) fn push_vreg(&mut self, class: ClassId) -> VReg {
        self.marks.push(Marks::empty());
        self.uses.new_vreg(self.function, class)
    }

    /// Takes back the newest register, which no instruction names.
    pub(super) fn pop_vreg(&mut self) {
        self.marks.pop();
        self.uses.pop_vreg(self.function);
    }

    pub(super) fn apply(&mut self, step: Step) {
        self.edit_count += 1;
        match step {
            Step::ReplaceInst { inst, new, kept } => {
                self.log.note(self.function, inst, Side::Before);
                self.narrow_classes(&new);
                self.replace_inst(inst, new.opcode, &new.operands, kept);
            }
            Step::InsertInst { place, new, flags, neighbour } => self.insert_inst(place, &new, flags, neighbour),
            Step::MoveInst { inst, place } => self.move_inst(inst, place),
            Step::RemoveInst { inst, abandons_sources } => {
                self.remove_inst(inst, if abandons_sources { Marks::ABANDONED } else { Marks::empty() });
            }
            Step::ReplaceOperand { inst, position, new } => self.replace_operand(inst, position, new),
            Step::ReplaceUses { old, new, keeps_subregisters } => self.replace_uses(old, new, keeps_subregisters),
            Step::RemovePhiInputs { phi, kept } => {
                self.log.note(self.function, phi, Side::Before);
                self.replace_inst(phi, Opcode::PHI, &kept, InstFlags::all());
            }
            Step::RemoveEdges { from, to } => {
                let lost: HashSet<Block> = to.into_iter().collect();
                self.function.block_mut(from).successors.retain(|edge| !lost.contains(&edge.to));
                self.function.normalize_probabilities(from);
            }
            Step::RedirectEdge { from, old, new } => {
                for edge in self.function.block_mut(from).successors.iter_mut().filter(|edge| edge.to == old) {
                    edge.to = new;
                }
            }
            Step::RemoveBlock(block) => {
                while let Some(inst) = self.function.last(block) {
                    self.remove_inst(inst, Marks::ABANDONED);
                }
                self.function.remove_block(block);
            }
            Step::NarrowClass(vreg, class) => self.narrow_class(vreg, class),
            Step::ClearKillFlags(vreg) => self.marks[vreg] |= Marks::LIVES_LONGER,
            Step::ClearPhysicalKillFlags(reg) => self.longer_lived_physical = Some(reg),
        }
    }

    fn replace_inst(&mut self, inst: Inst, opcode: Opcode, new: &[Operand], kept: InstFlags) {
        let old_access = Access::of(self.function, inst);
        let old = self.function.counted_operands(inst);
        let stays = |position: usize| match (old.get(position), new.get(position)) {
            (Some(old), Some(new)) => old.used_vreg().is_some() && new.used_vreg().is_some() && old.same_value(new),
            _ => false,
        };
        let mut lost = SmallVec::<[VReg; 4]>::new();
        let mut gained = SmallVec::<[VReg; 4]>::new();
        for (position, operand) in old.iter().enumerate() {
            match operand.as_virtual() {
                Some((vreg, reg)) if reg.is_def() => self.uses.forget_def(vreg, inst),
                Some((vreg, _)) if !stays(position) => {
                    self.uses.forget_use(vreg);
                    lost.push(vreg);
                }
                _ => {}
            }
        }
        for (position, operand) in new.iter().enumerate() {
            match operand.as_virtual() {
                Some((vreg, reg)) if reg.is_def() => {
                    self.uses.note_def(vreg, inst);
                }
                Some((vreg, _)) if !stays(position) => {
                    self.uses.note_use(vreg, inst, position);
                    gained.push(vreg);
                }
                _ => {}
            }
        }
        let first_result = |operands: &[Operand]| operands.first().and_then(Operand::defined_vreg);
        if first_result(old) != first_result(new) {
            // Debug instructions may name a value by that number, and this is another value.
            self.function.set_debug_number(inst, None);
        }
        self.function.rewrite(inst, opcode, new);
        self.function.inst_mut(inst).flags &= kept | InstFlags::PLACEMENT;
        for vreg in gained {
            self.note_new_use(vreg);
        }
        for vreg in lost {
            self.note_lost_use(vreg, Marks::ABANDONED);
        }
        if Access::of(self.function, inst) != old_access {
            self.update_flags_before(inst);
        }
        self.note_change(inst);
    }

    fn insert_inst(&mut self, place: Place, new: &Legal<Draft>, flags: InstFlags, neighbour: Inst) {
        self.narrow_classes(new);
        let original = self.original(neighbour);
        let inst = self.uses.insert(self.function, place, new.opcode, &new.operands);
        self.neighbours.push(original);
        self.function.inst_mut(inst).line = self.function.inst(neighbour).line;
        self.function.inst_mut(inst).flags = flags;
        for vreg in new.operands.iter().filter_map(Operand::used_vreg) {
            self.note_new_use(vreg);
        }
        self.flags.add(self.function, inst);
        self.update_flags_before(inst);
        self.log.note(self.function, inst, Side::After);
        self.events.push(Event::Inserted(inst));
    }

    fn move_inst(&mut self, inst: Inst, place: Place) {
        self.log.note(self.function, inst, Side::Before);
        self.function.remove(inst);
        self.function.attach(inst, place);
        for vreg in self.function.operands(inst).iter().filter_map(Operand::used_vreg) {
            self.marks[vreg] |= Marks::LIVES_LONGER;
        }
        self.note_change(inst);
    }

    fn remove_inst(&mut self, inst: Inst, marks: Marks) {
        let Some(block) = self.function.block_of(inst) else { return };
        self.log.note(self.function, inst, Side::Before);
        let previous = self.function.previous(inst);
        let mut lost = SmallVec::<[VReg; 4]>::new();
        self.uses.remove(self.function, inst, |vreg| lost.push(vreg));
        for vreg in lost {
            self.note_lost_use(vreg, marks);
        }
        self.update_flags(block, previous, self.flags.after(inst));
        self.events.push(Event::Removed(inst));
    }

    fn replace_operand(&mut self, inst: Inst, position: usize, new: Operand) {
        self.log.note(self.function, inst, Side::Before);
        let old = std::mem::replace(&mut self.function.operands_mut(inst)[position], new);
        match new.as_virtual() {
            Some((vreg, reg)) if reg.is_def() => {
                self.uses.note_def(vreg, inst);
            }
            Some((vreg, _)) => {
                self.uses.note_use(vreg, inst, position);
                self.note_new_use(vreg);
            }
            None => {}
        }
        match old.as_virtual() {
            Some((vreg, reg)) if reg.is_def() => self.uses.forget_def(vreg, inst),
            Some((vreg, _)) => {
                self.uses.forget_use(vreg);
                self.note_lost_use(vreg, Marks::ABANDONED);
            }
            None => {}
        }
        if old.is_physical() {
            self.update_flags_before(inst);
        }
        self.note_change(inst);
    }

    fn replace_uses(&mut self, old: VReg, new: VReg, keeps_subregisters: bool) {
        let users: Vec<Inst> = self.uses.users(self.function, old).collect();
        for user in users {
            for position in 0..self.function.operands(user).len() {
                if let Operand::Reg(read) = self.function.operands(user)[position]
                    && read.vreg() == Some(old)
                {
                    let sub = if keeps_subregisters { read.sub } else { SubReg::WHOLE };
                    let flags = read.flags - RegFlags::KILLED;
                    self.replace_operand(
                        user,
                        position,
                        Operand::Reg(RegOperand { reg: Reg::Virtual(new), sub, flags, ..read }),
                    );
                }
            }
        }
    }

    fn narrow_classes(&mut self, new: &Legal<Draft>) {
        for (vreg, class) in new.narrowings() {
            self.narrow_class(vreg, class);
        }
    }

    fn narrow_class(&mut self, vreg: VReg, class: ClassId) {
        if self.function.class(vreg) != Some(class) {
            self.function.set_class(vreg, class);
            self.events.push(Event::Narrowed(vreg));
        }
    }

    fn note_new_use(&mut self, vreg: VReg) {
        self.marks[vreg] |= Marks::LIVES_LONGER;
        if self.uses.count(vreg) == 2 {
            self.events.push(Event::BecameShared(vreg));
        }
    }

    fn note_change(&mut self, inst: Inst) {
        self.log.note(self.function, inst, Side::After);
        self.events.push(Event::Changed(inst));
    }

    fn note_lost_use(&mut self, vreg: VReg, marks: Marks) {
        self.marks[vreg] |= marks;
        self.events.push(Event::LostUse(vreg));
        if self.uses.count(vreg) == 0 {
            self.maybe_dead.extend(self.uses.def(vreg));
        }
    }

    fn update_flags_before(&mut self, inst: Inst) {
        if let Some(block) = self.function.block_of(inst) {
            self.update_flags(block, self.function.previous(inst), self.flags.before(self.function, inst));
        }
    }

    fn update_flags(&mut self, block: Block, after: Option<Inst>, live: Flags) {
        for (inst, freed) in self.flags.update(self.function, self.cfg, block, after, live) {
            if Access::of(self.function, inst).changes.intersects(freed) {
                self.abandoned_writers.insert(inst);
                self.maybe_dead.push_back(inst);
            }
            self.events.push(Event::FreedFlag(inst));
        }
    }
}
