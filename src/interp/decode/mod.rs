//! Turns a function into micro-ops, once, so that a run looks at no names and no tables.

mod alu;
mod calls;
mod control;
mod effect;
mod float_mode;
mod kills;
mod lanes;
mod layout;
mod memory;
mod modes;
mod operand;
mod reports;
mod selection;
mod setting;
mod wave;

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::frame::is_lowered;
use super::program::{BlockCode, Compute, Flag, MicroOp, Place, Program, Source};
use super::semantics::{Kernel, Name, Type, Unit, meaning};
use super::usage::Usages;
use crate::Function;
use crate::analysis::Cfg;
use crate::mir::{IdVec, Inst, Operand, RegFlags, RegOperand, Uses, check_shape};
use crate::target::{Desc, Opcode, OpcodeFlags, PhysReg, Role, Target};

use layout::Layout;
use modes::ExecModes;
pub(crate) use modes::awaits_mode;
use selection::Divergence;
pub(crate) use setting::{Results, Setting};

struct Decoder<'f> {
    function: &'f Function,
    target: &'f Target,
    layout: Layout,
    setting: &'f Setting,
    /// Whether the function is past frame lowering.
    is_lowered: bool,
    lds_size: u64,
    /// The registers that point to the stack, with their values on entry.
    pointers: Vec<(PhysReg, u64)>,
    modes: ExecModes,
    /// The mask without helper lanes and killed ones, in a function that has either.
    real_lanes: Option<Place>,
    /// For a function that comes straight from instruction selection, with the lane mask that stands for SCC.
    divergence: Option<(Divergence, Place)>,
    names: HashMap<Opcode, Rc<Name>>,
    /// The register through which each PHI receives its inputs.
    incoming: HashMap<Inst, Place>,
    constants: Vec<u64>,
    /// Only where results are observed, and with the number of the first temporary.
    uses: Option<(Uses, usize)>,
    /// The code of the current block, and the instruction that new steps belong to.
    code: BlockCode,
    inst: Option<Inst>,
    /// A jump that waits for the block's next branch.
    pending_jump: Option<(MicroOp, Option<Inst>)>,
    /// How many loads there have been.
    loads: usize,
    run_by_meaning: Vec<Opcode>,
}

/// An instruction whose operands fit its opcode.
#[derive(Clone, Copy)]
struct Instruction<'a> {
    id: Inst,
    opcode: Opcode,
    name: &'a Name,
    desc: Desc<'a>,
    operands: &'a [Operand],
}

impl Instruction<'_> {
    fn position(&self, slot_name: &str) -> Option<usize> {
        self.desc.position_of(slot_name)
    }

    /// 0 if the opcode lacks it.
    fn field(&self, slot_name: &str) -> i64 {
        self.immediate(self.position(slot_name))
    }

    fn role(&self, role: Role) -> i64 {
        self.immediate(self.desc.position(role))
    }

    fn immediate(&self, position: Option<usize>) -> i64 {
        let Some(position) = position else { return 0 };
        self.desc.read_field(position, self.operands.get(position).and_then(Operand::as_imm).unwrap_or(0))
    }

    fn is_move(&self) -> bool {
        matches!(self.name.first_word(), "MOV" | "MOVK" | "ACCVGPR")
    }

    fn moves_one_lane(&self) -> bool {
        matches!(&*self.name.operation, "READFIRSTLANE" | "READLANE" | "WRITELANE" | "SET_INACTIVE")
    }

    fn is_scalar_carry(&self) -> bool {
        let is_pseudo = self.name.unit == Unit::Scalar && self.name.types.is_empty();
        is_pseudo && matches!(&*self.name.operation, "ADD_CO" | "SUB_CO" | "UADDO" | "USUBO")
    }

    fn defs(&self) -> impl Iterator<Item = &RegOperand> {
        self.operands.iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def())
    }
}

pub(crate) fn decode(function: &Function, setting: &Setting) -> Program {
    let cfg = Cfg::new(function);
    let divergence = setting.is_just_selected.then(|| Divergence::of(function));
    let mut layout = Layout::new(function, |vreg| divergence.as_ref().is_some_and(|found| found.registers[vreg]));
    let divergence = divergence.map(|divergence| (divergence, layout.like(layout.exec)));
    let mut decoder = Decoder {
        function,
        target: function.target(),
        layout,
        divergence,
        setting,
        is_lowered: is_lowered(function),
        lds_size: function.lds_size,
        pointers: setting.frame.pointers(function),
        modes: ExecModes::new(function, &cfg, setting.samples_need_helpers),
        real_lanes: None,
        names: HashMap::new(),
        incoming: HashMap::new(),
        constants: Vec::new(),
        uses: match setting.results {
            Results::Observed { first_temporary } => Some((Uses::new(function), first_temporary)),
            Results::Unobserved | Results::Traced => None,
        },
        code: BlockCode::default(),
        inst: None,
        pending_jump: None,
        loads: 0,
        run_by_meaning: Vec::new(),
    };
    decoder.turn_on_helper_lanes();
    let mut blocks = IdVec::filled(function.block_capacity(), BlockCode::default());
    let mut phi_inputs = control::phi_inputs(function);
    let mut step_count = 0;
    for &block in cfg.order() {
        decoder.block(block, &cfg, &std::mem::take(&mut phi_inputs[block]));
        step_count += decoder.code.steps.len();
        blocks[block] = std::mem::take(&mut decoder.code);
    }
    let mut arguments = decoder.layout.arguments(function, function.tracks_liveness);
    let Decoder { layout: Layout { words, virtuals, physicals, exec, .. }, constants, run_by_meaning, .. } = decoder;
    arguments.retain(|argument| decoder.pointers.iter().all(|pointer| pointer.0 != argument.0));
    let place_of = |register| physicals.iter().find(|known| known.0 == register).map(|known| known.1);
    Program {
        entry: control::entry(function, &cfg),
        awaits_mode: decoder.modes.unresolved,
        is_just_selected: setting.is_just_selected,
        usages: Usages::new(cfg.order().iter().map(|&block| &blocks[block]), words, physicals.len(), decoder.loads),
        pointers: decoder.pointers.iter().filter_map(|&(register, value)| Some((place_of(register)?, value))).collect(),
        stack_data: setting.frame.data(),
        blocks,
        step_count,
        words,
        virtuals,
        physicals,
        arguments,
        run_by_meaning,
        exec,
        constants,
    }
}

