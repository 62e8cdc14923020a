//! Two conversions that are packed into a word: the second writes the high half of the first's result instead.

use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Inst, Operand, RegFlags, RegOperand, has_blank_fields, implicit_operands};
use crate::passes::fold::analyses::Freedom;
use crate::passes::fold::values::Values;
use crate::target::Role;

/// The SDWA fields that write the high half, keep the low one, and read all of the source.
const SELECTORS: [(&str, i64); 3] = [("dst_sel", 5), ("dst_unused", 2), ("src0_sel", 6)];

pub(super) fn fold(editor: &mut Editor, values: &Values, inst: Inst, site: Site) -> Option<()> {
    let (function, target) = (&*editor.function, editor.function.target());
    let (_, desc, operands) = function.contents(inst);
    // The pack would flush denormals and quiet NaNs, which the conversions have done.
    let (input_denormals, output_denormals) = function.mode.denormals(16);
    let changes_nothing = (input_denormals || !output_denormals) && values.analyses.knows_float_mode(site.block);
    let is_plain = has_blank_fields(desc, operands) && values.analyses.freedom(inst) == Freedom::Free;
    (changes_nothing && is_plain && !function.may_trap(inst)).then_some(())?;
    let conversion = |role| {
        let (vreg, read) = operands[desc.position(role)?].as_virtual()?;
        let def = editor.uses.def(vreg).filter(|_| read.sub.is_whole() && !read.is(RegFlags::UNDEF))?;
        let is_private = editor.uses.count(vreg) == 1 && !function.regs[vreg].tracked;
        let is_here = values.site(editor, def) == Some(site) && values.analyses.freedom(def) == Freedom::Free;
        let twin = target.high_half_twin(function.opcode(def))?;
        (is_private && is_here && !function.may_trap(def)).then_some((*read, def, target.desc(twin)))
    };
    let ((low, ..), (_, high, twin)) = (conversion(Role::Src0)?, conversion(Role::Src1)?);
    let (data, old, sources) = function.contents(high);
    let slot = |position: usize| {
        let name = twin.slot_name(position);
        let selector = SELECTORS.iter().find(|it| it.0 == name).map(|it| Operand::Imm(it.1));
        let carried = || (0..old.slots().len()).find(|&at| old.slot_name(at) == name).map(|at| sources[at]);
        selector.or_else(carried).filter(|operand| !operand.is_physical())
    };
    let mut draft = Draft { opcode: twin.opcode, operands: (0..twin.slots().len()).map(slot).collect::<Option<_>>()? };
    draft.operands[0] = operands[0];
    draft.operands.extend(implicit_operands(target, twin.opcode));
    draft.operands.push(Operand::Reg(RegOperand { flags: RegFlags::IMPLICIT, tied: Some(0), ..low }));
    let (encoding, flags) = (draft.encoding(function).filter(|_| twin.is_creatable())?, data.flags);
    editor.begin(&[Rule::PackHalves]).map(|()| editor.recompute(inst, &draft, &encoding, flags))
}
