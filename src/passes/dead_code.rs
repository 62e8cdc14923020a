//! Removes instructions whose results nothing needs.

use hashbrown::HashSet;

use crate::analysis::{Access, Cfg, Flags};
use crate::edit::{Editor, Log, Rule, Stage};
use crate::legality::is_allocatable;
use crate::mir::{Block, Function, IdVec, Inst, InstFlags, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Opcode, OpcodeFlags, PhysReg};

/// `dead-mi-elimination`. It marks what effects need and sweeps the rest, so dead cycles through PHIs go too.
pub(super) fn run(function: &mut Function, cfg: &Cfg, log: &mut Log) {
    let mut editor = Editor::new(function, cfg, log);
    let needed = Marker::new(&editor).mark();
    let mut dead: Vec<Inst> = editor.function.all_insts().filter(|&inst| !needed[inst]).collect();
    dead.reverse();
    // A part of a cycle cannot go alone, so all of it is one rewrite.
    if !dead.is_empty() && editor.begin(&vec![Rule::DeadCode; dead.len()]).is_some() {
        dead.into_iter().for_each(|inst| editor.remove(inst));
    }
    editor.finish();
}

/// Removes the instruction if edits left it unused, or if it is an unused move. Other dead code stays.
pub(super) fn remove_if_unused(editor: &mut Editor, inst: Inst) {
    let function = &*editor.function;
    if function.block_of(inst).is_none() {
        return;
    }
    let (is_abandoned, is_move) = (editor.is_abandoned(inst), is_move(function, inst));
    let is_move = is_move || function.opcode(inst) == Opcode::REG_SEQUENCE;
    // What feeds a whole-wave value runs with fewer lanes on once that is gone.
    if (is_abandoned || is_move)
        && !function.is(inst, OpcodeFlags::WIDENS_EXEC)
        && is_removable(function, inst)
        && !results(function, inst).any(|result| is_read(editor, inst, result))
        && editor.begin(&[if is_move { Rule::DeadMove } else { Rule::DeadCode }]).is_some()
    {
        if is_abandoned { editor.remove(inst) } else { editor.remove_untouched(inst) }
    }
}

/// The same for every instruction that has lost its last use, and so on for their sources.
pub(super) fn remove_unused(editor: &mut Editor) {
    while let Some(inst) = editor.worklist.pop_from(Stage::Unused) {
        remove_if_unused(editor, inst);
    }
}

pub(super) fn is_unused_move(editor: &Editor, inst: Inst) -> bool {
    let result = editor.function.operands(inst).first().and_then(Operand::defined_vreg);
    result.is_some_and(|vreg| editor.uses.count(vreg) == 0) && is_move(editor.function, inst)
}

/// Whether it only puts a constant or a virtual register somewhere else.
pub(super) fn is_move(function: &Function, inst: Inst) -> bool {
    let (_, desc, operands) = function.contents(inst);
    if desc.opcode == Opcode::COPY { operands[1].vreg().is_some() } else { desc.is_move }
}

/// Whether anything may read a result of the instruction other than the first.
pub(super) fn needs_other_results(editor: &Editor, inst: Inst) -> bool {
    let desc = editor.function.desc(inst);
    desc.def_count() + desc.writes().len() > 1
        && results(editor.function, inst).skip(1).any(|result| is_read(editor, inst, result))
}

/// Whether anything may read this result of the instruction.
pub(super) fn is_read(editor: &Editor, inst: Inst, result: &RegOperand) -> bool {
    match result.reg {
        Reg::Virtual(vreg) => editor.uses.count(vreg) > 0 || editor.function.regs[vreg].tracked,
        Reg::Physical(_) => {
            written_flag(editor.function, result).is_none_or(|it| it.intersects(editor.flags.after(inst)))
        }
        Reg::None => false,
    }
}

fn results(function: &Function, inst: Inst) -> impl Iterator<Item = &RegOperand> {
    let (_, desc, operands) = function.contents(inst);
    let operands = if desc.writes().is_empty() { function.counted_operands(inst) } else { operands };
    operands.iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def())
}

/// The flag that a result gives to its readers. `None` for any other physical register, whose readers are unknown.
fn written_flag(function: &Function, result: &RegOperand) -> Option<Flags> {
    let (target, reg) = (function.target(), result.physical()?);
    let flag = if result.is(RegFlags::DEAD) { Flags::empty() } else { Flags::overlapping(target, reg) };
    [target.roles().condition, target.roles().carry].contains(&Some(reg)).then_some(flag)
}

/// Whether it has results, and does nothing but write them.
fn is_removable(function: &Function, inst: Inst) -> bool {
    const EFFECTS: OpcodeFlags =
        OpcodeFlags::MAY_STORE.union(OpcodeFlags::SIDE_EFFECTS).union(OpcodeFlags::CALL).union(OpcodeFlags::TERMINATOR);
    let (data, desc, _) = function.contents(inst);
    !desc.is(EFFECTS)
        && !data.flags.intersects(InstFlags::BUNDLED)
        && !function.may_trap(inst)
        && (!desc.is(OpcodeFlags::MAY_LOAD) || data.memory.are_plain())
        && results(function, inst).next().is_some()
}

