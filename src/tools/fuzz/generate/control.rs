//! Control flow: a stack of open regions, each of which ends in the block that is current by then.

use super::instruction::Request;
use super::join::{Arm, Carried};
use super::{Generator, integer, read_physical, repeats, write_physical};
use crate::mir::{Block, Id, Operand, VReg};
use crate::target::{Bank, Banks, Opcode, SubReg};

const MAX_REGIONS: usize = 3;

pub(super) enum Region {
    /// The head gets its branch once the blocks that it skips are known.
    If {
        head: Arm,
        test: Test,
        then: Option<Arm>,
    },
    Loop {
        header: Block,
        carried: Vec<Carried>,
        counter: Carried,
        exit: Exit,
    },
    /// Some lanes are off, by a plain write of exec.
    Narrowed {
        saved: Operand,
        first_vreg: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Test {
    /// A branch on a flag that is set.
    Uniform(Opcode),
    /// `SI_IF` of a lane mask.
    Divergent(Operand),
    /// `SI_ELSE` of what `SI_IF` saved.
    Otherwise(Operand),
}

pub(super) enum Exit {
    Uniform,
    /// Each lane has its own number of trips, and `done` collects those that have left.
    Divergent {
        trips: Operand,
        done: Carried,
    },
}

pub(super) fn open(generator: &mut Generator) -> Option<()> {
    if generator.regions.len() >= MAX_REGIONS {
        return None;
    }
    let may_diverge = generator.may_diverge();
    let region = match generator.rng.u8(..20) {
        0..6 => generator.open_uniform_if(),
        6..8 => generator.open_loop(None),
        8..12 => generator.narrow(),
        12..16 if may_diverge => generator.open_divergent_if(),
        16.. if may_diverge => {
            let bound = generator.input(Bank::Vector, 32);
            let trips = generator.register(Bank::Vector, 32);
            let trips = generator.define(generator.opcode("V_AND_B32_e32"), trips, &[Operand::Imm(3), bound]);
            generator.open_loop(Some(trips))
        }
        _ => return None,
    };
    generator.regions.push(region);
    if matches!(generator.regions.last(), Some(Region::Loop { .. })) && generator.percent(50) {
        generator.copy_counter();
    }
    Some(())
}

/// Opens a region that only some lanes enter, if there is room for one.
pub(super) fn diverge(generator: &mut Generator) {
    if generator.regions.len() < MAX_REGIONS {
        let region = if generator.may_diverge() { generator.open_divergent_if() } else { generator.narrow() };
        generator.regions.push(region);
    }
}

pub(super) fn close(generator: &mut Generator) -> Option<()> {
    match generator.regions.pop()? {
        Region::If { head, test: Test::Uniform(branch), then } => generator.close_uniform_if(head, branch, then),
        Region::If { head, test, .. } => generator.close_divergent_if(head, test),
        Region::Loop { header, carried, counter, exit } => generator.close_loop(header, &carried, counter, exit),
        Region::Narrowed { saved, first_vreg } => generator.widen(saved, first_vreg),
    }
    Some(())
}

/// A uniform if and else as structurizing leaves it: the block between the two arms branches on a PHI of flags.
pub(super) fn flow_block(generator: &mut Generator) -> Option<()> {
    let bits = generator.mask_bits();
    let exec = read_physical(generator.sets.exec);
    let carry = generator.sets.carry;
    let flag_and_value = |this: &mut Generator| {
        let flag = this.register(Bank::Scalar, bits);
        let number = Operand::Imm(this.pick([0, 0, -1, -1, 1]));
        let source = if this.percent(20) { this.input(Bank::Scalar, bits) } else { number };
        [this.define(this.mask_opcode("S_MOV_B"), flag, &[source]), this.input(Bank::Vector, 32)]
    };
    let early = flag_and_value(generator);
    let Region::If { head, test: Test::Uniform(branch), .. } = generator.open_uniform_if() else { return None };
    let late = flag_and_value(generator);
    let then = generator.block;
    generator.push(generator.opcode("S_NOP"), &[Operand::Imm(1)]);
    generator.written.clear();
    generator.start_block();
    let flow = generator.block;
    generator.branch(head.block, branch, &[], flow);
    let [flag, value] = [(0, Bank::Scalar, bits), (1, Bank::Vector, 32)].map(|(index, bank, bits)| {
        let result = generator.register(bank, bits);
        let entries = [early[index], Operand::Block(head.block), late[index], Operand::Block(then)];
        generator.define(Opcode::PHI, result, &entries)
    });
    generator.describe_phis();
    let names = if generator.percent(20) && bits == 32 {
        generator.push(generator.opcode("S_CMP_EQ_U32"), &[flag, Operand::Imm(0)]);
        ["S_CBRANCH_SCC0", "S_CBRANCH_SCC1"]
    } else {
        let mask = if generator.rng.bool() { generator.negated_by_lanes(flag) } else { flag };
        let opcode = generator.pick(["S_AND_B", "S_AND_B", "S_ANDN2_B"]);
        generator.push(generator.mask_opcode(opcode), &[write_physical(carry), exec, mask]);
        ["S_CBRANCH_VCCZ", "S_CBRANCH_VCCNZ"]
    };
    generator.start_block();
    let other = generator.input(Bank::Vector, 32);
    let otherwise = generator.block;
    generator.push(generator.opcode("S_NOP"), &[Operand::Imm(2)]);
    generator.written.clear();
    generator.start_block();
    let name = generator.pick(names);
    generator.branch(flow, generator.opcode(name), &[], generator.block);
    let result = generator.register(Bank::Vector, 32);
    let entries = [value, Operand::Block(flow), other, Operand::Block(otherwise)];
    let result = generator.define(Opcode::PHI, result, &entries);
    generator.scope = head.scope;
    generator.describe(value);
    let result = if generator.percent(15) { value } else { result };
    generator.publish(result);
    Some(())
}

impl Generator<'_> {
    /// As instruction selection negates a lane mask for a branch.
    fn negated_by_lanes(&mut self, mask: Operand) -> Operand {
        let bit = self.register(Bank::Vector, 32);
        let negated = self.register(Bank::Scalar, self.mask_bits());
        let [zero, one] = [0, 1].map(Operand::Imm);
        let bit = self.define(self.opcode("V_CNDMASK_B32_e64"), bit, &[zero, zero, zero, one, mask]);
        self.define(self.opcode("V_CMP_NE_U32_e64"), negated, &[bit, one])
    }

    /// Now and then puts something between two steps of a shape. What is in scope stays so.
    pub(super) fn interleave(&mut self) {
        let keeps_scope = matches!(self.regions.last(), Some(Region::Loop { .. } | Region::Narrowed { .. }));
        self.nested(|this| match this.rng.u8(..100) {
            _ if this.is_isolated => None,
            0..35 if keeps_scope => close(this),
            35..43 => open(this),
            43..49 => integer::of_constants(this),
            49..52 => {
                this.start_block();
                Some(())
            }
            _ => None,
        });
    }

    /// Structured control flow assumes that only it writes exec.
    fn may_diverge(&self) -> bool {
        !self.regions.iter().any(|region| matches!(region, Region::Narrowed { .. }))
    }

    pub(super) fn is_in_uniform_if(&self) -> bool {
        self.regions.iter().any(|region| matches!(region, Region::If { test: Test::Uniform(_), .. }))
    }

    fn open_divergent_if(&mut self) -> Region {
        // llc crashes when it merges a comparison into VCC with the exec write that follows.
        let compares =
            self.sets.vector_compares.iter().copied().filter(|&opcode| self.target.desc(opcode).def_count() > 0);
        let compare = self.choose(&compares.collect::<Vec<_>>());
        let mask =
            self.defined(|this| compare.and_then(|opcode| this.compare_with(opcode)).unwrap_or_else(|| this.mask()));
        self.open_if(Test::Divergent(mask))
    }

    fn open_uniform_if(&mut self) -> Region {
        let (flag, names) = self.pick([
            (self.sets.condition, ["S_CBRANCH_SCC0", "S_CBRANCH_SCC1"]),
            (self.sets.carry, ["S_CBRANCH_VCCZ", "S_CBRANCH_VCCNZ"]),
        ]);
        self.defined(|this| this.write_state(flag));
        let name = self.pick(names);
        self.open_if(Test::Uniform(self.opcode(name)))
    }

    fn open_if(&mut self, test: Test) -> Region {
        let head = self.arm();
        self.start_block();
        if !matches!(test, Test::Uniform(_)) {
            self.written.retain(|&reg| reg != self.sets.condition);
        }
        Region::If { head, test, then: None }
    }

    /// Ends the head with a conditional branch to `taken`, and otherwise goes on to the next block.
    fn branch(&mut self, head: Block, opcode: Opcode, operands: &[Operand], taken: Block) {
        let current = std::mem::replace(&mut self.block, head);
        self.push(opcode, &[operands, &[Operand::Block(taken)]].concat());
        if self.percent(70) {
            self.jump(head, Block::new(head.index() + 1));
        }
        self.block = current;
    }

    fn jump(&mut self, from: Block, to: Block) {
        let current = std::mem::replace(&mut self.block, from);
        self.push(self.opcode("S_BRANCH"), &[Operand::Block(to)]);
        self.block = current;
    }

    fn close_uniform_if(&mut self, head: Arm, branch: Opcode, then: Option<Arm>) {
        let last = self.leave_arm(&head);
        if then.is_none() && self.percent(40) {
            (self.scope, self.written) = (head.scope.clone(), head.written.clone());
            self.start_block();
            let head_block = head.block;
            self.regions.push(Region::If { head, test: Test::Uniform(branch), then: Some(last) });
            return repeats::from_other_arm(self, head_block);
        }
        let first = then.as_ref().unwrap_or(&head);
        self.join(&head, [first, &last], Banks::all());
        let skipped_to = then.as_ref().map_or(self.block, |then| Block::new(then.block.index() + 1));
        self.branch(head.block, branch, &[], skipped_to);
        if let Some(then) = then {
            self.jump(then.block, self.block);
        }
    }

    fn close_divergent_if(&mut self, head: Arm, test: Test) {
        let last = self.leave_arm(&head);
        // A scalar PHI would depend on whether the wave skips a block that no lane enters.
        self.join(&head, [&head, &last], Banks::VECTOR | Banks::ACCUMULATOR);
        let saved = self.register(Bank::Scalar, self.mask_bits());
        let (name, mask) = match test {
            Test::Divergent(mask) => ("SI_IF", mask),
            Test::Otherwise(mask) => ("SI_ELSE", mask),
            Test::Uniform(_) => unreachable!("it is closed as a uniform one"),
        };
        self.branch(head.block, self.opcode(name), &[Operand::def(saved), mask], self.block);
        let saved = Operand::read(saved, SubReg::WHOLE);
        if matches!(test, Test::Divergent(_)) && self.percent(35) {
            let mut region = self.open_if(Test::Otherwise(saved));
            if let Region::If { head: flow, .. } = &mut region {
                flow.builds_before = Some((head.block, head.scope.len()));
            }
            self.regions.push(region);
            return repeats::from_other_arm(self, head.block);
        }
        self.push(self.opcode("SI_END_CF"), &[saved]);
        self.describe_phis();
    }

    fn open_loop(&mut self, trips: Option<Operand>) -> Region {
        let zeros = [32, self.mask_bits()].map(|bits| (bits, self.register(Bank::Scalar, bits)));
        let zero = |this: &mut Self, (bits, vreg): (u16, VReg)| {
            this.define(this.opcode(&format!("S_MOV_B{bits}")), vreg, &[Operand::Imm(0)])
        };
        let start = zero(self, zeros[0]);
        let no_lanes = trips.map(|_| zero(self, zeros[1]));
        let initial = self.initial_values();
        let before = std::mem::replace(&mut self.block, self.function.new_block());
        self.written.clear();
        let counter = self.carry(start, before);
        let exit = match trips.zip(no_lanes) {
            Some((trips, no_lanes)) => Exit::Divergent { trips, done: self.carry(no_lanes, before) },
            None => Exit::Uniform,
        };
        let carried: Vec<Carried> = initial.into_iter().map(|value| self.carry(value, before)).collect();
        for phi in &carried {
            // What comes round the loop is not known yet.
            self.facts[phi.result].defined = false;
            self.publish(phi.value());
        }
        self.scope.push(counter.result);
        Region::Loop { header: self.block, carried, counter, exit }
    }

    /// Copies the innermost loop's counter to the lanes, and reads the copy, often after the loop.
    fn copy_counter(&mut self) -> Option<()> {
        let Some(Region::Loop { counter, .. }) = self.regions.last() else { return None };
        let copy = self.through_copies(counter.value(), Bank::Vector);
        if self.percent(60) {
            close(self);
        }
        let opcode = self.choose(&self.sets.integer)?;
        self.finish_with(opcode, &Request::plain().with_sources(&[copy]));
        None
    }

    fn close_loop(&mut self, header: Block, carried: &[Carried], counter: Carried, exit: Exit) {
        for &phi in carried.iter() {
            self.set_next_value(phi);
        }
        let next = self.register(Bank::Scalar, 32);
        let next = self.define(self.opcode("S_ADD_I32"), next, &[counter.value(), Operand::Imm(1)]);
        self.add_back_edge(counter, next);
        let latch = self.block;
        let Exit::Divergent { trips, done } = exit else {
            let trips = Operand::Imm(self.rng.i64(1..4));
            self.push(self.opcode("S_CMP_LT_U32"), &[next, trips]);
            self.start_block();
            return self.branch(latch, self.opcode("S_CBRANCH_SCC1"), &[], header);
        };
        let [leaving, gone] = [(); 2].map(|()| self.register(Bank::Scalar, self.mask_bits()));
        let leaving = self.define(self.opcode("V_CMP_GT_U32_e64"), leaving, &[next, trips]);
        let gone = self.define(self.opcode("SI_IF_BREAK"), gone, &[leaving, done.value()]);
        self.add_back_edge(done, gone);
        self.start_block();
        self.branch(latch, self.opcode("SI_LOOP"), &[gone], header);
        self.push(self.opcode("SI_END_CF"), &[gone]);
    }

    fn narrow(&mut self) -> Region {
        let exec = self.sets.exec;
        let bits = self.mask_bits();
        let mask = self.input(Bank::Scalar, bits);
        let saved = self.register(Bank::Scalar, bits);
        let saved = if self.rng.bool() {
            self.define(self.mask_opcode("S_AND_SAVEEXEC_B"), saved, &[mask])
        } else {
            let saved = self.define(Opcode::COPY, saved, &[read_physical(exec)]);
            self.push(self.mask_opcode("S_AND_B"), &[write_physical(exec), read_physical(exec), mask]);
            saved
        };
        self.share(saved);
        Region::Narrowed { saved, first_vreg: self.function.regs.len() }
    }

    fn widen(&mut self, saved: Operand, first_vreg: usize) {
        let exec = write_physical(self.sets.exec);
        self.observe("S_NOP", 0);
        match self.rng.u8(..3) {
            0 => self.push(Opcode::COPY, &[exec, saved]),
            1 => self.push(self.mask_opcode("S_MOV_B"), &[exec, saved]),
            _ => self.push(self.mask_opcode("S_OR_B"), &[exec, read_physical(self.sets.exec), saved]),
        };
        // The lanes that come back have missed these.
        self.forget_definedness(first_vreg);
    }
}
