//! Shapes whose inactive lanes matter: whole-wave and whole-quad code, and matrices under divergence.

use super::instruction::Request;
use super::{Generator, Shape, control, float, integer, read_physical, with_flags};
use crate::mir::{Operand, RegFlags};
use crate::target::{Bank, Element, Role, SubReg};

/// What may feed a value that is computed with more lanes on. None has a side effect, or writes exec.
const FEEDERS: &[(u32, Shape)] = &[
    (4, integer::any),
    (3, integer::flag_reader),
    (3, integer::lane_mask),
    (3, integer::lane_read),
    (2, integer::copies),
    (1, integer::carry_chain),
    (1, float::any),
    (2, set_inactive),
];

/// A value that `si-wqm` computes with more lanes on, and a lane mask from within that is then anded with exec.
pub(super) fn widened(generator: &mut Generator) -> Option<()> {
    // A fold may rightly remove an arm, and the helper lanes of all earlier code would go with a `WQM` in it.
    let name = if generator.has_helper_lanes && !generator.is_in_uniform_if() {
        generator.pick(["WQM", "WQM", "WQM", "SOFT_WQM", "STRICT_WWM"])
    } else {
        generator.pick(["STRICT_WWM", "STRICT_WWM", "STRICT_WQM"])
    };
    let (mask, value) = generator.isolated(|this| {
        let sources = [Operand::Imm(this.pick([0, 1, 31])), this.input(Bank::Vector, 32)];
        let compare = this.one_of(&["V_CMP_LT_U32_e64", "V_CMP_NE_U32_e64", "V_CMP_GT_I32_e64"])?;
        let mask = this.compute(compare, &Request::plain().with_sources(&sources))?;
        for _ in 0..this.rng.u8(..3) {
            this.weighted(FEEDERS)(this);
        }
        let last = this.scope.last().map(|&vreg| Operand::read(vreg, SubReg::WHOLE));
        let last = last.unwrap_or_else(|| this.value(Bank::Vector, 32, Element::I32));
        let last = this.fit(last, 32);
        let sources = [Operand::Imm(0), this.through_copies(last, Bank::Vector), mask];
        let mut value = this.compute(this.opcode("V_CNDMASK_B32_e64"), &Request::plain().with_sources(&sources))?;
        if this.rng.bool() {
            let reader = this.one_of(&["V_READLANE_B32", "V_READFIRSTLANE_B32", "V_MOV_B32_dpp"])?;
            let read = this.compute(reader, &Request::plain().with(Role::Src0, value))?;
            value = this.copy(read, Bank::Vector);
        }
        Some((mask, value))
    })?;
    let opcode = generator.opcode(name);
    let result = generator.register(Bank::Vector, 32);
    let is_early = generator.target.desc(opcode).slots()[0].early_clobber;
    let flags = if is_early { RegFlags::EARLY_CLOBBER } else { RegFlags::empty() };
    generator.push(opcode, &[with_flags(Operand::def(result), flags), value]);
    // Were it to die, the lanes of all that feeds it would change.
    let start = generator.scope.len();
    let result = Operand::read(result, SubReg::WHOLE);
    generator.publish(result);
    generator.facts[result.vreg()?].unread = true;
    generator.observe("S_NOP", start);
    let mut sources = [mask, read_physical(generator.sets.exec)];
    generator.rng.shuffle(&mut sources);
    generator.finish_with(generator.mask_opcode("S_AND_B"), &Request::plain().with_sources(&sources))
}

fn set_inactive(generator: &mut Generator) -> Option<()> {
    // It would need helper lanes too, for only as long as a fold keeps it alive.
    let opcode = generator.sets.find("V_SET_INACTIVE_B32").filter(|_| !generator.has_helper_lanes)?;
    let sources = [
        generator.variable(Bank::Vector, 32),
        generator.value(Bank::Vector, 32, Element::I32),
        generator.undefined(Bank::Scalar, generator.mask_bits()),
    ];
    generator.finish_with(opcode, &Request::plain().with_sources(&sources))
}

/// Matrices that all lanes make, multiplied where only some are active.
pub(super) fn divergent_matrix(generator: &mut Generator) -> Option<()> {
    let opcode = generator.choose(&generator.sets.matrix)?;
    let desc = generator.target.desc(opcode);
    let mut request = Request::plain();
    let constant = generator.pick([Role::Src0, Role::Src1]);
    for role in Role::SOURCES {
        let bits = generator.target.class(desc.class(desc.position(role)?)?).bits;
        let matrix = generator.defined(|this| {
            if role == constant {
                this.any_constant(Bank::Vector, bits, Element::V2f16)
            } else {
                this.variable(Bank::Vector, bits)
            }
        });
        request = request.with(role, matrix);
    }
    // The peak of register pressure then lies before the branch, where sinking the constant lowers it.
    let start = generator.scope.len();
    let wide = generator.input(Bank::Vector, 128);
    let ballast = generator.tuple(Bank::Vector, &[wide; 8]);
    generator.publish(ballast);
    generator.observe("S_NOP", start);
    generator.scope.truncate(start);
    control::diverge(generator);
    generator.finish_with(opcode, &request)
}

impl Generator<'_> {
    /// Builds straight-line code that shares only the function's inputs with the rest. A fold may rightly cut a value
    /// off from a `STRICT_WWM`, and any other reader of that value would then see other lanes.
    fn isolated<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let scope = std::mem::take(&mut self.scope);
        let first_vreg = self.function.regs.len();
        let has_debug_values = std::mem::take(&mut self.has_debug_values);
        self.written.clear();
        self.is_isolated = true;
        let result = build(self);
        (self.scope, self.has_debug_values, self.is_isolated) = (scope, has_debug_values, false);
        self.written.clear();
        self.forget_definedness(first_vreg);
        result
    }
}
