//! What a web needs at its edges in the other bank, and whether that is less than it needs now.

use hashbrown::HashSet;

use super::accumulators::Rebuilt;
use super::web::{Member, Webs};
use crate::analysis::copies::{is_transfer, source_positions};
use crate::analysis::{Read, Site, sees_inactive_lanes};
use crate::edit::Transaction;
use crate::legality::check_as_it_is;
use crate::mir::{Function, Inst, InstFlags, RegFlags, RegOperand};
use crate::target::{Bank, Banks, ClassId, Opcode, OpcodeFlags, WORD};

/// Keeping this many PHIs out of vector registers is worth one more copy.
const PHIS_PER_COPY: u64 = 4;

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// Inputs that are made anew in the other bank.
    pub rebuilt: Vec<(Read, Rebuilt)>,
    /// Inputs of PHIs that are copied into a register of this class.
    pub copied_in: Vec<(Read, ClassId)>,
    /// Readers that get a copy in the old bank, of this class.
    pub copied_out: Vec<(Read, ClassId)>,
    /// The copies within the web and at its edges.
    pub copies: Vec<Inst>,
    /// The words that cross between banks, weighted by how often they do.
    old_cost: u64,
    new_cost: u64,
}

impl Plan {
    /// `None` if the web cannot shift, or would gain nothing. Its members have their new classes already.
    pub fn new(edit: &mut Transaction, webs: &Webs, web: &[Member]) -> Option<Self> {
        let has = |opcode| web.iter().any(|member| edit.function().opcode(member.def) == opcode);
        let (has_phi, has_tuple) = (has(Opcode::PHI), has(Opcode::REG_SEQUENCE));
        // Without a PHI, reading the scalar in place is plain folding.
        if web.is_empty() || (webs.shift.to == Bank::Scalar && !has_phi) {
            return None;
        }
        let function = edit.function();
        let is_too_wide = |member: &Member| {
            let words = u32::from(function.target().class(member.new_class).bits.div_ceil(WORD));
            // A web is moved towards accumulators that exist. So if none are allowed, this LLVM has ignored the attribute.
            function.attributes.most_accumulators.is_some_and(|most| most > 0 && words > most)
        };
        // The attribute divides one file between two banks.
        let is_limited = function.target().limits().unified_accumulators && webs.shift.to == Bank::Accumulator;
        if is_limited && web.iter().any(is_too_wide) {
            return None;
        }
        let mut plan = Self::default();
        for member in web {
            for position in source_positions(edit.function(), member.def) {
                plan.input(edit, webs, Read::new(member.def, position))?;
            }
            plan.outputs(edit.function(), webs, member)?;
            plan.phi(edit.function(), webs, member);
            if edit.function().opcode(member.def) == Opcode::COPY {
                plan.copies.push(member.def);
            }
        }
        // At equal cost, accumulators leave vector registers free.
        let wins_tie = webs.shift.to == Bank::Accumulator && has_tuple && plan.copied_out.is_empty();
        (plan.new_cost < plan.old_cost + u64::from(wins_tie)).then_some(plan)
    }

    /// Vector registers are scarcer than accumulators, and a PHI holds its own for long.
    fn phi(&mut self, function: &Function, webs: &Webs, member: &Member) {
        if function.opcode(member.def) == Opcode::PHI && webs.shift.to != Bank::Scalar {
            let (site, bits) =
                (webs.placement.site(function, member.def), function.target().class(member.new_class).bits);
            let cost = if webs.shift.to == Bank::Vector { &mut self.new_cost } else { &mut self.old_cost };
            *cost += weight(webs, site, bits) / PHIS_PER_COPY;
        }
    }

    fn input(&mut self, edit: &mut Transaction, webs: &Webs, read: Read) -> Option<()> {
        let function = edit.function();
        let shift = webs.shift;
        let source = *function.operands(read.inst)[read.position()].as_reg()?;
        let (_, site) = webs.placement.feeding(function, read);
        let bits = function.bits(&source);
        let banks = function.banks(source.reg);
        let edge = read.edge(function);
        // A PHI is uniform where all lanes come by the same edge.
        let is_split = || edge.is_some() && !webs.placement.joins_in_step(function, read);
        if bits < WORD || (shift.to == Bank::Scalar && is_split()) {
            return None;
        }
        if webs.is_member(source.vreg()) || source.is(RegFlags::UNDEF) {
            return Some(());
        }
        let is_foreign = !banks.contains(shift.to.into());
        let class = function.target().plain_class(shift.to, bits)?;
        if is_foreign && let Some(rebuilt) = Rebuilt::of(edit, &source, class) {
            self.rebuilt.push((read, rebuilt));
            return Some(());
        }
        let function = edit.function();
        let weight = weight(webs, site, bits);
        self.old_cost += weight * price(function, banks, shift.from.into())?;
        self.new_cost += weight * price(function, banks, shift.to.into())?;
        if is_foreign && edge.is_some() {
            self.copied_in.push((read, class));
        }
        Some(())
    }

