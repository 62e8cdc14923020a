//! Replaces an instruction by a constant, a copy or cheaper opcodes, where the rules and the meanings allow.

use super::equivalents::{Equivalent, Equivalents};
use super::gain::{self, Gain};
use super::selection::{Selection, Selector};
use super::{ConstantPlace, ExprBuilder, Expression, Request, TermKind};
use crate::edit::{Draft, Rule};
use crate::expr::{BitVectors, Op};
use crate::mir::{Error, ErrorKind, Function, Inst, InstFlags, Operand, RegFlags};
use crate::passes::fold::context::Context;
use crate::passes::fold::cost::is_cheapest_constant;
use crate::passes::fold::outcome::{Attempt, Code, Reason, Skip};
use crate::passes::fold::room::Room;
use crate::target::{Bank, Cost, OpcodeFlags};

const EVALUATE: Rule = Rule::Named("evaluate");
const COMPARE: Rule = Rule::Named("compare");
const IDENTITY: Rule = Rule::Named("identity");
const SELECT: Rule = Rule::Named("select");
const PLAINER_OPCODE: Rule = Rule::Named("plainer-opcode");
const FUSE: Rule = Rule::Named("fuse");
/// What becomes of the instruction. A rewrite counts for one of these, and for the tables' rules that led there.
pub(crate) const RULES: &[Rule] = &[EVALUATE, COMPARE, IDENTITY, SELECT, PLAINER_OPCODE, FUSE];

/// A rule also applies where it only breaks even. Rules that the loader could not tell to be endless are found out
/// when they have done that so often for each instruction of the function.
const EVEN_REWRITES_PER_INST: usize = 32;

const NO_ROOM: Reason = Reason::new(Code::Cost, "its constant would hold a register throughout a loop");
const FLAG_IS_READ: Reason = Reason::new(Code::Flag, "the instruction's carry or condition is read");

/// What lasts from one instruction to the next.
pub(crate) struct Algebra {
    equivalents: Equivalents,
    even_rewrites_left: usize,
    /// The rule that used up the last of those.
    endless_rule: Option<Rule>,
    /// It is measured when a plan first needs it.
    room: Option<Room>,
    /// Their plans have failed on what changes without an event: the room, or the work that hides a dot product's wait.
    deferred: Vec<Inst>,
}

impl Algebra {
    pub fn new(function: &Function) -> Self {
        let even_rewrites_left = EVEN_REWRITES_PER_INST * function.inst_capacity();
        Self {
            equivalents: Equivalents::default(),
            even_rewrites_left,
            endless_rule: None,
            room: None,
            deferred: Vec::new(),
        }
    }

    /// The instructions that are worth another try once the rest has been folded. The room is then measured anew.
    pub fn take_deferred(&mut self) -> Vec<Inst> {
        self.room = None;
        std::mem::take(&mut self.deferred)
    }

    /// From now on, a rule that matches and whose condition fails is a refusal.
    pub fn start_explaining(&mut self) {
        self.equivalents.explains = true;
    }

    pub fn check_progress(&self, function: &Function, inst: Inst) -> Result<(), Error> {
        let Some(Rule::Algebra(index)) = self.endless_rule else { return Ok(()) };
        let rule = &function.target().rules()[usize::from(index)];
        let message = format!("rule `{}` of {} repeats without end", rule.name, rule.place);
        Err(function.error_at(inst, message).of_kind(ErrorKind::EndlessRule))
    }
}

/// A selection that pays.
struct Plan {
    goal: Equivalent,
    selection: Selection,
    gain: Gain,
}

pub(crate) fn simplify(context: &mut Context) -> Attempt {
    let Some(root) = context.expression else { return Err(Skip::NoMatch) };
    if !find_equivalents(context, &root) {
        return Err(Skip::NoMatch);
    }
    record_decided_results(context, &root);

    let needs_flag = root.flag.is_some() || context.editor.needs_other_results(root.inst);
    let (_, desc, operands) = context.editor.function().contents(root.inst);
    if let Some(result) = operands[..desc.def_count()].first().and_then(Operand::as_reg)
        && result.vreg().is_none()
    {
        // Of the physical registers, only the carry has known readers. It may get a copy, but no other opcode.
        let is_carry = result.physical().is_some() && result.physical() == context.editor.target().roles().carry;
        return if is_carry { reduce_to_move(context, &root, needs_flag) } else { Err(Skip::NoMatch) };
    }

    let Err(no_move) = reduce_to_move(context, &root, needs_flag) else { return Ok(()) };
    let Err(no_opcode) = select_anew(context, &root, needs_flag) else { return Ok(()) };
    let unmet_condition = match context.algebra.equivalents.unmet_rule {
        Some(rule) => {
            Reason::new(Code::Condition, "its condition is not known to hold").against(Rule::Algebra(rule), root.inst)
        }
        None => Skip::NoMatch,
    };
    Err(no_move.or(no_opcode).or(unmet_condition))
}

