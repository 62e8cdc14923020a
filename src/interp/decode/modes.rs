//! Whole-wave and whole-quad mode: the lanes with which LLVM's `si-wqm` pass will run each instruction.
//!
//! Whatever feeds a `STRICT_WWM` runs in every lane, and whatever feeds a `STRICT_WQM` in whole quads. A `WQM`, or a
//! sample that takes derivatives, turns on helper lanes from the function's entry until the last such instruction.
//! Only side effects have to leave those out. Any other instruction that feeds none of them may run either way, as
//! the scheduler places it; here it has them on unless it reads exec as a value, so that relying on either shows.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Decoder;
use super::effect::has_effects;
use super::kills::has_kills;
use super::lanes::set_inactive_values;
use crate::analysis::Cfg;
use crate::interp::lanes::whole_quads;
use crate::interp::program::{MicroOp, Place, Source};
use crate::interp::semantics::Kernel;
use crate::legality::check_ssa;
use crate::mir::{Function, IdVec, Inst, Operand, Uses};
use crate::target::{Opcode, OpcodeFlags};

pub(super) const WHOLE_QUADS: Kernel = Kernel { run: |x| whole_quads(x.a), ..Kernel::IS_NONZERO };

/// The export targets of dual-source blending, which read whole quads.
const DUAL_SOURCE_TARGETS: [i64; 2] = [21, 22];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum ExecMode {
    #[default]
    AsWritten,
    /// Without helper lanes.
    Exact,
    StrictQuads,
    WholeWave,
}

#[derive(Default)]
pub(super) struct ExecModes {
    /// Without the instructions that run as written.
    modes: HashMap<Inst, ExecMode>,
    /// Whether helper lanes are still needed at each instruction, if they ever are.
    needs_helpers: Option<IdVec<Inst, bool>>,
    /// `si-wqm` has run, so the function sets exec itself.
    pub are_explicit: bool,
    /// An instruction that needs a mode, in a function that has left SSA form and not met `si-wqm` yet.
    pub unresolved: Option<Inst>,
}

/// Whether the opcode samples at a level of detail that it works out from the other lanes of its quad.
pub(super) fn takes_derivatives(opcode: &str) -> bool {
    ["IMAGE_SAMPLE_", "IMAGE_GATHER4", "IMAGE_GET_LOD_"].iter().any(|family| opcode.starts_with(family))
        && !opcode.split('_').any(|word| matches!(word, "L" | "LZ" | "D" | "CD"))
}

/// An instruction that `si-wqm` starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Root {
    StrictWave,
    SetInactive,
    StrictQuads,
    /// It runs in whole quads itself, but its sources need not.
    ParameterLoad,
    Quads,
    /// Like `Quads` in a function that has one of those, and otherwise a copy.
    SoftQuads,
}

impl Root {
    fn of(function: &Function, inst: Inst) -> Option<Self> {
        let export_target = || function.operands(inst).first().and_then(Operand::as_imm).unwrap_or(0);
        Some(match function.target().opcode_name(function.opcode(inst)) {
            "STRICT_WWM" => Self::StrictWave,
            "V_SET_INACTIVE_B32" | "V_SET_INACTIVE_B64" => Self::SetInactive,
            "STRICT_WQM" => Self::StrictQuads,
            "EXP" | "EXP_DONE" | "EXP_ROW" | "EXP_ROW_DONE" if DUAL_SOURCE_TARGETS.contains(&export_target()) => {
                Self::StrictQuads
            }
            "LDS_PARAM_LOAD" | "LDS_DIRECT_LOAD" | "DS_PARAM_LOAD" | "DS_DIRECT_LOAD" => Self::ParameterLoad,
            "WQM" => Self::Quads,
            "SOFT_WQM" => Self::SoftQuads,
            name => takes_derivatives(name).then_some(Self::Quads)?,
        })
    }
}

/// For each instruction, those that define what it reads.
struct DataFlow(IdVec<Inst, SmallVec<[Inst; 4]>>);

