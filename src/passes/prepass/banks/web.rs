//! Webs: registers of one bank that copies, tuples and PHIs join, and that change bank together or not at all.

use hashbrown::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{NodeIndex, UnGraph};

use super::plan::Plan;
use super::{Shift, rewrite};
use crate::analysis::copies::{self, is_ordinary, source_positions};
use crate::analysis::{Cfg, Placement, Read};
use crate::edit::Editor;
use crate::mir::{Block, Function, Groups, IdVec, Inst, InstFlags, Reg, Uses, VReg};
use crate::target::{Bank, Banks, ClassId, Opcode, OpcodeFlags, SubReg, WORD};

/// A block is taken to run this many times as often as the code around its loop.
const TRIPS: u64 = 8;
const MAX_WEIGHT: u64 = TRIPS.pow(6);

/// What holds for all webs of one shift.
pub(super) struct Webs<'a> {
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
pub(super) fn shift_all(editor: &mut Editor, shift: Shift) -> Vec<Inst> {
    let cfg = editor.cfg();
    let function = editor.function();
    let insts = || cfg.order().iter().flat_map(|&block| function.insts(block));
    let seeds: Vec<VReg> = insts().flat_map(|inst| seeds(function, inst, shift)).collect();
    if seeds.is_empty() {
        return Vec::new();
    }
    let webs = Webs::new(function, editor.uses(), cfg, shift);
    let mut members = webs.members(editor);
    let mut numbers = HashMap::new();
    for (number, web) in members.iter().enumerate() {
        numbers.extend(web.iter().map(|member| (member.vreg, number)));
    }
    let mut copies = Vec::new();
    for &number in seeds.iter().filter_map(|seed| numbers.get(seed)) {
        let web = std::mem::take(&mut members[number]);
        let mut edit = editor.transaction();
        for member in &web {
            edit.set_class(member.vreg, member.new_class);
        }
        if let Some(plan) = Plan::new(&mut edit, &webs, &web)
            && rewrite::add_edges(&mut edit, &webs, &plan).is_some()
            && edit.commit(&[shift.rule()]).is_ok()
        {
            copies.extend(plan.copies);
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

impl<'a> Webs<'a> {
    fn new(function: &Function, uses: &Uses, cfg: &'a Cfg, shift: Shift) -> Self {
        let placement = Placement::new(function, cfg);
        let mut weights = IdVec::filled(function.block_capacity(), 1);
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

    /// The webs are the components of the graph in which each transfer joins its result with its sources.
    fn members(&self, editor: &Editor) -> Vec<Vec<Member>> {
        let function = editor.function();
        let mut graph = UnGraph::<Member, ()>::default();
        let mut nodes = IdVec::filled(function.regs.len(), None);
        for vreg in function.regs.ids() {
            if let Some(new_class) = self.new_classes[vreg]
                && let Some(old_class) = function.class(vreg)
                && let Some(def) = editor.uses().def(vreg)
            {
                nodes[vreg] = Some(graph.add_node(Member { vreg, def, old_class, new_class }));
            }
        }
        for node in graph.node_indices() {
            let def = graph[node].def;
            for position in source_positions(function, def) {
                if let Some(source) = function.operands(def)[position].vreg().and_then(|source| nodes[source]) {
                    graph.add_edge(source, node, ());
                }
            }
        }
        let in_order = |mut component: Vec<NodeIndex>| {
            component.sort_unstable();
            component.into_iter().map(|node| graph[node]).collect()
        };
        kosaraju_scc(&graph).into_iter().map(in_order).collect()
    }
}

fn new_class(function: &Function, vreg: VReg, def: Inst, shift: Shift) -> Option<ClassId> {
    let target = function.target();
    let desc = function.desc(def);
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
        Opcode::COPY => copies::moved_source(function, def)?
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
