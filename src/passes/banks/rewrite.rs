//! Puts the copies that a plan asks for at the edges of a web.

use hashbrown::HashMap;

use super::plan::Plan;
use super::web::Webs;
use crate::analysis::Read;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Block, Function, Inst, InstFlags, Operand, Place, Reg, RegFlags, RegOperand, VReg};
use crate::target::{Bank, Banks, ClassId, OpcodeFlags, SubReg};

/// Returns the copies that may now stay within one bank.
pub(super) fn apply(editor: &mut Editor, webs: &Webs, plan: Plan) -> Option<Vec<Inst>> {
    editor.begin(&[match webs.shift.to {
        Bank::Scalar => Rule::ScalarWeb,
        Bank::Vector => Rule::VectorWeb,
        Bank::Accumulator => Rule::AccumulatorWeb,
    }])?;
    editor.edits += 1;
    for (read, rebuilt) in plan.rebuilt {
        rebuilt.feed(editor, read, webs.placement.feeding(editor.function, read).0);
    }
    let mut copies = HashMap::new();
    for (read, class) in plan.copied_in {
        let (place, owner) = place_of_input(editor, webs, read);
        let source = read.operand(editor.function);
        let copy = *copies.entry((source.reg, source.sub, owner)).or_insert_with(|| copy(editor, read, class, place));
        editor.replace(read.inst, read.position(), Operand::read(copy, SubReg::WHOLE));
    }
    // A member's reads come in layout order, so the first one of a block and region makes the copy.
    let mut copies = HashMap::new();
    for (read, class) in plan.copied_out {
        let (source, (place, site)) = (read.operand(editor.function), webs.placement.feeding(editor.function, read));
        let key = (source.reg, source.sub, class, site.block, site.region);
        let copy = *copies.entry(key).or_insert_with(|| copy(editor, read, class, place));
        let operand = RegOperand { reg: Reg::Virtual(copy), sub: SubReg::WHOLE, ..source };
        editor.replace(read.inst, read.position(), Operand::Reg(operand));
    }
    Some(plan.copies)
}

fn copy(editor: &mut Editor, read: Read, class: ClassId, place: Place) -> VReg {
    let (source, result) = (read.operand(editor.function), editor.new_vreg(class));
    let source = Operand::Reg(RegOperand::new(source.reg, source.sub, RegFlags::empty()));
    editor.insert(place, &Draft::copy(Operand::def(result), source), &Default::default(), read.inst);
    result
}

/// Where the copy of a PHI's input goes: after the definition, or else at the end of the predecessor, which it
/// then names. That is when lanes of the edge may be inactive after the definition, or that runs more often.
fn place_of_input(editor: &Editor, webs: &Webs, read: Read) -> (Place, Option<Block>) {
    let function = &*editor.function;
    let (source, (at_edge, edge)) = (read.operand(function), webs.placement.feeding(function, read));
    let early = source.vreg().and_then(|vreg| editor.uses.def(vreg)).and_then(|def| {
        let (place, site) = webs.placement.after(function, def)?;
        let wrote_all_lanes = function.banks(source.reg) != Banks::SCALAR && writes_active_lanes_only(function, def);
        let is_rarer = webs.weights[site.block] <= webs.weights[edge.block];
        (is_rarer && (site.region == edge.region || wrote_all_lanes)).then_some(place)
    });
    early.map_or((at_edge, Some(edge.block)), |place| (place, None))
}

/// Whether a copy just after the instruction takes along every lane that has a value in its result.
pub(super) fn writes_active_lanes_only(function: &Function, def: Inst) -> bool {
    function.opcode(def) != crate::target::Opcode::PHI
        && !function.is(def, OpcodeFlags::CROSS_LANE | OpcodeFlags::FIXED_OPERANDS)
        && !function.inst(def).flags.intersects(InstFlags::BUNDLED)
        && !function.writes_exec(def)
}
