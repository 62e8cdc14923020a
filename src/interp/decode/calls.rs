//! Calls, returns, and addresses that are relative to the program counter.

use super::{Decoder, Instruction};
use crate::interp::hash::of_text;
use crate::interp::program::{Effect, EventWord, MicroOp, Place, Scope, Shape, Source, Unknown};
use crate::interp::semantics::{Kernel, Name, Unit};
use crate::mir::{InstFlags, Operand, RegFlags};
use crate::target::{OpcodeFlags, PhysReg};

pub(super) fn is_modelled(name: &Name) -> bool {
    matches!(
        (name.unit, &*name.operation),
        (
            Unit::Other,
            "SI_CALL"
                | "SI_CALL_ISEL"
                | "SI_TCRETURN"
                | "SI_TCRETURN_GFX"
                | "SI_TCRETURN_CHAIN"
                | "SI_CS_CHAIN_TC_W32"
                | "SI_CS_CHAIN_TC_W64"
                | "SI_RETURN"
                | "SI_PC_ADD_REL_OFFSET"
                | "SI_PC_ADD_REL_OFFSET64"
        ) | (Unit::Scalar, "SETPC" | "SETPC_return" | "GETPC")
    )
}

/// Whether the C calling convention of every version of LLVM lets a callee change a register.
fn is_caller_saved(name: &str) -> bool {
    let number = |file: &str| name.strip_prefix(file)?.parse::<u32>().ok();
    matches!(number("sgpr"), Some(4..30))
        || number("vgpr").is_some_and(|number| number < 40 || number / 8 % 2 == 0)
        || matches!(name, "vcc_lo" | "vcc_hi" | "scc")
}

