//! Webs: registers of one bank that copies, tuples and PHIs join, and that change bank together or not at all.

use super::plan::Plan;
use super::{Shift, rewrite};
use crate::analysis::{Cfg, Placement, Read};
use crate::edit::Editor;
use crate::mir::{Block, Function, Groups, IdVec, Inst, InstFlags, Reg, Uses, VReg};
use crate::passes::transfers::{self, is_ordinary, is_transfer, source_positions};
use crate::target::{Bank, Banks, ClassId, Opcode, OpcodeFlags, SubReg, WORD};

/// A block is taken to run this many times as often as the code around its loop.
const TRIPS: u64 = 8;
const MAX_WEIGHT: u64 = TRIPS.pow(6);

/// What holds for all webs of one shift.
pub(super) struct Survey<'a> {
    pub cfg: &'a Cfg,
    pub shift: Shift,
    pub placement: Placement,
    pub reads: Groups<VReg, Read>,
    /// How often each block runs.
    pub weights: IdVec<Block, u64>,
    /// For a register whose definition could write the other bank, its class there.
    new_classes: IdVec<VReg, Option<ClassId>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub vreg: VReg,
    pub def: Inst,
    pub old_class: ClassId,
    pub new_class: ClassId,
}

/// Shifts each web that gains by it. Returns the copies that may now stay within one bank.
pub(super) fn shift_all(editor: &mut Editor, cfg: &Cfg, shift: Shift) -> Vec<Inst> {
    let function = &*editor.function;
    let insts = || cfg.order().iter().flat_map(|&block| function.insts(block));
    let seeds: Vec<VReg> = insts().flat_map(|inst| seeds(function, inst, shift)).collect();
    if seeds.is_empty() {
        return Vec::new();
    }
    let survey = Survey::new(function, &editor.uses, cfg, shift);
    let mut seen = IdVec::filled(function.regs.len(), false);
    let mut copies = Vec::new();
    for seed in seeds {
        let web = survey.web(editor, seed, &mut seen);
        // The judge of legality reads classes from the function, so the web tries its new ones on.
        web.iter().for_each(|member| editor.function.set_class(member.vreg, member.new_class));
        match Plan::new(editor, &survey, &web) {
            Some(plan) => copies.extend(rewrite::apply(editor, &survey, plan)),
            None => web.iter().for_each(|member| editor.function.set_class(member.vreg, member.old_class)),
        }
    }
    copies
}

/// The registers at which the instruction crosses between the two banks. Without one, a web has nothing to gain.
fn seeds(function: &Function, inst: Inst, shift: Shift) -> impl Iterator<Item = VReg> {
    source_positions(function, inst).filter_map(move |position| {
        let operands = function.operands(inst);
        let (result, source) = (operands[0].as_reg()?, operands[position].as_reg()?);
        let crosses =
            |own: Reg, other: Reg| function.banks(own) == shift.from.into() && function.banks(other) == shift.to.into();
        let own = [(result, source), (source, result)].into_iter().find(|pair| crosses(pair.0.reg, pair.1.reg));
        own?.0.vreg()
    })
}

impl<'a> Survey<'a> {
    fn new(function: &Function, uses: &Uses, cfg: &'a Cfg, shift: Shift) -> Self {
        let placement = Placement::new(function, cfg);
        let mut weights = IdVec::filled(function.block_ids(), 1);
        for &block in cfg.order() {
            let loops = &placement.exec.loops;
            let around = loops.outer(block).map_or(1, |header| weights[header]);
            weights[block] =
                if loops.innermost(block) == Some(block) { MAX_WEIGHT.min(around * TRIPS) } else { around };
        }
        let is_reachable = |&def: &Inst| function.block_of(def).is_some_and(|block| cfg.is_reachable(block));
        let new_class = |vreg| new_class(function, vreg, uses.def(vreg).filter(is_reachable)?, shift);
        let new_classes = function.regs.ids().map(new_class).collect();
        Self { cfg, shift, placement, reads: Read::all(function), weights, new_classes }
    }

    /// Whether the register belongs to some web. If it meets a member in a transfer, that is the member's web.
    pub fn is_member(&self, vreg: Option<VReg>) -> bool {
        vreg.and_then(|vreg| self.new_classes.get(vreg)).is_some_and(Option::is_some)
    }

    fn web(&self, editor: &Editor, seed: VReg, seen: &mut IdVec<VReg, bool>) -> Vec<Member> {
        let function = &*editor.function;
        let (mut web, mut work) = (Vec::new(), vec![seed]);
        while let Some(vreg) = work.pop() {
            if !self.is_member(Some(vreg)) || std::mem::replace(&mut seen[vreg], true) {
                continue;
            }
            let (Some(def), Some(old_class), Some(new_class)) =
                (editor.uses.def(vreg), function.class(vreg), self.new_classes[vreg])
            else {
                continue;
            };
            web.push(Member { vreg, def, old_class, new_class });
            work.extend(source_positions(function, def).filter_map(|position| function.operands(def)[position].vreg()));
            let transfers = self.reads[vreg].iter().filter(|read| is_transfer(function.opcode(read.inst)));
            work.extend(transfers.filter_map(|read| function.operands(read.inst)[0].vreg()));
        }
        web.sort_unstable_by_key(|member| member.vreg);
        web
    }
}

fn new_class(function: &Function, vreg: VReg, def: Inst, shift: Shift) -> Option<ClassId> {
    let (target, desc) = (function.target(), function.desc(def));
    if function.banks(Reg::Virtual(vreg)) != Banks::from(shift.from)
        || function.regs[vreg].tracked
        || !is_ordinary(function, vreg)
        || function.inst(def).flags.intersects(InstFlags::BUNDLED)
        || function.operands(def)[0].defined_vreg() != Some(vreg)
    {
        return None;
    }
    let bits = target.class(function.class(vreg)?).bits;
    let class = target.plain_class(shift.to, bits).filter(|_| bits >= WORD)?;
    let is_flexible = match function.opcode(def) {
        // A copy of a physical register of this bank is where a live-in or a call's result starts.
        Opcode::COPY => transfers::moved_source(function, def)?
            .as_reg()
            .is_some_and(|source| source.vreg().is_some() || function.banks(source.reg) != Banks::from(shift.from)),
        Opcode::PHI | Opcode::REG_SEQUENCE => true,
        _ => {
            shift.to != Bank::Scalar
                && desc.is(OpcodeFlags::MAY_LOAD)
                && !desc.is(OpcodeFlags::MAY_STORE | OpcodeFlags::FIXED_OPERANDS)
                && desc.slots().iter().all(|slot| slot.tied.is_none())
                && function.operands(def).iter().all(|operand| operand.as_reg().is_none_or(|reg| reg.tied.is_none()))
                && target.constrain(class, SubReg::WHOLE, Some(desc.class(0)?)) == Some(class)
        }
    };
    is_flexible.then_some(class)
}