/// Returns whether there is anything to try. For most instructions there is not.
fn find_equivalents(context: &mut Context, root: &Expression) -> bool {
    let Context { terms, editor, values, algebra, site, .. } = context;
    let builder = &mut ExprBuilder { terms, editor, values, site: *site };
    let equivalents = &mut algebra.equivalents;
    equivalents.find(builder, root);
    let Some(result) = root.value.or(root.flag) else { return false };
    equivalents.list.len() > 1
        || equivalents.unmet_rule.is_some()
        || builder.terms.operation(result).is_none()
        || Selector { builder, root }.may_have_alternatives(result)
}

/// Users gain from a result that a rule has decided, even if the instruction has to stay.
fn record_decided_results(context: &mut Context, root: &Expression) {
    let is_constant = |&term: &_| context.terms[term].kind == TermKind::Constant;
    for equivalent in &context.algebra.equivalents.list[1..] {
        let value = equivalent.value.filter(is_constant);
        let flag = equivalent.flag.filter(is_constant);
        if value.is_some() || flag.is_some() {
            let results = context.terms.results_of(Some(Expression { value: value.or(root.value), flag, ..*root }));
            context.values.record(context.editor, root.inst, context.site, results);
        }
    }
}

/// Makes a move or a copy of the instruction, if one of its equivalents is no more than that.
fn reduce_to_move(context: &mut Context, root: &Expression, needs_flag: bool) -> Attempt {
    let function = context.editor.function();
    let equivalents = &context.algebra.equivalents;
    if function.desc(root.inst).def_count() == 0 {
        return Err(Skip::NoMatch);
    }
    let constants = equivalents.list.iter().filter_map(|goal| Some((goal, as_constant(context, goal)?)));
    let registers = equivalents.list.iter().filter_map(|goal| Some((goal, as_register(context, goal)?)));
    let Some((goal, (source, rule))) = constants.chain(registers).next() else { return Err(Skip::NoMatch) };
    let mut rules = equivalents.rules(goal);
    rules.push(rule);

    if needs_flag && root.value.is_some() {
        return Err(FLAG_IS_READ.against(rules[0], root.inst));
    }
    let Operand::Reg(result) = function.operands(root.inst)[0] else { return Err(Skip::NoMatch) };
    if source.as_imm().is_some_and(|number| is_cheapest_constant(function, root.inst, number)) {
        return Err(Skip::NoMatch);
    }
    let Some(new) = Draft::copy_or_move(function, result, source) else {
        let reason = Reason::new(Code::Encoding, "no move or copy can give that value to this register");
        return Err(reason.against(rules[0], root.inst));
    };
    Ok(context.editor.recompute(root.inst, new, &rules)?)
}

/// A number, or exec for a compare that holds in every lane.
fn as_constant(context: &Context, goal: &Equivalent) -> Option<(Operand, Rule)> {
    let number = context.terms.as_constant(goal.result()?)?;
    if goal.value.is_some() {
        return Some((Operand::Imm(number as i64), EVALUATE));
    }
    if number == 0 {
        return Some((Operand::Imm(0), COMPARE));
    }
    if !context.editor.function().is(context.inst, OpcodeFlags::MASKS_RESULT) || context.values.exec().is_widened_later
    {
        return None;
    }
    Some((Operand::physical(context.editor.target().roles().exec?, RegFlags::empty()), COMPARE))
}

fn as_register(context: &Context, goal: &Equivalent) -> Option<(Operand, Rule)> {
    let width = context.terms.width;
    let value = &context.terms[goal.value?];
    let is_select = context.editor.function().desc(context.inst).op == Some(Op::Select);
    match value.kind {
        TermKind::Value(_, bits) if bits >= width.bits() => {
            Some((value.operand?, if is_select { SELECT } else { IDENTITY }))
        }
        TermKind::Undefined if value.facts.known.max == width.all_ones() => Some((value.operand?, IDENTITY)),
        _ => None,
    }
}

