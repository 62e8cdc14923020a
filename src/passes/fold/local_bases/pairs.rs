//! Lets accesses that are pairs already share the add that makes their base.
//!
//! Instruction selection gives each pair that lies too far from its base for short offsets an add of its own.

use std::collections::BTreeMap;

use super::{REACH, SHARED_BASE, new_base};
use crate::analysis::Site;
use crate::edit::{Draft, Editor};
use crate::expr::Op;
use crate::mir::{Function, Inst, InstFlags, Operand, RegFlags, VReg, has_blank_fields};
use crate::passes::fold::values::{Reader, Values};
use crate::target::OpcodeFlags;

/// An add of a constant, whose result is only the base of pairs beside it.
struct Sum {
    addend: i64,
    pairs: Vec<Inst>,
}

/// The pairs are in reverse post-order.
pub(super) fn share(editor: &mut Editor, values: &Values, pairs: &[Inst]) {
    let mut by_base: BTreeMap<VReg, Vec<Inst>> = BTreeMap::new();
    for &pair in pairs {
        if let Some(base) = base_of(editor, values, pair) {
            by_base.entry(base).or_default().push(pair);
        }
    }
    let mut by_root: BTreeMap<(Site, VReg), Vec<Sum>> = BTreeMap::new();
    for (base, pairs) in by_base {
        if let Some((site, root, addend)) = sum_in(editor, values, base)
            && editor.has_only_uses(base, pairs.len() as u32)
            && pairs.iter().all(|&pair| values.site(editor, pair) == Some(site))
        {
            by_root.entry((site, root)).or_default().push(Sum { addend, pairs });
        }
    }
    for ((_, root), mut sums) in by_root {
        sums.sort_by_key(|sum| sum.addend);
        let mut rest = &sums[..];
        while let Some(first) = rest.first() {
            let function = editor.function();
            let is_in_reach =
                |sum: &&Sum| sum.pairs.iter().all(|&pair| moved(function, pair, sum.addend - first.addend).is_some());
            let count = rest.iter().take_while(is_in_reach).count().max(1);
            if count > 1 {
                rebase(editor, values, root, &rest[..count]);
            }
            rest = &rest[count..];
        }
    }
}

fn base_of(editor: &Editor, values: &Values, pair: Inst) -> Option<VReg> {
    values.site(editor, pair)?;
    let (data, desc, operands) = editor.function().contents(pair);
    let (base, read) = operands[desc.def_count()].as_virtual()?;
    let is_plain = read.sub.is_whole() && !read.is(RegFlags::UNDEF) && values.analyses.may_recompute(pair);
    (desc.is(OpcodeFlags::PAIRED) && data.memory.are_plain() && is_plain).then_some(base)
}

/// Where the base is computed, from which register, and what is added to that.
fn sum_in(editor: &Editor, values: &Values, base: VReg) -> Option<(Site, VReg, i64)> {
    let add = editor.uses().def(base)?;
    let site = values.site(editor, add)?;
    let (_, desc, operands) = editor.function().contents(add);
    if desc.op != Some(Op::Add)
        || !desc.is_on_vector_words()
        || !desc.meaning()?.is_one_operation()
        || !has_blank_fields(desc, operands)
        || !values.analyses.may_recompute(add)
        || editor.needs_other_results(add)
    {
        return None;
    }
    let mut sources = desc.source_positions().map(|position| &operands[position]);
    let (first, second) = (sources.next()?, sources.next()?);
    let constant = |operand: &Operand| match operand.as_imm() {
        Some(number) => Some(number as u32),
        None => Some(values.map.source(editor.uses(), operand, Reader::per_lane(site))?.constant()? as u32),
    };
    [(first, second), (second, first)].into_iter().find_map(|(root, addend)| {
        let (root, _) = root.as_virtual().filter(|(_, read)| read.sub.is_whole() && !read.is(RegFlags::UNDEF))?;
        Some((site, root, constant(addend)?.into()))
    })
}

/// The pair with its offsets so many bytes greater, if they can be.
fn moved(function: &Function, pair: Inst, distance: i64) -> Option<Draft> {
    let (_, desc, operands) = function.contents(pair);
    // A load has both elements in its result, and a store has one in each operand.
    let bytes = match desc.def_count() {
        0 => function.bits(operands[1].as_reg()?) / 8,
        _ => function.bits(operands[0].as_reg()?) / 16,
    };
    let mut draft = Draft::of(function, pair);
    for position in (0..desc.slots().len()).filter(|&it| matches!(desc.slot_name(it), "offset0" | "offset1")) {
        let offset = desc.read_field(position, operands[position].as_imm()?) + distance / i64::from(bytes);
        if offset >= REACH || distance % i64::from(bytes) != 0 {
            return None;
        }
        draft.operands[position] = Operand::Imm(offset);
    }
    Some(draft)
}

/// The first sum is the least.
fn rebase(editor: &mut Editor, values: &Values, root: VReg, sums: &[Sum]) -> Option<()> {
    let first = sums.iter().map(|sum| &sum.pairs[0]).min_by_key(|&&pair| values.analyses.position[pair]).copied()?;

    let mut edit = editor.transaction();
    let base = new_base(&mut edit, first, root, sums[0].addend)?;
    for sum in sums {
        for &pair in &sum.pairs {
            let mut draft = moved(edit.function(), pair, sum.addend - sums[0].addend)?;
            draft.operands[edit.function().desc(pair).def_count()] = base;
            let new = draft.judge(edit.function()).ok()?;
            edit.replace_inst(pair, new, InstFlags::all());
        }
    }
    edit.commit(&[SHARED_BASE]).ok()
}
