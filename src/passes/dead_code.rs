//! Removes instructions whose results nothing needs.

use hashbrown::HashSet;

use crate::analysis::{Access, Cfg, Flags};
use crate::edit::{Editor, Log, Rule};
use crate::legality::is_allocatable;
use crate::mir::{Block, Function, IdVec, Inst, InstFlags, Operand, Reg, RegOperand};
use crate::target::{Opcode, OpcodeFlags, PhysReg};

/// `dead-mi-elimination`. It marks what effects need and sweeps the rest, so dead cycles through PHIs go too.
pub(super) fn run(function: &mut Function, cfg: &Cfg, log: &mut Log) {
    let mut editor = Editor::new(function, cfg, log);
    let needed = Marker::new(&editor).mark();
    let mut dead: Vec<Inst> = editor.function().all_insts().filter(|&inst| !needed[inst]).collect();
    dead.reverse();
    if !dead.is_empty() {
        // A part of a cycle cannot go alone, so all of it is one rewrite. If that is forbidden, it all stays.
        let rules = vec![Rule::DEAD_CODE; dead.len()];
        let mut edit = editor.transaction();
        for inst in dead {
            edit.remove_inst(inst);
        }
        edit.commit(&rules).ok();
    }
    editor.finish();
}

/// Removes each instruction that edits have left unused, and so on for their sources.
pub(super) fn remove_abandoned(editor: &mut Editor) {
    while let Some(inst) = editor.pop_maybe_dead() {
        remove_if_unused(editor, inst);
    }
}

/// Returns whether it was a move that nothing reads, and is gone.
pub(super) fn remove_unused_move(editor: &mut Editor, inst: Inst) -> bool {
    let result = editor.function().operands(inst).first().and_then(Operand::defined_vreg);
    result.is_some_and(|vreg| editor.uses().count(vreg) == 0)
        && is_move(editor.function(), inst)
        && remove_if_unused(editor, inst)
}

/// What was dead in the input stays, unless it is a move or a tuple. Returns whether the instruction is gone.
fn remove_if_unused(editor: &mut Editor, inst: Inst) -> bool {
    let function = editor.function();
    if function.block_of(inst).is_none() {
        return true;
    }
    let is_abandoned = editor.is_abandoned(inst);
    let is_move = is_move(function, inst) || function.opcode(inst) == Opcode::REG_SEQUENCE;
    // What feeds a whole-wave value runs with fewer lanes on once that is gone.
    if !(is_abandoned || is_move)
        || function.is(inst, OpcodeFlags::WIDENS_EXEC)
        || !is_removable(function, inst)
        || function.results(inst).any(|result| editor.is_read(inst, result))
    {
        return false;
    }
    let mut edit = editor.transaction();
    if is_abandoned {
        edit.remove_inst(inst);
    } else {
        edit.remove_dead_input(inst);
    }
    edit.commit(&[if is_move { Rule::DEAD_MOVE } else { Rule::DEAD_CODE }]).is_ok()
}

/// Whether it only puts a constant or a virtual register somewhere else.
pub(super) fn is_move(function: &Function, inst: Inst) -> bool {
    let (_, desc, operands) = function.contents(inst);
    if desc.opcode == Opcode::COPY { operands[1].vreg().is_some() } else { desc.is_move }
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
        && function.results(inst).next().is_some()
}

/// The moves into ordinary physical registers that nothing reads before the block ends the program.
fn moves_before_the_end(function: &Function, block: Block) -> HashSet<Inst> {
    let mut unread = HashSet::new();
    if !function.last(block).is_some_and(|last| function.is(last, OpcodeFlags::ENDS_PROGRAM)) {
        return unread;
    }
    let mut read = HashSet::<PhysReg>::new();
    for inst in function.insts_backwards(block) {
        // A branch may leave the block earlier, and a call may read what it does not name.
        if (function.is_exit(inst) || function.is(inst, OpcodeFlags::CALL))
            && !function.is(inst, OpcodeFlags::ENDS_PROGRAM)
        {
            break;
        }
        let is_unread = |result: &RegOperand| {
            let reg = result.physical().filter(|&reg| is_allocatable(function.target(), reg));
            reg.is_some_and(|reg| !read.iter().any(|other| other.overlaps(reg)))
        };
        if is_move(function, inst) && is_removable(function, inst) && function.results(inst).all(is_unread) {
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
        let (insts, blocks) = (editor.function().inst_capacity(), editor.function().block_capacity());
        Self {
            editor,
            needed: IdVec::filled(insts, false),
            read_after: IdVec::filled(insts, Flags::empty()),
            read_from_start: IdVec::filled(blocks, Flags::empty()),
            unfollowed: Vec::new(),
        }
    }

    fn mark(mut self) -> IdVec<Inst, bool> {
        let function = self.editor.function();
        let is_seen_outside = |result: &RegOperand| match result.reg {
            Reg::Virtual(vreg) => function.regs[vreg].tracked,
            Reg::Physical(_) => Flags::given_by(function.target(), result).is_none(),
            Reg::None => false,
        };
        for block in function.blocks() {
            let unread = moves_before_the_end(function, block);
            for inst in function.insts(block).filter(|inst| !unread.contains(inst)) {
                if !is_removable(function, inst) || function.results(inst).any(is_seen_outside) {
                    self.need(inst);
                }
            }
        }
        for block in function.blocks() {
            self.need_flags(block, None, Flags::listed(function, block));
        }
        while let Some(inst) = self.unfollowed.pop() {
            for source in function.counted_operands(inst).iter().filter_map(Operand::used_vreg) {
                if let Some(def) = self.editor.uses().def(source) {
                    self.need(def);
                }
            }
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
        let function = self.editor.function();
        if flags.is_empty() {
            return;
        }
        let mut work = vec![(block, after, flags)];
        while let Some((block, mut cursor, mut flags)) = work.pop() {
            while let Some(inst) = cursor
                && !flags.is_empty()
            {
                flags -= self.read_after[inst];
                self.read_after[inst] |= flags;
                let given: Flags =
                    function.results(inst).filter_map(|reg| Flags::given_by(function.target(), reg)).collect();
                if given.intersects(flags) {
                    self.need(inst);
                }
                flags -= Access::of(function, inst).overwrites;
                cursor = function.previous(inst);
            }
            flags -= self.read_from_start[block];
            self.read_from_start[block] |= flags;
            if !flags.is_empty() {
                work.extend(
                    self.editor.cfg().predecessors(block).iter().map(|&from| (from, function.last(from), flags)),
                );
            }
        }
    }
}