impl Decoder<'_> {
    pub(super) fn call_or_return(&mut self, inst: Instruction) {
        let result = inst.operands.first().map(|first| self.place(first));
        match (&*inst.name.operation, result) {
            // Each such instruction is at address 0, and a relocation makes up for the distance from it.
            ("GETPC", Some(result)) => self.emit(MicroOp::Move(result, Source::constant(0))),
            ("SI_PC_ADD_REL_OFFSET", Some(result)) => {
                let [low, high] = [1, 2].map(|position| self.source(inst, position));
                self.apply(Kernel::JOIN, result, &[low, high, Source::constant(32)]);
                self.undefine(self.layout.condition);
            }
            ("SI_PC_ADD_REL_OFFSET64", Some(result)) => {
                let address = self.source(inst, 1);
                self.emit(MicroOp::Move(result, address));
            }
            ("SETPC", _) => {
                let successors =
                    self.function.block_of(inst.id).into_iter().flat_map(|block| self.function.successors(block));
                self.emit(if let [target] = successors.collect::<Vec<_>>()[..] {
                    MicroOp::Jump(target)
                } else {
                    MicroOp::Unsupported
                });
            }
            ("SI_CS_CHAIN_TC_W32" | "SI_CS_CHAIN_TC_W64", _) => {
                let lanes = self.source(inst, 3);
                self.emit(MicroOp::Move(self.layout.exec, lanes));
                self.emit(MicroOp::ExecChanged);
                self.call(inst);
            }
            _ if inst.desc.is(OpcodeFlags::CALL) => self.call(inst),
            _ => {
                let positions = self.arguments(inst).into_iter();
                let mut shown: Vec<EventWord> = positions.flat_map(|position| self.shown(inst, position)).collect();
                shown.extend(self.shown_mode());
                self.emit(MicroOp::Effect(Box::new(Effect::new(of_text("return"), shown))));
            }
        }
    }

    /// The positions of the values that go to the callee or the caller. The stack's resource is none of them.
    fn arguments(&self, inst: Instruction) -> Vec<usize> {
        let is_chain = inst.name.operation.contains("CHAIN");
        let resource = if is_chain { "sgpr48_sgpr49_sgpr50_sgpr51" } else { "sgpr0_sgpr1_sgpr2_sgpr3" };
        let resource = self.target.registers().find(resource).filter(|_| inst.desc.is(OpcodeFlags::CALL));
        let ambient = [self.target.roles().exec, self.target.roles().float_mode, resource];
        let is_argument = |operand: &Operand| {
            operand.as_reg().is_some_and(|reg| {
                reg.flags & (RegFlags::IMPLICIT | RegFlags::DEF) == RegFlags::IMPLICIT
                    && (reg.physical().is_none() || !ambient.contains(&reg.physical()))
            })
        };
        (0..inst.operands.len()).filter(|&position| is_argument(&inst.operands[position])).collect()
    }

    fn call(&mut self, inst: Instruction) {
        let positions = [inst.desc.def_count()].into_iter().chain(self.arguments(inst));
        let mut shown: Vec<EventWord> = positions.flat_map(|position| self.shown(inst, position)).collect();
        shown.extend(self.shown_mode());
        let key = of_text(if inst.desc.is(OpcodeFlags::RETURN) { "tail call" } else { "call" });
        self.emit(MicroOp::Effect(Box::new(Effect { synchronizes: Some(Scope::All), ..Effect::new(key, shown) })));
        for place in self.clobbered(inst) {
            self.undefine(place);
        }
        let returned = inst.defs().filter(|def| def.is(RegFlags::IMPLICIT));
        let words = returned.flat_map(|def| {
            let first = def.physical().map_or(0, |register| register.first / 2);
            (u64::from(first)..).zip(self.layout.place(def).words())
        });
        // One step for each, since scalars are returned whatever exec is.
        for result in words.collect::<Vec<_>>() {
            let results = [result].into_iter().collect();
            self.emit(MicroOp::Unknown(Box::new(Unknown {
                key,
                shape: Shape::Returned,
                results,
                ..Unknown::default()
            })));
        }
    }

    /// The registers that the call's mask does not preserve. Of the masks with a name, only the C convention's is known.
    fn clobbered(&self, inst: Instruction) -> Vec<Place> {
        let texts = inst
            .operands
            .iter()
            .filter_map(|operand| if let Operand::Other(text) = operand { Some(*text) } else { None });
        let mask = texts.map(|text| self.function.text(text)).next_back().unwrap_or_default();
        let listed: Option<hashbrown::HashSet<&str>> =
            mask.strip_prefix("CustomRegMask(").map(|list| list.split([',', ')', '$', ' ']).collect());
        let is_clobbered = |register: PhysReg| {
            let mut name = String::new();
            self.target.registers().write_name(register, &mut name);
            match &listed {
                Some(preserved) => name.contains("gpr") && !preserved.contains(&*name),
                None => matches!(mask, "csr_amdgpu" | "csr_amdgpu_gfx90ainsts") && is_caller_saved(&name),
            }
        };
        // A mask leaves out what the callee changes and restores, too, but reserved registers always come back.
        let is_reserved = |register: PhysReg| {
            self.pointers
                .iter()
                .map(|pointer| pointer.0)
                .chain(self.function.scratch_resource)
                .any(|other| other.overlaps(register))
        };
        let lost = self.layout.physicals.iter().filter(|entry| is_clobbered(entry.0) && !is_reserved(entry.0));
        lost.map(|entry| entry.1).collect()
    }

    /// The bytes from the end of the `S_GETPC_B64` in an instruction's bundle to the instruction's literal.
    pub(super) fn distance_from_program_counter(&self) -> u64 {
        let function = self.function;
        let is_bundled = |&inst: &_| function.inst(inst).flags.contains(InstFlags::IN_BUNDLE);
        let earlier =
            std::iter::successors(self.inst.filter(is_bundled), |&inst| function.previous(inst).filter(is_bundled));
        let mut bytes = 4;
        for inst in earlier.skip(1) {
            if self.target.opcode_name(function.opcode(inst)).starts_with("S_GETPC") {
                return bytes;
            }
            bytes +=
                if function.operands(inst).iter().any(|operand| matches!(operand, Operand::Global(_))) { 8 } else { 4 };
        }
        0
    }
}
