//! Prints one instruction.

use super::Printer;
use super::buffer::Buffer;
use crate::mir::{Inst, Operand, Reg, RegFlags, RegOperand};
use crate::target::SubReg;

const FLAG_WORDS: [(RegFlags, &str); 6] = [
    (RegFlags::INTERNAL, "internal "),
    (RegFlags::DEAD, "dead "),
    (RegFlags::KILLED, "killed "),
    (RegFlags::UNDEF, "undef "),
    (RegFlags::EARLY_CLOBBER, "early-clobber "),
    (RegFlags::RENAMABLE, "renamable "),
];

/// Where an operand stands in relation to the `=`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SideOfEquals {
    Left,
    Right,
}

impl Printer<'_> {
    pub(super) fn instruction(&mut self, inst: Inst) {
        let function = self.function;
        let (data, desc, mut operands) = function.contents(inst);
        let count = operands.len();
        while let [Operand::Reg(result), rest @ ..] = operands
            && result.flags & (RegFlags::DEF | RegFlags::IMPLICIT) == RegFlags::DEF
        {
            if operands.len() < count {
                self.out.text(", ");
            }
            self.result(result);
            operands = rest;
        }
        if operands.len() < count {
            self.out.text(" = ");
        }
        for word in data.flags.words() {
            self.out.texts([word, " "]);
        }
        self.out.extend_from_slice(function.target().opcode_name_bytes(data.opcode));
        if !operands.is_empty() {
            self.out.push(b' ');
            let implied = if desc.is_regular(count) { desc.implied() } else { &[] };
            let (explicit, implicit) = operands.split_at(operands.len() - implied.len());
            for operand in explicit {
                self.source(operand);
            }
            for (operand, implied) in implicit.iter().zip(implied) {
                match operand {
                    &Operand::Reg(RegOperand { reg, flags: RegFlags::IMPLICIT, tied: None, .. })
                        if reg == Reg::Physical(implied.reg) =>
                    {
                        self.out.texts(["implicit $", &implied.name, ", "])
                    }
                    _ => self.any_source(operand),
                }
            }
            self.out.truncate(self.out.len() - ", ".len());
        }
        if data.tail.is_some() {
            self.tail(inst, !operands.is_empty());
        }
    }

    /// Takes a short way for a plain register, as most are.
    fn result(&mut self, result: &RegOperand) {
        match *result {
            RegOperand { reg: Reg::Virtual(vreg), sub: SubReg::WHOLE, flags: RegFlags::DEF, tied: None }
                if self.is_plain(vreg) =>
            {
                self.written[vreg] = true;
                self.out.push(b'%');
                self.out.number(u32::from(vreg));
                self.out.push(b':');
                self.class(vreg);
            }
            _ => self.register_operand(result, SideOfEquals::Left),
        }
    }

    /// Prints a source and a comma. It takes a short way for a digit and for a plain register.
    fn source(&mut self, operand: &Operand) {
        match *operand {
            Operand::Imm(value @ 0..=9) => self.out.extend_from_slice(&[b'0' + value as u8, b',', b' ']),
            Operand::Reg(RegOperand { reg: Reg::Virtual(vreg), sub, flags, tied: None })
                if RegFlags::KILLED.contains(flags) && self.written[vreg] =>
            {
                if !flags.is_empty() {
                    self.out.text("killed ");
                }
                self.out.push(b'%');
                self.out.number(u32::from(vreg));
                if !sub.is_whole() {
                    self.out.push(b'.');
                    self.subregister(sub);
                }
                self.out.text(", ");
            }
            _ => self.any_source(operand),
        }
    }

    /// Prints a source of any kind and a comma.
    fn any_source(&mut self, operand: &Operand) {
        let function = self.function;
        match *operand {
            Operand::Reg(ref reg) => self.register_operand(reg, SideOfEquals::Right),
            Operand::Imm(value) => self.out.number(value),
            Operand::FrameIndex(index) => {
                self.out.text(if index.fixed { "%fixed-stack." } else { "%stack." });
                self.out.number(index.id);
                if let Some(&name) = function.frame_names.get(&index) {
                    self.out.texts([".", function.text(name)]);
                }
            }
            Operand::Global(id) => {
                let global = function.global(id);
                if !global.flags.is_empty() {
                    self.out.texts(["target-flags(", &global.flags, ") "]);
                }
                self.out.text(&global.name);
                if global.offset != 0 {
                    self.out.text(if global.offset > 0 { " + " } else { " - " });
                    self.out.number(global.offset.unsigned_abs());
                }
            }
            Operand::Block(block) => {
                self.has_named_block = true;
                self.out.text("%bb.");
                self.out.number(self.block_numbers[block]);
            }
            Operand::SubRegIndex(sub) => {
                self.out.text("%subreg.");
                self.subregister(sub);
            }
            Operand::Other(text) => self.out.text(function.text(text)),
        }
        self.out.text(", ");
    }

    fn subregister(&mut self, sub: SubReg) {
        if let Some(number) = self.registers.subregister_number(sub) {
            self.out.extend_from_slice(self.registers.subregister_names.bytes(number));
        }
    }

    fn register_operand(&mut self, operand: &RegOperand, side: SideOfEquals) {
        let mut reg = operand.reg;
        if operand.is(RegFlags::IMPLICIT) {
            self.out.text(if operand.is_def() { "implicit-def " } else { "implicit " });
            // llc reads an implicit carry register only by the name that its tables have.
            if let Reg::Physical(physical) = &mut reg {
                *physical = self.function.target().as_listed(*physical);
            }
        } else if operand.is_def() && side == SideOfEquals::Right {
            self.out.text("def ");
        }
        for (flag, word) in FLAG_WORDS {
            if operand.is(flag) {
                self.out.text(word);
            }
        }
        self.register(reg);
        if let Reg::Virtual(vreg) = reg {
            if !operand.sub.is_whole() {
                self.out.push(b'.');
                self.subregister(operand.sub);
            }
            if side == SideOfEquals::Left || !self.is_defined(vreg) {
                self.out.push(b':');
                self.class(vreg);
            }
        }
        if let Some(result) = operand.tied {
            self.out.formatted(format_args!("(tied-def {result})"));
        }
        if let Some(notes) = operand.vreg().and_then(|vreg| self.function.regs[vreg].notes.as_ref()) {
            self.out.text(self.function.text(notes.low_level_type));
        }
    }
}