    fn outputs(&mut self, function: &Function, webs: &Webs, member: &Member) -> Option<()> {
        let (target, shift, placement) = (function.target(), webs.shift, &webs.placement);
        let def_site = placement.site(function, member.def);
        let mut shared = HashSet::new();
        for &read in &webs.reads[member.vreg] {
            let (operand, site) = (read.operand(function), placement.feeding(function, read).1);
            let bits = function.bits(&operand);
            let is_in_step = site.region == def_site.region && placement.is_fed_in_step(function, read);
            if bits < WORD
                || operand.is(RegFlags::UNDEF)
                || !webs.cfg.is_reachable(site.block)
                || function.inst(read.inst).flags.intersects(InstFlags::BUNDLED)
                || target.constrain(member.new_class, operand.sub, None) != Some(member.new_class)
                // Under another exec, lanes may hold what the scalar was at different times.
                || (shift.to == Bank::Scalar && !is_in_step)
            {
                return None;
            }
            if is_transfer(function.opcode(read.inst)) {
                self.transfer(function, webs, read, weight(webs, site, bits))?;
            } else if !takes(function, read, member.new_class, shift.to) {
                if !placement.is_fed_in_step(function, read)
                    || (sees_inactive_lanes(function, read.inst) && !is_in_step)
                {
                    return None;
                }
                let class = class_of_copy(function, read, &operand, member, shift.from)?;
                self.copied_out.push((read, class));
                if shared.insert((operand.sub, class, site.block, site.region)) {
                    self.new_cost += weight(webs, site, bits);
                }
            }
        }
        Some(())
    }

    fn transfer(&mut self, function: &Function, webs: &Webs, read: Read, weight: u64) -> Option<()> {
        let operands = function.operands(read.inst);
        let result = operands[0].as_reg().filter(|_| !operands[read.position()].is_implicit())?;
        if !webs.is_member(result.vreg()) {
            let banks = function.banks(result.reg);
            self.old_cost += weight * price(function, webs.shift.from.into(), banks)?;
            self.new_cost += weight * price(function, webs.shift.to.into(), banks)?;
            if function.opcode(read.inst) == Opcode::COPY {
                self.copies.push(read.inst);
            }
        }
        Some(())
    }
}

fn weight(webs: &Webs, site: Site, bits: u16) -> u64 {
    PHIS_PER_COPY * webs.weights[site.block] * u64::from(bits / WORD)
}

/// How many instructions move one word, if any can.
fn price(function: &Function, from: Banks, to: Banks) -> Option<u64> {
    match (from, to) {
        _ if from.is_empty() || to.is_empty() => None,
        _ if from.intersects(to) => Some(0),
        (_, Banks::SCALAR) => None,
        (Banks::SCALAR, Banks::ACCUMULATOR) if !function.target().limits().unified_accumulators => Some(2),
        _ => Some(1),
    }
}

/// Whether the reader takes the register in its new class.
fn takes(function: &Function, read: Read, class: ClassId, bank: Bank) -> bool {
    let (desc, operand) = (function.desc(read.inst), read.operand(function));
    let fits = |wanted| function.target().constrain(class, operand.sub, Some(wanted)) == Some(class);
    desc.class(read.position()).is_some_and(fits)
        && desc.slots()[read.position()].tied.or(operand.tied).is_none()
        && !desc.is(OpcodeFlags::FIXED_OPERANDS)
        && (bank != Bank::Scalar || check_as_it_is(function, read.inst).is_ok())
}

/// The class in the old bank for the part that a reader needs.
fn class_of_copy(function: &Function, read: Read, part: &RegOperand, member: &Member, bank: Bank) -> Option<ClassId> {
    if part.sub.is_whole() {
        return Some(member.old_class);
    }
    let (target, wanted) = (function.target(), function.desc(read.inst).class(read.position()));
    target.constrain(target.plain_class(bank, function.bits(part))?, Default::default(), wanted)
}
