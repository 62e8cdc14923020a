//! Statements: ifs, loops, and the compares that steer them.

use super::{Generator, constants, pick};
use crate::tools::fuzz::ir::function::{Convention, If, Loop, Operation, Phi, Statement, Value};
use crate::tools::fuzz::ir::shapes::{self, DECIDED_COMPARES, LATCHES};
use crate::tools::fuzz::ir::types::Type;

const MAX_DEPTH: u32 = 2;

/// What is around the place where the next statement goes.
#[derive(Default)]
pub(super) struct Nesting {
    /// How many ifs and loops.
    pub depth: u32,
    pub loops: u32,
    /// How many of them some lanes may skip or leave early.
    pub divergent_regions: u32,
    /// Constants that go before the outermost of them.
    pub hoisted: Vec<Operation>,
    /// The compares so far that hold if a value is below a number.
    thresholds: Vec<(Value, i64)>,
}

struct CommonWork {
    operation: Operation,
    is_uniform: bool,
}

impl Generator<'_> {
    pub(super) fn statement(&mut self) {
        let may_nest = self.nesting.depth < MAX_DEPTH;
        let effects = if self.convention == Convention::PixelShader { 25 } else { 1 };
        if self.chance(effects) {
            return self.side_effect();
        }
        match self.rng.u8(..100) {
            0..16 if may_nest => self.random_if(),
            16..28 if may_nest => self.repeat(),
            28..31 if may_nest => {
                let condition = self.value(Type::I1);
                self.show_in_both_arms(condition);
            }
            _ => {
                let ty = self.random_type();
                let is_uniform = self.chance(15);
                self.with_uniformity(is_uniform, |this| this.new_value(ty));
            }
        }
    }

    pub(super) fn threshold_compare(&mut self) -> Value {
        let value = self.value(Type::I32);
        self.compare_with_bound(value)
    }

    fn compare_with_bound(&mut self, value: Value) -> Value {
        let bound =
            if self.chance(70) { self.rng.i64(2..=66) } else { constants::integer(31, &mut self.rng).abs() + 2 };
        self.nesting.thresholds.push((value.clone(), bound));
        self.compare(value, "ult", bound)
    }

    fn compare(&mut self, value: Value, predicate: &str, number: i64) -> Value {
        let operation = self.instantiate(&format!("icmp {predicate} i32 {{i32}}, {number}"), Some(Type::I1), &[value]);
        self.append_value(operation)
    }

    /// Asks again what one of the compares from this position on has asked, in words that passes on IR don't match.
    fn repeat_compare(&mut self, first: usize) -> Option<Value> {
        let is_available = |value: &Value| self.available.iter().any(|known| known.value == *value);
        let (value, bound) =
            self.nesting.thresholds[first..].iter().rfind(|threshold| is_available(&threshold.0))?.clone();
        Some(self.compare(value, "ule", bound - 1))
    }

    fn condition(&mut self, is_uniform: bool) -> Value {
        let condition = self.with_uniformity(is_uniform, |this| match this.rng.u8(..10) {
            0..5 => this.new_value(Type::I1),
            5..7 => this.threshold_compare(),
            _ => this.value(Type::I1),
        });
        self.note_use(&condition);
        condition
    }

    /// What a PHI gets from one side.
    fn phi_input(&mut self, ty: Type) -> Value {
        let input = if ty == Type::I1 && self.chance(35) {
            let shape = self.choose(DECIDED_COMPARES);
            self.apply(shape, ty, &[])
        } else {
            self.value_or_constant(ty)
        };
        self.note_use(&input);
        input
    }

    fn lane_input(&mut self, ty: Type) -> Value {
        let input = self.input(ty);
        self.note_use(&input);
        input
    }

    fn phi_types(&mut self) -> Vec<Type> {
        (0..self.rng.u8(..3)).map(|_| if self.chance(35) { Type::I1 } else { self.random_type() }).collect()
    }

    /// Gives the statements that `fill` appends, and what it returns. Their values stay available.
    fn region<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Vec<Statement>, T) {
        let outer = std::mem::take(&mut self.statements);
        self.nesting.depth += 1;
        let result = fill(self);
        self.nesting.depth -= 1;
        (std::mem::replace(&mut self.statements, outer), result)
    }

    /// The same for a region whose values are not available after it.
    fn closed_region<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Vec<Statement>, T) {
        let first = self.available.len();
        self.region(|this| {
            let result = fill(this);
            this.store_unused(first);
            this.available.truncate(first);
            result
        })
    }

    fn some_statements(&mut self, most: u8) {
        for _ in 0..self.rng.u8(1..=most) {
            if self.budget > 0 {
                self.statement();
            }
        }
    }

    fn append_control(&mut self, statement: Statement) {
        self.budget = self.budget.saturating_sub(1);
        if self.nesting.depth == 0 {
            self.statements.extend(self.nesting.hoisted.drain(..).map(Statement::Operation));
        }
        self.statements.push(statement);
    }

    fn random_if(&mut self) {
        let is_uniform = self.chance(40);
        // LLVM cannot structurize an `asm goto`, so no divergent branch may be around it. It runs one in helper lanes too.
        // LLVM 21 drops it altogether.
        let is_asm_goto = is_uniform
            && !self.target.has_feature("llvm-21")
            && !self.has_helper_lanes
            && self.nesting.loops + self.nesting.divergent_regions == 0
            && self.chance(15);
        let condition = if is_asm_goto {
            self.with_uniformity(true, |this| this.input(Type::I32))
        } else {
            self.condition(is_uniform)
        };
        self.note_use(&condition);
        let types = self.phi_types();
        // GlobalISel gives a divergent PHI of uniform words a scalar register, which is wrong before the fold already.
        // LLVM makes such a PHI of a boolean one too, if its inputs are known and its result is extended.
        let needs_lane_input = self.uses_global_isel && !is_uniform;
        let common = self.chance(30).then(|| self.common_work());
        let fill_arm = |this: &mut Self, needs_lane_input: bool| {
            this.do_again(common.as_ref());
            this.some_statements(2);
            let input = |&ty| if needs_lane_input { this.lane_input(ty) } else { this.phi_input(ty) };
            types.iter().map(input).collect::<Vec<_>>()
        };
        let has_else = self.chance(if common.is_some() { 75 } else { 35 });
        let skipping_inputs = if has_else { Vec::new() } else { types.iter().map(|&ty| self.phi_input(ty)).collect() };
        self.nesting.divergent_regions += u32::from(!is_uniform);
        let (then, first_inputs) = self.closed_region(|this| fill_arm(this, needs_lane_input));
        let (otherwise, second_inputs) =
            if has_else { self.closed_region(|this| fill_arm(this, false)) } else { (Vec::new(), skipping_inputs) };
        self.nesting.divergent_regions -= u32::from(!is_uniform);

        let mut phis = Vec::new();
        for inputs in first_inputs.into_iter().zip(second_inputs) {
            let phi = Phi { id: self.new_id(), inputs: inputs.into() };
            self.make_available(phi.value(), false);
            phis.push(phi);
        }
        // A flag that says which way control came, and a branch on it, are what jump threading looks for.
        let flag = if !needs_lane_input && self.chance(if is_uniform { 35 } else { 10 }) {
            Some(self.flag_phi())
        } else {
            None
        };
        phis.extend(flag.clone());
        let id = self.new_id();
        self.append_control(Statement::If(If { id, condition, is_asm_goto, arms: [then, otherwise], phis }));
        if let Some(flag) = flag {
            self.branch_on_flag(flag.value());
        }
        if !has_else || self.chance(20) {
            self.do_again(common.as_ref());
        }
    }

    /// An operation for the arms of an if to repeat. Only its operands are in the function yet.
    fn common_work(&mut self) -> CommonWork {
        let ty = self.random_type();
        let is_uniform = self.chance(25);
        self.nesting.divergent_regions += 1;
        let operation = self.with_uniformity(is_uniform, |this| {
            let shape = this.choose(shapes::all().filter(|shape| shape.types.contains(&ty)));
            this.instantiate(shape.template, Some(ty), &[])
        });
        self.nesting.divergent_regions -= 1;
        CommonWork { operation, is_uniform }
    }

    fn do_again(&mut self, work: Option<&CommonWork>) {
        let Some(work) = work else { return };
        let operation = Operation { id: self.new_id(), ..work.operation.clone() };
        self.with_uniformity(work.is_uniform, |this| this.append(operation));
    }

    fn flag_phi(&mut self) -> Phi {
        let ty = pick(&mut self.rng, &[Type::I1, Type::I32]);
        let mut inputs = ["0", "1"].map(|text| Value { ty, text: text.to_owned() });
        self.rng.shuffle(&mut inputs);
        if self.chance(30) {
            inputs[0] = self.with_uniformity(true, |this| this.input(ty));
            self.note_use(&inputs[0]);
        }
        Phi { id: self.new_id(), inputs }
    }

    fn branch_on_flag(&mut self, flag: Value) {
        let condition = if flag.ty == Type::I1 { flag } else { self.compare(flag, "eq", 1) };
        self.note_use(&condition);
        let ty = self.random_type();
        self.nesting.divergent_regions += 1;
        let (then, ()) = self.closed_region(|this| {
            let value = this.value_or_constant(ty);
            this.store(value);
        });
        self.nesting.divergent_regions -= 1;
        let id = self.new_id();
        let arms = [then, Vec::new()];
        self.append_control(Statement::If(If { id, condition, is_asm_goto: false, arms, phis: Vec::new() }));
    }

    /// A condition that other blocks use stays where it is, and reaches them as a lane mask.
    fn show_in_both_arms(&mut self, shown: Value) {
        let is_uniform = self.chance(30);
        self.note_use(&shown);
        let condition = self.condition(is_uniform);
        self.nesting.divergent_regions += 1;
        let arms = [(); 2].map(|()| self.closed_region(|this| this.store(shown.clone())).0);
        self.nesting.divergent_regions -= 1;
        let id = self.new_id();
        self.append_control(Statement::If(If { id, condition, is_asm_goto: false, arms, phis: Vec::new() }));
    }

    fn repeat(&mut self) {
        let id = self.new_id();
        let is_uniform = self.chance(35);
        let mut phis = Vec::new();
        for ty in self.phi_types() {
            let initial = self.value_or_constant(ty);
            self.note_use(&initial);
            phis.push(Phi { id: self.new_id(), inputs: [initial.clone(), initial] });
        }
        let first_value = self.available.len();
        let first_threshold = self.nesting.thresholds.len();
        let counter = Value::named(id, Type::I32);
        self.make_available(counter.clone(), true);
        self.note_use(&counter);
        for phi in &phis {
            self.make_available(phi.value(), false);
        }

        self.nesting.loops += 1;
        self.nesting.divergent_regions += u32::from(!is_uniform);
        let (first, break_condition) = self.region(|this| {
            this.some_statements(3);
            if this.chance(35) {
                this.compare_in_each_trip(&counter);
            }
            // The other values may be used after the loop.
            for position in first_value..this.available.len() {
                if !this.available[position].is_used && this.chance(50) {
                    this.store(this.available[position].value.clone());
                }
            }
            if this.chance(30) { Some(this.condition(is_uniform)) } else { None }
        });
        let (second, latch) = self.closed_region(|this| {
            for phi in &mut phis {
                phi.inputs[1] = this.phi_input(phi.value().ty);
            }
            this.with_uniformity(is_uniform, |this| {
                let shape = this.choose(LATCHES);
                this.instantiate(shape.template, Some(Type::I1), &[])
            })
        });
        self.nesting.loops -= 1;
        self.nesting.divergent_regions -= u32::from(!is_uniform);
        // Lanes that left at different times have different values.
        for available in &mut self.available[first_value..] {
            available.is_uniform &= is_uniform;
        }
        self.append_control(Statement::Loop(Loop { id, phis, parts: [first, second], break_condition, latch }));

        // A mask from within a divergent loop is not that of the same compare after it.
        if self.chance(60)
            && let Some(repeated) = self.repeat_compare(first_threshold)
            && self.nesting.depth < MAX_DEPTH
            && self.chance(60)
        {
            self.show_in_both_arms(repeated);
        }
    }

    fn compare_in_each_trip(&mut self, counter: &Value) {
        let template =
            "%.step = mul i32 {i32}, {3,17,90}; %.sum = {add,xor} i32 %.step, {i32}; and i32 %.sum, {63,127,-1}";
        let operation = self.instantiate(template, Some(Type::I32), std::slice::from_ref(counter));
        let varying = self.append_value(operation);
        let condition = self.compare_with_bound(varying);
        self.store(condition);
    }
}