/// Whether the opcode computes its real result, as opposed to an unknown function of its operands.
#[cfg(test)]
pub(super) fn has_semantics(target: &Target, opcode: Opcode) -> bool {
    let name = Name::parse(target.opcode_name(opcode));
    super::semantics::kernel(&name).is_some()
        || control::is_modelled(&name)
        || kills::is_modelled(target.opcode_name(opcode))
        || lanes::is_modelled(&name)
        || wave::is_modelled(&name)
        || target.opcode_name(opcode).starts_with(lanes::INTEGER_MATRIX)
        || memory::Transfer::of(&name).is_some()
}

impl Decoder<'_> {
    fn with_instruction(&mut self, inst: Inst, decode: impl FnOnce(&mut Self, Instruction)) {
        let function = self.function;
        let target = self.target;
        let opcode = function.opcode(inst);
        let operands = function.operands(inst);
        self.inst = Some(inst);
        let is_placed = |operand: &Operand| operand.vreg().is_none_or(|vreg| self.layout.virtuals[vreg].is_some());
        if check_shape(target, opcode, operands).is_err() || !operands.iter().all(is_placed) {
            return self.emit(MicroOp::Unsupported);
        }
        let name = self.names.entry(opcode).or_insert_with(|| Name::parse(target.opcode_name(opcode)).into()).clone();
        decode(self, Instruction { id: inst, opcode, name: &name, desc: target.desc(opcode), operands });
    }

    /// Decodes an instruction where it stands in its block.
    fn in_place(&mut self, inst: Instruction) {
        self.report_sources(inst.id);
        match self.divergence {
            Some((_, conditions)) => self.selected_instruction(inst, conditions),
            None => self.instruction(inst),
        }
        self.report_operands(inst.id, true);
    }

    fn instruction(&mut self, inst: Instruction) {
        let is_named = inst.name.unit != Unit::Other && !inst.name.types.is_empty();
        let is_alu = (is_named || inst.desc.meaning().is_some_and(meaning::can_run))
            && !effect::has_effects(self.target, inst.desc)
            && !inst.desc.is(OpcodeFlags::MAY_LOAD);
        if control::is_modelled(inst.name) {
            self.control(inst)
        } else if lanes::is_modelled(inst.name) {
            self.cross_lanes(inst)
        } else if calls::is_modelled(inst.name) {
            self.call_or_return(inst)
        } else if wave::is_modelled(inst.name) {
            self.wave_operation(inst)
        } else if let Some(field) = float_mode::written_field(inst) {
            self.set_mode(inst, field)
        } else if memory::is_spill(inst.name) {
            self.spill(inst)
        } else if inst.is_scalar_carry() {
            self.scalar_carry(inst)
        } else if kills::is_modelled(self.target.opcode_name(inst.opcode)) {
            self.kill(inst)
        } else if inst.opcode == Opcode::INLINEASM_BR {
            self.asm_goto(inst)
        } else if inst.desc.is(OpcodeFlags::BRANCH) {
            self.branch_by_meaning(inst)
        } else if is_alu {
            self.alu(inst)
        } else if self.does_nothing(inst) {
            return;
        } else {
            self.effect(inst)
        }
        self.report_results(inst);
        if self.function.writes_exec(inst.id) {
            self.emit(MicroOp::ExecChanged);
        }
        if inst.desc.is(OpcodeFlags::RETURN) && !wave::is_modelled(inst.name) {
            self.emit(MicroOp::Return);
        }
    }

    fn emit(&mut self, step: MicroOp) {
        self.code.steps.push((step, self.inst));
    }

    /// A step of a larger instruction.
    fn apply(&mut self, kernel: Kernel, result: Place, sources: &[Source]) {
        self.emit(MicroOp::Compute(Box::new(plain(kernel, result, sources))));
    }

    /// `result` gets `chosen` in the lanes of the mask, and `otherwise` in the rest.
    fn select(&mut self, result: Place, mask: Place, chosen: Source, otherwise: Source) {
        let flag_in = Some(Flag::PerLane(mask.into()));
        self.emit(MicroOp::Compute(Box::new(Compute {
            flag_in,
            ..plain(Kernel::SELECT, result, &[otherwise, chosen])
        })));
    }
}

fn plain(kernel: Kernel, result: Place, sources: &[Source]) -> Compute {
    let ty = Type::Unsigned(if result.bits > 32 { 64 } else { 32 });
    Compute {
        kernel,
        result_type: ty,
        source_type: ty,
        saturate: false,
        table: 0,
        meaning: None,
        sources: SmallVec::from_slice(sources),
        flag_in: None,
        result: Some(result),
        flag_out: None,
        operation: None,
    }
}

fn is_undef(reg: &RegOperand) -> bool {
    reg.is(RegFlags::UNDEF) && !reg.is_def()
}