/// Makes the best plan that can be encoded.
fn select_anew(context: &mut Context, root: &Expression, needs_flag: bool) -> Attempt {
    let plans = find_plans(context, root, needs_flag)?;
    let mut skip = Skip::NoMatch;
    // Of plans that gain the same, one that needs no new move comes first.
    for equal_plans in plans.chunk_by(|one, other| one.gain.saved == other.gain.saved) {
        for constants in ConstantPlace::ALL {
            for plan in equal_plans {
                if !has_room(context, plan, constants) {
                    let rule = context.algebra.equivalents.rules(&plan.goal).first().copied().unwrap_or(FUSE);
                    skip = skip.or(NO_ROOM.against(rule, root.inst));
                    context.algebra.deferred.push(root.inst);
                    continue;
                }
                match carry_out(context, plan, constants, needs_flag) {
                    Ok(()) => return Ok(()),
                    Err(refused) => skip = skip.or(refused),
                }
            }
        }
    }
    Err(skip)
}

/// Whether the plan still pays if its constants have to be made anew on each trip of a loop, or else need not be.
fn has_room(context: &mut Context, plan: &Plan, constants: ConstantPlace) -> bool {
    let (bank, moves) = match constants {
        ConstantPlace::NewMove(bank) => (bank, plan.selection.constants),
        ConstantPlace::AsItIs => (Bank::Scalar, plan.selection.hoisted_moves),
    };
    if moves == 0 || plan.gain.saved.time > moves || context.values.exec().loops.innermost(context.site.block).is_none()
    {
        return true;
    }
    context.algebra.room.get_or_insert_with(|| Room::measure(context.editor, context.values)).is_ample(bank)
}

/// At least one, best first.
fn find_plans(context: &mut Context, root: &Expression, needs_flag: bool) -> Result<Vec<Plan>, Skip> {
    let Context { terms, editor, values, algebra, site, .. } = context;
    let mut selector = Selector { builder: &mut ExprBuilder { terms, editor, values, site: *site }, root };
    let is_dot = |opcode| editor.target().flags(opcode).contains(OpcodeFlags::DOT);
    let mut plans = Vec::new();
    let mut skip = Skip::NoMatch;
    for (index, &goal) in algebra.equivalents.list.iter().enumerate() {
        let may_break_even = goal.may_break_even && !selector.is_root(&goal);
        let selections = if needs_flag && goal.flag.is_none() {
            // Without a formula for a flag that is read, nothing can be known to compute it.
            Vec::new()
        } else if index == 0 {
            selector.select_alternatives(&goal)
        } else {
            selector.select(&goal)
        };
        let mut reason = if needs_flag && root.value.is_some() {
            FLAG_IS_READ
        } else {
            Reason::new(Code::NoOpcode, "no opcode of this CPU computes the result")
        };
        for selection in selections {
            match gain::weigh(selector.builder, root, &selection, may_break_even) {
                Ok(gain) => plans.push(Plan { goal, selection, gain }),
                Err(loss) => {
                    reason = loss;
                    algebra.deferred.extend(is_dot(selection.opcode).then_some(root.inst));
                }
            }
        }
        if may_break_even {
            skip = skip.or(reason.against(algebra.equivalents.rules(&goal)[0], root.inst));
        }
    }
    if plans.is_empty() {
        return Err(skip);
    }
    plans.sort_by_key(|plan| std::cmp::Reverse(plan.gain.saved));
    Ok(plans)
}

fn carry_out(context: &mut Context, plan: &Plan, constants: ConstantPlace, needs_flag: bool) -> Attempt {
    let Context { terms, editor, algebra, inst, .. } = context;
    let mut rules = algebra.equivalents.rules(&plan.goal);
    rules.push(if plan.gain.is_fusion { FUSE } else { PLAINER_OPCODE });
    // Flags such as `nuw` speak of the old way to compute the value.
    let is_float = editor.function().desc(*inst).meaning().is_some_and(|meaning| !meaning.is_integer());
    let flags = if is_float { terms.flags - InstFlags::PLACEMENT } else { InstFlags::empty() };

    let request = Request { terms, selection: &plan.selection, root: *inst, constants, flags };
    let mut edit = editor.transaction();
    request.replace_root(&mut edit, needs_flag).map_err(|reason| reason.against(rules[0], *inst))?;
    edit.commit(&rules)?;

    if plan.gain.saved == Cost::default() {
        algebra.even_rewrites_left = algebra.even_rewrites_left.saturating_sub(1);
        if algebra.even_rewrites_left == 0 {
            algebra.endless_rule = Some(rules[0]);
        }
    }
    Ok(())
}