impl DataFlow {
    /// A physical register is taken to come from its latest write in `order`.
    fn new(function: &Function, uses: &Uses, order: &[Inst]) -> Self {
        let mut sources = IdVec::filled(function.inst_capacity(), SmallVec::new());
        let mut writers = HashMap::new();
        let exec = function.target().roles().exec;
        for &inst in order {
            let operands = function.operands(inst);
            let units = |is_def| {
                let regs = operands.iter().filter_map(Operand::as_reg).filter(move |reg| reg.is_def() == is_def);
                let regs = regs.filter_map(|reg| reg.physical());
                regs.filter(move |&reg| exec.is_none_or(|exec| !exec.overlaps(reg))).flat_map(|reg| reg.units())
            };
            sources[inst].extend(operands.iter().filter_map(Operand::used_vreg).filter_map(|vreg| uses.def(vreg)));
            sources[inst].extend(units(false).filter_map(|unit| writers.get(&unit).copied()));
            writers.extend(units(true).map(|unit| (unit, inst)));
        }
        Self(sources)
    }

    /// The seeds and all that feeds them, up to the instructions that `stops`.
    fn feeders(&self, seeds: impl Iterator<Item = Inst>, stops: impl Fn(Inst) -> bool) -> IdVec<Inst, bool> {
        let mut found = IdVec::filled(self.0.len(), false);
        let mut work = seeds.collect::<Vec<_>>();
        while let Some(inst) = work.pop() {
            if !stops(inst) && !std::mem::replace(&mut found[inst], true) {
                work.extend(&self.0[inst]);
            }
        }
        found
    }
}

impl ExecModes {
    pub fn needs_helpers_at(&self, inst: Inst) -> bool {
        self.needs_helpers.as_ref().is_some_and(|needed| needed[inst])
    }

