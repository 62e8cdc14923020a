//! PHIs, where branches join and at the head of loops.

use super::Generator;
use super::instruction::Request;
use crate::mir::{Block, Inst, Operand, Operands, VReg};
use crate::target::{Bank, Banks, Element, Opcode, PhysReg, Role, SubReg};

/// A block that is yet to get its terminators, and what is known at its end.
pub(super) struct Arm {
    pub block: Block,
    pub scope: Vec<VReg>,
    pub written: Vec<PhysReg>,
    /// For a block that holds only PHIs: the one to put code in, and how much of the scope that has.
    pub builds_before: Option<(Block, usize)>,
}

/// A PHI of a loop header.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    inst: Inst,
    pub result: VReg,
}

impl Carried {
    pub fn value(self) -> Operand {
        Operand::read(self.result, SubReg::WHOLE)
    }
}

/// What the inputs of one PHI have in common.
#[derive(Clone, Copy)]
enum Inputs {
    Nothing,
    Number(u64),
    Register(Operand),
    /// One constant that is in no register.
    Bare(Operand),
    /// They are copies of accumulator registers.
    Accumulators,
}

impl Generator<'_> {
    pub(super) fn arm(&self) -> Arm {
        Arm { block: self.block, scope: self.scope.clone(), written: self.written.clone(), builds_before: None }
    }

    /// Observes the results that are about to leave the scope.
    pub(super) fn leave_arm(&mut self, head: &Arm) -> Arm {
        self.observe("S_NOP", head.scope.len());
        self.arm()
    }

    /// Makes a value at the end of an arm.
    fn in_arm(&mut self, arm: &Arm, make: impl FnOnce(&mut Self) -> Operand) -> Operand {
        let (block, visible) = arm.builds_before.unwrap_or((arm.block, arm.scope.len()));
        (self.block, self.scope) = (block, arm.scope[..visible].to_vec());
        make(self)
    }

    /// Starts the block in which two arms meet, with some PHIs in the given banks.
    pub(super) fn join(&mut self, head: &Arm, arms: [&Arm; 2], banks: Banks) {
        let mut phis = Vec::new();
        let mut inputs = Inputs::Nothing;
        let mut bank = Bank::Vector;
        let mut bits = 32;
        let shares_accumulator = self.sets.has_accumulators && self.percent(25);
        if shares_accumulator {
            bank = Bank::Accumulator;
            inputs = Inputs::Register(self.in_arm(head, |this| this.accumulator_part(32)));
        }
        for number in 0..if shares_accumulator { 2 } else { self.rng.u8(..4) } {
            // A PHI that is like the one before shares inputs with it.
            if !shares_accumulator && (number == 0 || self.percent(70)) {
                bank = Some(self.any_bank()).filter(|&bank| banks.contains(bank.into())).unwrap_or(Bank::Vector);
                bits = self.pick([32, 32, 32, 64, 128]);
                inputs = self.choose_inputs(head, bank, bits);
            }
            let mut sources = Operands::new();
            for arm in arms {
                let from_flow = arm.builds_before.and_then(|(_, visible)| {
                    let flow_phis = arm.scope[visible..].iter().map(|&vreg| Operand::read(vreg, SubReg::WHOLE));
                    flow_phis.into_iter().find(|&phi| self.bits(phi) == bits)
                });
                let value = from_flow.unwrap_or_else(|| self.in_arm(arm, |this| this.phi_input(inputs, bank, bits)));
                for _ in 0..if self.percent(6) { 2 } else { 1 } {
                    sources.extend([value, Operand::Block(arm.block)]);
                }
            }
            phis.push((self.unusual_register(bank, bits), sources));
        }
        self.scope = head.scope.clone();
        self.written = arms[0].written.iter().copied().filter(|reg| arms[1].written.contains(reg)).collect();
        self.start_block();
        for (result, sources) in phis {
            self.define(Opcode::PHI, result, &sources);
            self.scope.push(result);
            self.facts[result].unread = true;
        }
    }

    /// Debug values have to wait until a block's PHIs are complete.
    pub(super) fn describe_phis(&mut self) {
        for phi in self.function.phis(self.block).collect::<Vec<_>>() {
            if let Some(value) = self.result(phi, 0) {
                self.describe(value);
            }
        }
    }

    fn choose_inputs(&mut self, head: &Arm, bank: Bank, bits: u16) -> Inputs {
        let element = if bits == 64 { Element::I64 } else { Element::I32 };
        match self.rng.u8(..20) {
            0..8 if self.extras.illegal_operands && bits <= 64 => Inputs::Bare(self.bare_constant(bits, element)),
            0..5 if bits <= 64 => Inputs::Number(self.number(element, bits)),
            5..10 => Inputs::Register(self.in_arm(head, |this| this.variable(bank, bits))),
            10..16 if self.sets.has_accumulators && bank != Bank::Scalar => Inputs::Accumulators,
            _ => Inputs::Nothing,
        }
    }

    fn phi_input(&mut self, inputs: Inputs, bank: Bank, bits: u16) -> Operand {
        let source_bank = if self.extras.illegal_operands && bank != Bank::Scalar { self.any_bank() } else { bank };
        match inputs {
            _ if self.percent(12) => self.value(source_bank, bits, Element::I32),
            Inputs::Nothing => self.value(source_bank, bits, Element::I32),
            Inputs::Number(number) => self.constant(source_bank, bits, number),
            Inputs::Register(value) => self.through_copies(value, bank),
            Inputs::Bare(constant) => constant,
            Inputs::Accumulators => {
                let part = self.accumulator_part(bits);
                if bank == Bank::Accumulator { part } else { self.copy(part, bank) }
            }
        }
    }

    fn accumulator_part(&mut self, bits: u16) -> Operand {
        let whole = self.variable(Bank::Accumulator, 128);
        self.fit(whole, bits)
    }

    /// The values with which some PHIs of a loop start.
    pub(super) fn initial_values(&mut self) -> Vec<Operand> {
        let mut values = Vec::new();
        for _ in 0..self.rng.u8(..3) {
            let bank = self.any_bank();
            let bits = self.pick([32, 32, 64, 128]);
            let through_accumulators = self.sets.has_accumulators && bank != Bank::Scalar && self.rng.bool();
            let value = if through_accumulators {
                self.phi_input(Inputs::Accumulators, bank, bits)
            } else {
                self.value(bank, bits, Element::I32)
            };
            values.push(value);
        }
        values
    }

    /// Adds a PHI, as yet without its back edge.
    pub(super) fn carry(&mut self, initial: Operand, from: Block) -> Carried {
        let result = self.register(self.bank(initial), self.bits(initial));
        Carried { inst: self.push(Opcode::PHI, &[Operand::def(result), initial, Operand::Block(from)]), result }
    }

    /// Gives a PHI its value for the next trip, which may be the one that it has.
    pub(super) fn set_next_value(&mut self, phi: Carried) {
        let own = phi.value();
        let initial = self.function.operands(phi.inst)[1];
        let bank = self.bank(own);
        let bits = self.bits(own);
        let mut next = match self.rng.u8(..10) {
            0 | 1 => self.through_copies(own, bank),
            2 | 3 => self.through_copies(initial, bank),
            4..8 if self.sets.has_accumulators && bank == Bank::Vector => self.accumulate(own),
            _ => self.value(bank, bits, Element::I32),
        };
        self.make_transfer_illegal(&mut next);
        self.add_back_edge(phi, next);
    }

    /// Takes a value to accumulator registers and back, by way of a matrix instruction if one fits.
    fn accumulate(&mut self, value: Operand) -> Operand {
        let bits = self.bits(value);
        let mut sum = self.copy(value, Bank::Accumulator);
        if let Some(opcode) = self.sets.find("V_MFMA_F32_4X4X1F32_e64")
            && bits == 128
        {
            let request = Request::plain().with(Role::Src2, sum);
            sum = self.compute(opcode, &request).unwrap_or(sum);
        }
        self.copy(sum, Bank::Vector)
    }

    pub(super) fn add_back_edge(&mut self, phi: Carried, value: Operand) {
        let operands = [self.function.operands(phi.inst), &[value, Operand::Block(self.block)]].concat();
        self.function.rewrite(phi.inst, Opcode::PHI, &operands);
    }
}
