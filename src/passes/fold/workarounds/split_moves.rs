//! Two moves of a word in the place of one of a pair, where the pair may come to start at an odd register.

use std::cell::LazyCell;

use hashbrown::HashMap;

use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Block, Function, Inst, InstFlags, Operand, Place, VReg};
use crate::target::{Bank, Opcode, OpcodeFlags, Role, SubReg, WORD};

/// The stores of each block, by their offsets.
type Stores = HashMap<(Block, i64), Vec<Inst>>;

pub(super) fn split_moves(editor: &mut Editor, insts: &[Inst], rule: Rule) {
    let function = editor.function();
    let stores = LazyCell::new(|| stores(function));
    let mut moves = Vec::new();
    for &inst in insts {
        let Some(pair) = function.operands(inst)[0].vreg() else { continue };
        let mut users = editor.uses().users(function, pair);
        if users.any(|user| {
            is_at_odd_word(function, user, pair)
                || (function.is(user, OpcodeFlags::MAY_STORE) && follows_a_store(function, &stores, user, pair))
        }) {
            moves.push(inst);
        }
    }
    drop(stores);
    for inst in moves {
        split(editor, inst, rule);
    }
}

fn is_at_odd_word(function: &Function, user: Inst, pair: VReg) -> bool {
    let is_odd = |input: &[Operand]| match *input {
        [source, Operand::SubRegIndex(sub)] => source.vreg() == Some(pair) && sub.offset() / WORD % 2 == 1,
        _ => false,
    };
    function.opcode(user) == Opcode::REG_SEQUENCE && function.operands(user)[1..].chunks(2).any(is_odd)
}

fn store_offset(function: &Function, inst: Inst) -> Option<(Block, i64)> {
    let (_, desc, operands) = function.contents(inst);
    if !desc.is(OpcodeFlags::MAY_STORE) {
        return None;
    }
    let position = desc.position(Role::Offset)?;
    Some((function.block_of(inst)?, desc.read_field(position, operands[position].as_imm()?)))
}

fn stores(function: &Function) -> Stores {
    let mut stores = Stores::new();
    for inst in function.all_insts() {
        if let Some(place) = store_offset(function, inst) {
            stores.entry(place).or_default().push(inst);
        }
    }
    stores
}

/// Whether it stores the pair just after another store's word, so that a later pass may merge the two.
fn follows_a_store(function: &Function, stores: &Stores, user: Inst, pair: VReg) -> bool {
    let Some((block, offset)) = store_offset(function, user) else { return false };
    let (_, desc, operands) = function.contents(user);
    let has_same_address = |&other: &Inst| {
        let mut address = desc.source_positions().filter(|&position| operands[position].vreg() != Some(pair));
        address.all(|position| {
            function.operands(other).get(position).is_some_and(|own| own.same_value(&operands[position]))
        })
    };
    stores.get(&(block, offset - 4)).is_some_and(|others| others.iter().any(has_same_address))
}

/// Gives the register, which a tuple defines afterwards.
fn split(editor: &mut Editor, inst: Inst, rule: Rule) -> Option<VReg> {
    let (_, desc, operands) = editor.function().contents(inst);
    let pair = operands[0].vreg()?;
    let number = operands[desc.position(Role::Src0)?].as_imm()?;
    let bank = Bank::ALL.into_iter().find(|&bank| editor.function().regs[pair].banks().contains(bank.into()))?;
    let class = editor.target().plain_class(bank, WORD)?;
    let mut edit = editor.transaction();
    let mut tuple = Draft::with_operands(Opcode::REG_SEQUENCE, &[Operand::def(pair)]);
    for offset in [0, WORD] {
        let word = edit.new_vreg(class);
        let new = Draft::constant_move(edit.function(), *Operand::def(word).as_reg()?, Operand::Imm(number >> offset))?;
        edit.insert_inst(Place::Before(inst), new, inst);
        tuple.operands.extend([Operand::read(word, SubReg::WHOLE), Operand::SubRegIndex(SubReg::new(offset, WORD)?)]);
    }
    let tuple = tuple.judge(edit.function()).ok()?;
    edit.replace_inst(inst, tuple, InstFlags::empty());
    edit.commit_required(rule);
    Some(pair)
}