    pub fn new(function: &Function, cfg: &Cfg, samples_need_helpers: bool) -> Self {
        let order: Vec<Inst> = cfg.order().iter().flat_map(|&block| function.insts(block)).collect();
        let mut roots: Vec<(Inst, Root)> =
            order.iter().filter_map(|&inst| Some((inst, Root::of(function, inst)?))).collect();
        let name = |inst| function.target().opcode_name(function.opcode(inst));
        roots.retain(|root| samples_need_helpers || !takes_derivatives(name(root.0)));
        if roots.is_empty() {
            return Self::default();
        }
        // A vote within quads is an `S_WQM` too, but `si-wqm` leaves none of the pseudo-instructions.
        let is_pseudo = |root: &(Inst, Root)| matches!(name(root.0), "WQM" | "SOFT_WQM" | "STRICT_WQM" | "STRICT_WWM");
        let has_switch = (turns_on_helpers(function)
            || function.has_opcode("ENTER_STRICT_WWM")
            || function.has_opcode("ENTER_STRICT_WQM"))
            && !roots.iter().any(is_pseudo);
        // A function without virtual registers passes for one in SSA form.
        if has_switch && function.is_allocated() {
            return Self { are_explicit: true, ..Self::default() };
        }
        let Ok(uses) = check_ssa(function, cfg) else {
            let are_explicit = function.is_allocated() || has_switch;
            return Self { are_explicit, unresolved: (!are_explicit).then_some(roots[0].0), ..Self::default() };
        };
        let flow = DataFlow::new(function, &uses, &order);
        let is_control = |inst| function.is(inst, OpcodeFlags::TERMINATOR) || function.writes_exec(inst);
        let is_effect = |inst| has_effects(function.target(), function.desc(inst));
        // Dead code is gone by the time that `si-wqm` runs.
        let live = flow.feeders(order.iter().copied().filter(|&inst| is_control(inst) || is_effect(inst)), |_| false);
        roots.retain(|root| live[root.0]);
        let of_kind = |kind| roots.iter().filter(move |root| root.1 == kind).map(|root| root.0);
        let sources_of = |kind| of_kind(kind).flat_map(|root| flow.0[root].iter().copied());

        let is_never_strict = |inst| {
            is_control(inst)
                || (is_effect(inst) && !function.is(inst, OpcodeFlags::CALL))
                || Root::of(function, inst) == Some(Root::SetInactive)
        };
        let inactive_values = of_kind(Root::SetInactive).filter_map(|root| {
            uses.def(function.operands(root).get(set_inactive_values(function.desc(root))[1])?.vreg()?)
        });
        let whole_wave = flow.feeders(sources_of(Root::StrictWave).chain(inactive_values), is_never_strict);
        let mut strict_quads = flow.feeders(sources_of(Root::StrictQuads), is_never_strict);
        for load in of_kind(Root::ParameterLoad) {
            strict_quads[load] = true;
        }

        let soft = of_kind(Root::SoftQuads).chain(of_kind(Root::SetInactive));
        let quad_roots: Vec<Inst> =
            of_kind(Root::Quads).chain(soft.filter(|_| of_kind(Root::Quads).next().is_some())).collect();
        let needs_helpers = leading_to(function, cfg, &quad_roots);
        let quads = flow.feeders(quad_roots.iter().copied(), is_effect);
        let exec_writes = order.iter().copied().filter(|&inst| needs_helpers[inst] && function.writes_exec(inst));
        let masks = flow.feeders(exec_writes, |inst| function.is(inst, OpcodeFlags::VECTOR));
        // Helper lanes have stacks of their own, and may load what they have stored.
        let is_private = |inst| function.memory_accesses(inst).iter().any(|access| access.operand.address_space == 5);
        let keeps_helpers = |inst| quads[inst] || masks[inst] || is_control(inst) || is_private(inst);

        let mode = |inst| {
            if whole_wave[inst] {
                Some(ExecMode::WholeWave)
            } else if strict_quads[inst] {
                Some(ExecMode::StrictQuads)
            } else {
                (needs_helpers[inst]
                    && !keeps_helpers(inst)
                    && (is_effect(inst) || reads_exec_as_value(function, inst)))
                .then_some(ExecMode::Exact)
            }
        };
        let modes = order.iter().filter_map(|&inst| Some((inst, mode(inst)?))).collect();
        Self { modes, needs_helpers: (!quad_roots.is_empty()).then_some(needs_helpers), ..Self::default() }
    }
}

/// Whether the function needs a mode, and is at a stage at which its lanes cannot be worked out.
pub(crate) fn awaits_mode(function: &Function) -> bool {
    ExecModes::new(function, &Cfg::new(function), true).unresolved.is_some()
}

pub(super) fn turns_on_helpers(function: &Function) -> bool {
    function.has_opcode("S_WQM_B32") || function.has_opcode("S_WQM_B64")
}

fn reads_exec_as_value(function: &Function, inst: Inst) -> bool {
    let explicit = function.operands(inst).iter().filter(|operand| !operand.is_implicit());
    let mut regs = explicit.filter_map(|operand| operand.as_reg()?.physical());
    regs.any(|reg| function.target().roles().exec.is_some_and(|exec| exec.overlaps(reg)))
}

/// The instructions from which a path leads to one of the goals, and the goals themselves.
fn leading_to(function: &Function, cfg: &Cfg, goals: &[Inst]) -> IdVec<Inst, bool> {
    let mut found = IdVec::filled(function.inst_capacity(), false);
    let mut work = goals.to_vec();
    let mut entered = IdVec::filled(function.block_capacity(), false);
    let mut blocks = Vec::new();
    loop {
        if let Some(inst) = work.pop() {
            if !std::mem::replace(&mut found[inst], true) {
                match function.previous(inst) {
                    Some(previous) => work.push(previous),
                    None => blocks.extend(function.block_of(inst)),
                }
            }
            continue;
        }
        let Some(block) = blocks.pop() else { return found };
        for &before in cfg.predecessors(block) {
            if !std::mem::replace(&mut entered[before], true) {
                match function.last(before) {
                    Some(last) => work.push(last),
                    None => blocks.push(before),
                }
            }
        }
    }
}

