//! Puts the copies that a plan asks for at the edges of a web.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::plan::Plan;
use super::web::Webs;
use crate::analysis::Read;
use crate::edit::{Draft, Editor, Transaction};
use crate::mir::{Block, Function, Inst, InstFlags, Operand, Place, Reg, RegFlags, RegOperand, VReg};
use crate::target::{Banks, ClassId, Opcode, OpcodeFlags, SubReg};

/// `None` if one of them would be illegal.
pub(super) fn add_edges(edit: &mut Transaction, webs: &Webs, plan: &Plan) -> Option<()> {
    for (read, rebuilt) in &plan.rebuilt {
        let (place, _) = webs.placement.feeding(edit.function(), *read);
        rebuilt.feed(edit, *read, place)?;
    }
    let mut copies = HashMap::new();
    for &(read, class) in &plan.copied_in {
        let (place, owner) = place_of_input(edit, webs, read);
        let source = read.operand(edit.function());
        let copy = match copies.entry((source.reg, source.sub, owner)) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(copy(edit, read, class, place)?),
        };
        edit.replace_operand(read.inst, read.position(), Operand::read(copy, SubReg::WHOLE));
    }
    // A member's reads come in layout order, so the first one of a block and region makes the copy.
    let mut copies = HashMap::new();
    for &(read, class) in &plan.copied_out {
        let (place, site) = webs.placement.feeding(edit.function(), read);
        let source = read.operand(edit.function());
        let copy = match copies.entry((source.reg, source.sub, class, site.block, site.region)) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(copy(edit, read, class, place)?),
        };
        let operand = RegOperand { reg: Reg::Virtual(copy), sub: SubReg::WHOLE, ..source };
        edit.replace_operand(read.inst, read.position(), Operand::Reg(operand));
    }
    Some(())
}

fn copy(edit: &mut Transaction, read: Read, class: ClassId, place: Place) -> Option<VReg> {
    let source = read.operand(edit.function());
    let source = Operand::Reg(RegOperand::new(source.reg, source.sub, RegFlags::empty()));
    let result = edit.new_vreg(class);
    let copy = Draft::copy(Operand::def(result), source).judge(edit.function()).ok()?;
    edit.insert_inst(place, copy, read.inst);
    Some(result)
}

/// Where the copy of a PHI's input goes: after the definition, or else at the end of the predecessor, which it
/// then names. That is when lanes of the edge may be inactive after the definition, or that runs more often.
fn place_of_input(editor: &Editor, webs: &Webs, read: Read) -> (Place, Option<Block>) {
    let function = editor.function();
    let source = read.operand(function);
    let (at_edge, edge) = webs.placement.feeding(function, read);
    if let Some(def) = source.vreg().and_then(|vreg| editor.uses().def(vreg))
        && let Some((after_def, site)) = webs.placement.after(function, def)
    {
        let wrote_all_lanes = function.banks(source.reg) != Banks::SCALAR && writes_active_lanes_only(function, def);
        let is_rarer = webs.weights[site.block] <= webs.weights[edge.block];
        if is_rarer && (site.region == edge.region || wrote_all_lanes) {
            return (after_def, None);
        }
    }
    (at_edge, Some(edge.block))
}

/// Whether a copy just after the instruction takes along every lane that has a value in its result.
pub(super) fn writes_active_lanes_only(function: &Function, def: Inst) -> bool {
    function.opcode(def) != Opcode::PHI
        && !function.is(def, OpcodeFlags::CROSS_LANE | OpcodeFlags::FIXED_OPERANDS)
        && !function.inst(def).flags.intersects(InstFlags::BUNDLED)
        && !function.writes_exec(def)
}