/// The moves into ordinary physical registers that nothing reads before the block ends the program.
fn moves_before_the_end(function: &Function, block: Block) -> HashSet<Inst> {
    let (mut unread, mut read) = (HashSet::new(), HashSet::<PhysReg>::new());
    let ends_program = function.last(block).is_some_and(|last| function.is(last, OpcodeFlags::ENDS_PROGRAM));
    // A branch may leave the block earlier, and a call may read what it does not name.
    let stays = |&inst: &Inst| {
        function.is(inst, OpcodeFlags::ENDS_PROGRAM)
            || !(function.is_exit(inst) || function.is(inst, OpcodeFlags::CALL))
    };
    for inst in function.insts_backwards(block).take_while(|inst| ends_program && stays(inst)) {
        let is_unread = |result: &RegOperand| {
            let reg = result.physical().filter(|&reg| is_allocatable(function.target(), reg));
            reg.is_some_and(|reg| !read.iter().any(|other| other.overlaps(reg)))
        };
        if is_move(function, inst) && is_removable(function, inst) && results(function, inst).all(is_unread) {
            unread.insert(inst);
        } else if !function.opcode(inst).is_debug() {
            let sources = function.operands(inst).iter().filter_map(Operand::as_reg).filter(|reg| !reg.is_def());
            read.extend(sources.filter_map(RegOperand::physical));
        }
    }
    unread
}

/// Follows each needed read back to its definitions. It passes each instruction once, and once more for each flag.
struct Marker<'a> {
    editor: &'a Editor<'a>,
    needed: IdVec<Inst, bool>,
    /// The flags that a needed instruction may read after each instruction, and after the start of each block.
    read_after: IdVec<Inst, Flags>,
    read_from_start: IdVec<Block, Flags>,
    unfollowed: Vec<Inst>,
}

impl<'a> Marker<'a> {
    fn new(editor: &'a Editor<'a>) -> Self {
        let (insts, blocks) = (editor.function.inst_capacity(), editor.function.block_capacity());
        Self {
            editor,
            needed: IdVec::filled(insts, false),
            read_after: IdVec::filled(insts, Flags::empty()),
            read_from_start: IdVec::filled(blocks, Flags::empty()),
            unfollowed: Vec::new(),
        }
    }

    fn mark(mut self) -> IdVec<Inst, bool> {
        let function = &*self.editor.function;
        let is_seen_outside = |result: &RegOperand| match result.reg {
            Reg::Virtual(vreg) => function.regs[vreg].tracked,
            Reg::Physical(_) => written_flag(function, result).is_none(),
            Reg::None => false,
        };
        for block in function.blocks() {
            let unread = moves_before_the_end(function, block);
            for inst in function.insts(block).filter(|inst| !unread.contains(inst)) {
                if !is_removable(function, inst) || results(function, inst).any(is_seen_outside) {
                    self.need(inst);
                }
            }
        }
        function.blocks().for_each(|block| self.need_flags(block, None, Flags::listed(function, block)));
        while let Some(inst) = self.unfollowed.pop() {
            let sources = function.counted_operands(inst).iter().filter_map(Operand::used_vreg);
            sources.filter_map(|vreg| self.editor.uses.def(vreg)).for_each(|def| self.need(def));
            if let Some(block) = function.block_of(inst) {
                self.need_flags(block, function.previous(inst), Access::of(function, inst).reads);
            }
        }
        self.needed
    }

    fn need(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.needed[inst], true) {
            self.unfollowed.push(inst);
        }
    }

    /// Marks the writers of flags that are read after an instruction, or without one at the start of the block.
    fn need_flags(&mut self, block: Block, after: Option<Inst>, flags: Flags) {
        let (function, mut work) =
            (&*self.editor.function, Vec::from_iter((!flags.is_empty()).then_some((block, after, flags))));
        while let Some((block, mut cursor, mut flags)) = work.pop() {
            while let Some(inst) = cursor.filter(|_| !flags.is_empty()) {
                flags -= self.read_after[inst];
                self.read_after[inst] |= flags;
                if results(function, inst).filter_map(|it| written_flag(function, it)).any(|it| it.intersects(flags)) {
                    self.need(inst);
                }
                flags -= Access::of(function, inst).overwrites;
                cursor = function.previous(inst);
            }
            flags -= self.read_from_start[block];
            self.read_from_start[block] |= flags;
            let predecessors = self.editor.cfg.predecessors(block).iter().take_while(|_| !flags.is_empty());
            work.extend(predecessors.map(|&from| (from, function.last(from), flags)));
        }
    }
}