impl Decoder<'_> {
    /// Starts the function: keeps the mask of the real lanes, and turns on helper lanes if it needs them.
    pub(super) fn turn_on_helper_lanes(&mut self) {
        if self.modes.unresolved.is_some() {
            self.code.steps.push((MicroOp::Unsupported, self.modes.unresolved));
        }
        let exec = self.layout.exec;
        if self.modes.needs_helpers.is_some() || has_kills(self.function) {
            let real = self.layout.like(exec);
            self.emit(MicroOp::Move(real, exec.into()));
            self.real_lanes = Some(real);
        }
        if self.modes.needs_helpers.is_some() {
            self.set_exec(WHOLE_QUADS, &[exec.into()]);
        }
    }

    /// Decodes an instruction, or a part of one, with the lanes that it will have.
    pub(super) fn in_mode_of(&mut self, inst: Inst, decode: impl FnOnce(&mut Self)) {
        self.inst = Some(inst);
        let exec = self.layout.exec;
        let real = self.real_lanes.map_or(Source::constant(u64::MAX), Source::from);
        // The inputs of a PHI are sent from blocks that may still need their helper lanes.
        let is_phi = self.function.opcode(inst) == Opcode::PHI;
        if self.modes.needs_helpers.as_ref().is_some_and(|needed| !needed[inst] && !is_phi) {
            self.set_exec(Kernel::AND, &[exec.into(), real]);
        }
        let (kernel, operand) = match self.modes.modes.get(&inst).copied().unwrap_or_default() {
            ExecMode::AsWritten => return decode(self),
            ExecMode::Exact => (Kernel::AND, real),
            ExecMode::StrictQuads => (WHOLE_QUADS, real),
            ExecMode::WholeWave => (Kernel::OR, Source::constant(u64::MAX)),
        };
        self.with_exec(kernel, operand, decode);
    }

    pub(super) fn in_whole_wave(&mut self, decode: impl FnOnce(&mut Self)) {
        self.with_exec(Kernel::OR, Source::constant(u64::MAX), decode);
    }

    fn with_exec(&mut self, kernel: Kernel, operand: Source, decode: impl FnOnce(&mut Self)) {
        let exec = self.layout.exec;
        let saved: Place = self.layout.like(exec);
        self.emit(MicroOp::Move(saved, exec.into()));
        self.set_exec(kernel, &[exec.into(), operand]);
        decode(self);
        self.emit(MicroOp::Move(exec, saved.into()));
        self.emit(MicroOp::ExecChanged);
    }

    fn set_exec(&mut self, kernel: Kernel, sources: &[Source]) {
        self.apply(kernel, self.layout.exec, sources);
        self.emit(MicroOp::ExecChanged);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Architecture;
    use crate::mir::Place;

    /// The fold learns from the tables what widens exec, and this file has a list of its own.
    #[test]
    fn the_fold_knows_the_same_instructions_to_widen_exec() {
        for version in [19, 22] {
            let target = Architecture::amdgpu_of_llvm(version).unwrap().target("gfx1100", "").unwrap();
            let mut function = Function::new("all", &target);
            let block = function.new_block();
            let mut disagreements = Vec::new();
            for opcode in target.opcodes() {
                for first_operand in [0, 20, 21, 22, 23] {
                    let inst = function.insert(Place::End(block), opcode, &[Operand::Imm(first_operand)]);
                    if function.widens_exec(inst) != Root::of(&function, inst).is_some() {
                        disagreements.push(target.opcode_name(opcode));
                    }
                }
            }
            disagreements.dedup();
            // A shader's outputs need whole quads only under an attribute of its IR, which the fold has to assume.
            assert_eq!(disagreements, ["SI_RETURN_TO_EPILOG"], "LLVM {version}");
        }
    }
}
