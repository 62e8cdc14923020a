//! The opcodes that a pass may choose for an operation, and what each costs.

use std::ops::{Add, Sub};
use std::sync::OnceLock;

use super::{Desc, Opcode, OpcodeFlags, PhysReg, RewriteRule, Target};
use crate::expr::{Node, Op, OpSet, subterms};

/// Costs compare field by field, so no saving in bytes makes up for a slower opcode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost {
    /// The sum of the issue costs.
    pub time: i32,
    /// What it is likely to take once LLVM has shrunk it.
    pub bytes: i32,
    /// The steps of the formulas, and the results. Of two opcodes that are otherwise alike, the plainer wins.
    pub complexity: i32,
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            time: self.time + other.time,
            bytes: self.bytes + other.bytes,
            complexity: self.complexity + other.complexity,
        }
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + Self { time: -other.time, bytes: -other.bytes, complexity: -other.complexity }
    }
}

/// An opcode that computes its formula and does nothing else.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selectable {
    pub opcode: Opcode,
    pub bits: u16,
    /// `SCALAR` or `VECTOR`.
    pub unit: OpcodeFlags,
    /// The operations that the operands of its outermost one have to be. An extension can be left out.
    pub inner_ops: OpSet,
    /// All its operations but the outermost.
    pub deeper_ops: OpSet,
    pub cost: Cost,
}

/// Each list is made for the CPU when it is first asked for.
pub(super) struct Selection {
    by_op: [OnceLock<Box<[Selectable]>>; Op::ALL.len()],
    moves: OnceLock<Box<[Opcode]>>,
    truth_table: OnceLock<Option<Opcode>>,
}

impl Selection {
    pub fn new() -> Self {
        Self { by_op: [const { OnceLock::new() }; Op::ALL.len()], moves: OnceLock::new(), truth_table: OnceLock::new() }
    }
}

impl Target {
    /// The opcodes of this CPU whose formula has `op` outermost, in the order of the tables.
    pub(crate) fn selectable(&self, op: Op) -> &[Selectable] {
        self.0.selection.by_op[op as usize].get_or_init(|| {
            // Most are another CPU's, and need no description.
            let is_creatable = |opcode: &&Opcode| self.flags_of(&self.tables().record(**opcode)).is_creatable();
            let opcodes = self.tables().opcodes_by_op.get(op).iter().filter(is_creatable);
            opcodes.filter_map(|&opcode| self.as_selectable(self.desc(opcode), op)).collect()
        })
    }

    fn as_selectable(&self, desc: Desc, op: Op) -> Option<Selectable> {
        const BARRED: OpcodeFlags = OpcodeFlags::MAY_LOAD
            .union(OpcodeFlags::MAY_STORE)
            .union(OpcodeFlags::SIDE_EFFECTS)
            .union(OpcodeFlags::TERMINATOR)
            .union(OpcodeFlags::CROSS_LANE)
            .union(OpcodeFlags::FIXED_OPERANDS);
        let meaning = desc.meaning().filter(|meaning| meaning.op() == Some(op) && meaning.is_whole())?;
        let Node::Apply(_, operands) = meaning.formula[meaning.result()?] else { return None };
        let inner_ops = operands.iter().filter_map(|&it| meaning.formula.op(it)).filter(|op| !op.is_extension());
        let is_flag = |&reg: &PhysReg| [self.roles().condition, self.roles().carry].contains(&Some(self.for_wave(reg)));
        let is_pure = !desc.is(BARRED) && !desc.has_tie && desc.writes().iter().all(is_flag);
        is_pure.then(|| Selectable {
            opcode: desc.opcode,
            bits: meaning.bits,
            unit: desc.unit(),
            inner_ops: inner_ops.collect(),
            deeper_ops: subterms(&meaning.formula, operands).filter_map(|it| meaning.formula.op(it)).collect(),
            cost: self.cost(desc),
        })
    }

    /// Whether a cheaper opcode of its unit and width, which reads no other implicit register, has its outermost
    /// operation.
    pub(crate) fn has_cheaper(&self, desc: Desc) -> bool {
        *desc.has_cheaper.get_or_init(|| {
            let Some((op, bits)) = desc.op.zip(desc.meaning().map(|meaning| meaning.bits)) else { return false };
            self.selectable(op).iter().any(|it| {
                let other = self.desc(it.opcode);
                (it.unit, it.bits) == (desc.unit(), bits)
                    && it.cost < self.cost(desc)
                    && other.reads().iter().all(|reg| desc.reads().contains(reg))
                    && (other.writes().is_empty() || other.def_count() == desc.def_count())
            })
        })
    }

    /// The operations whose work an opcode of its unit, width and outermost operation can do too.
    pub(crate) fn absorbed_ops(&self, desc: Desc) -> OpSet {
        *desc.absorbed_ops.get_or_init(|| {
            let Some((op, meaning)) = desc.op.zip(desc.meaning()) else { return OpSet::default() };
            let peers = self.selectable(op).iter().filter(|it| (it.unit, it.bits) == (desc.unit(), meaning.bits));
            Op::ALL.iter().copied().filter(|&op| peers.clone().any(|it| it.deeper_ops.contains(op))).collect()
        })
    }

    /// Without what its constants add.
    pub(crate) fn cost(&self, desc: Desc) -> Cost {
        *desc.cost.get_or_init(|| {
            let is_long = desc.is(OpcodeFlags::LONG) && !self.family(desc, desc).has_short_twin;
            let steps = desc.meaning().and_then(|meaning| meaning.result()).map_or(0, |result| result.index());
            let complexity = (steps + desc.def_count() + desc.writes().len()) as i32;
            Cost { time: desc.issue_cost.into(), bytes: if is_long { 8 } else { 4 }, complexity }
        })
    }

    /// The moves of this CPU, in the order of the tables.
    pub(crate) fn moves(&self) -> &[Opcode] {
        let moves = || self.moves_and_jumps().filter(|desc| desc.is_move).map(|desc| desc.opcode).collect();
        self.0.selection.moves.get_or_init(moves)
    }

    pub(crate) fn truth_table_opcode(&self) -> Option<Opcode> {
        let find = || self.find_opcode(&self.limits().truth_table).filter(|&opcode| self.desc(opcode).is_creatable());
        *self.0.selection.truth_table.get_or_init(find)
    }

    /// The branch that is always taken.
    pub(crate) fn jump(&self) -> Option<Opcode> {
        self.moves_and_jumps().find(|desc| desc.meaning().is_some_and(|it| it.is_jump())).map(|desc| desc.opcode)
    }

    fn moves_and_jumps(&self) -> impl Iterator<Item = Desc<'_>> {
        self.tables().moves_and_jumps.iter().map(|&opcode| self.desc(opcode)).filter(|desc| desc.is_creatable())
    }

    pub(crate) fn rules(&self) -> &[RewriteRule] {
        &self.tables().rules
    }

    /// The rules whose `from` has `op` outermost, each with its position in `rules`, in the order to try them.
    pub(crate) fn rules_for(&self, op: Op) -> impl Iterator<Item = (u16, &RewriteRule)> {
        self.tables().rules_by_op.get(op).iter().map(|&index| (index, &self.rules()[usize::from(index)]))
    }

    /// Whether one of those may use demanded bits.
    pub(crate) fn has_demanded_rules(&self, op: Op) -> bool {
        self.tables().ops_with_demanded_rules.contains(op)
    }
}
