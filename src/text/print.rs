//! Prints a function as llc does.

use std::fmt::{self, Write};

use super::registers::{OLD_ENDING, PLAIN_ENDING};
use crate::mir::{Block, FloatMode, Function, Id, IdVec, Inst, InstFlags, Operand, Reg, RegFlags, RegOperand, VReg};
use crate::target::{PhysReg, Registers};
use crate::yaml;

const FLAG_WORDS: [(RegFlags, &str); 6] = [
    (RegFlags::INTERNAL, "internal "),
    (RegFlags::DEAD, "dead "),
    (RegFlags::KILLED, "killed "),
    (RegFlags::UNDEF, "undef "),
    (RegFlags::EARLY_CLOBBER, "early-clobber "),
    (RegFlags::RENAMABLE, "renamable "),
];

/// `000` to `999`.
const THREE_DIGITS: &str = {
    const BYTES: [u8; 3000] = {
        let mut bytes = [0; 3000];
        let mut index = 0;
        while index < bytes.len() {
            bytes[index] = b'0' + (index / 3 / [100, 10, 1][index % 3] % 10) as u8;
            index += 1;
        }
        bytes
    };
    match str::from_utf8(&BYTES) {
        Ok(digits) => digits,
        Err(_) => unreachable!(),
    }
};

/// The function's document in a `.mir` file.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write_document(&mut text);
        f.write_str(&text)
    }
}

impl Function {
    pub(crate) fn write_document(&self, out: &mut String) {
        let mut printer = Printer::new(self, out);
        printer.out.push_str("---\n");
        match &self.kept_fields {
            Some(kept) => printer.out.push_str(&kept.before),
            None => printer.modelled_fields(),
        }
        printer.register_lists();
        printer.out.extend(self.kept_fields.iter().map(|kept| kept.after.as_str()));
        printer.out.push_str("body:             |\n");
        printer.blocks();
        printer.out.push_str("...\n");
    }

    /// The body alone.
    pub(crate) fn body_text(&self) -> String {
        let mut text = String::new();
        Printer::new(self, &mut text).blocks();
        text
    }

    /// One instruction, for a message. It takes time in the size of the function.
    pub(crate) fn inst_text(&self, inst: Inst) -> String {
        let mut text = String::new();
        Printer::new(self, &mut text).instruction(inst);
        text
    }
}

struct Printer<'a> {
    function: &'a Function,
    registers: &'a Registers,
    out: &'a mut String,
    block_numbers: IdVec<Block, u32>,
    defined: IdVec<VReg, bool>,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function, out: &'a mut String) -> Self {
        let mut block_numbers = IdVec::filled(function.block_ids(), 0);
        function.blocks().zip(0..).for_each(|(block, number)| block_numbers[block] = number);
        let mut defined = IdVec::filled(function.regs.len(), false);
        for inst in function.all_insts() {
            let operands = function.operands(inst);
            let is_result = |operand: &&Operand| operand.as_reg().is_some_and(RegOperand::is_def);
            // Results come first, but for inline assembly and for implicit ones, which come last.
            let count = if function.opcode(inst).is_inline_asm() {
                operands.len()
            } else {
                operands.iter().take_while(is_result).count()
            };
            let implicit = operands.iter().rev().take_while(|operand| operand.is_implicit());
            operands[..count]
                .iter()
                .chain(implicit)
                .filter_map(Operand::defined_vreg)
                .for_each(|vreg| defined[vreg] = true);
        }
        Self { function, registers: function.target().registers(), out, block_numbers, defined }
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) {
        self.out.push_str(itoa::Buffer::new().format(number));
    }

    /// Most numbers are ids, which are copied from a table.
    #[inline]
    fn id(&mut self, number: usize) {
        if number >= 1_000_000 {
            return self.number(number);
        }
        let (thousands, rest) = (number / 1000, number % 1000);
        let first = if thousands > 0 { thousands } else { rest };
        let zeros = usize::from(first < 10) + usize::from(first < 100);
        let end = self.out.len() + 3 - zeros;
        self.out.push_str(&THREE_DIGITS[3 * first + zeros..][..3]);
        self.out.truncate(end);
        if thousands > 0 {
            self.out.push_str(&THREE_DIGITS[3 * rest..][..3]);
        }
    }

    fn formatted(&mut self, arguments: fmt::Arguments) {
        // Writing to a string cannot fail.
        _ = self.out.write_fmt(arguments);
    }

    fn modelled_fields(&mut self) {
        let function = self.function;
        self.formatted(format_args!("name:            {}\ntracksRegLiveness: true\n", yaml::quote(function.name())));
        self.out.push_str(if function.stack_objects.is_empty() { "" } else { "stack:\n" });
        for (id, object) in function.stack_objects.iter().enumerate() {
            self.formatted(format_args!(
                "  - {{ id: {id}, size: {}, alignment: {} }}\n",
                object.size, object.alignment
            ));
        }
        let mut mode = function.mode;
        if mode != FloatMode::default() || function.scratch_resource.is_some() {
            self.out.push_str("machineFunctionInfo:\n");
        }
        if let Some(resource) = function.scratch_resource {
            self.formatted(format_args!("  scratchRSrcReg:  '{}'\n", function.describe(Reg::Physical(resource))));
        }
        self.out.push_str(if mode == FloatMode::default() { "" } else { "  mode:\n" });
        for (key, is_on) in mode.settings() {
            self.out.extend((!*is_on).then_some(["    ", key, ": false\n"]).into_iter().flatten());
        }
    }

    fn register_lists(&mut self) {
        let function = self.function;
        let is_numbered = |&vreg: &VReg| function.regs[vreg].notes.as_ref().is_none_or(|notes| notes.name.is_empty());
        let mut numbered = function.regs.ids().filter(is_numbered).peekable();
        self.out.push_str(if numbered.peek().is_some() { "registers:\n" } else { "registers:       []\n" });
        let omits_flags = function.kept_fields.as_ref().is_some_and(|kept| kept.omits_flags);
        for vreg in numbered {
            self.out.push_str("  - { id: ");
            self.id(vreg.index());
            self.out.push_str(", class: ");
            self.class(vreg);
            let Some(notes) = &function.regs[vreg].notes else {
                if omits_flags {
                    self.out.push_str(OLD_ENDING)
                } else {
                    self.out.push_str(PLAIN_ENDING)
                }
                continue;
            };
            self.out.push_str(", preferred-register: '");
            notes.hint.into_iter().for_each(|hint| self.register(hint));
            match function.text(notes.flags) {
                "" if omits_flags => self.out.push_str("' }\n"),
                flags => self.formatted(format_args!("', flags: [ {flags} ] }}\n")),
            }
        }
        self.out.push_str(if function.live_ins.is_empty() { "liveins:         []\n" } else { "liveins:\n" });
        for &(reg, vreg) in &function.live_ins {
            self.out.push_str("  - { reg: '");
            self.physical(reg);
            self.out.push_str("', virtual-reg: '");
            vreg.into_iter().for_each(|vreg| self.register(Reg::Virtual(vreg)));
            self.out.push_str("' }\n");
        }
    }

    #[inline]
    fn class(&mut self, vreg: VReg) {
        let info = &self.function.regs[vreg];
        match (info.class(), &info.notes) {
            (Some(class), _) => self.registers.class_names.write(class.0, self.out),
            (None, Some(notes)) if !notes.bank.is_empty() => self.out.push_str(self.function.text(notes.bank)),
            (None, _) => self.out.push('_'),
        }
    }

    #[inline]
    fn physical(&mut self, reg: PhysReg) {
        self.out.push('$');
        self.registers.write_name(reg, self.out);
    }

    #[inline]
    fn register(&mut self, reg: Reg) {
        match reg {
            Reg::Virtual(vreg) => {
                self.out.push('%');
                match &self.function.regs[vreg].notes {
                    Some(notes) if !notes.name.is_empty() => self.out.push_str(self.function.text(notes.name)),
                    _ => self.id(vreg.index()),
                }
            }
            Reg::Physical(reg) => self.physical(reg),
            Reg::None => self.out.push_str("$noreg"),
        }
    }

    fn blocks(&mut self) {
        let function = self.function;
        for (index, block) in function.blocks().enumerate() {
            self.out.push_str(if index == 0 { "  bb." } else { "  \n  bb." });
            self.number(index);
            self.out.extend([function.text(function.block(block).label), ":\n"]);
            let has_lists = self.block_lists(block);
            if has_lists && function.first(block).is_some() {
                self.out.push_str("  \n");
            }
            for inst in function.insts(block) {
                let is_inside = |inst| function.inst(inst).flags.contains(InstFlags::IN_BUNDLE);
                self.out.push_str("    ");
                if is_inside(inst) {
                    self.out.push_str("  ");
                }
                self.instruction(inst);
                match (is_inside(inst), function.next(inst).is_some_and(is_inside)) {
                    (false, true) => self.out.push_str(" {\n"),
                    (true, false) => self.out.push_str("\n    }\n"),
                    _ => self.out.push('\n'),
                }
            }
        }
    }

    /// Whether there was any to print.
    fn block_lists(&mut self, block: Block) -> bool {
        let data = self.function.block(block);
        let lists_successors = !data.successors.is_empty() || !self.function.implied_successors(block).is_empty();
        if lists_successors {
            self.out.push_str("    successors:");
            for (index, edge) in data.successors.iter().enumerate() {
                self.out.push_str(if index == 0 { " %bb." } else { ", %bb." });
                self.number(self.block_numbers[edge.to]);
                self.out.push_str("(0x");
                self.out.extend(
                    (0..8).rev().filter_map(|digit| char::from_digit(edge.probability >> (4 * digit) & 15, 16)),
                );
                self.out.push(')');
            }
            self.out.push('\n');
        }
        for (index, &(reg, mask)) in data.live_ins.iter().enumerate() {
            self.out.push_str(if index == 0 { "    liveins: " } else { ", " });
            self.physical(reg);
            self.out.extend([if mask.is_empty() { "" } else { ":" }, self.function.text(mask)]);
        }
        self.out.push_str(if data.live_ins.is_empty() { "" } else { "\n" });
        lists_successors || !data.live_ins.is_empty()
    }

    fn instruction(&mut self, inst: Inst) {
        let function = self.function;
        let (data, mut operands) = (function.inst(inst), function.operands(inst));
        let count = operands.len();
        while let [Operand::Reg(result), rest @ ..] = operands
            && result.flags & (RegFlags::DEF | RegFlags::IMPLICIT) == RegFlags::DEF
        {
            if operands.len() < count {
                self.out.push_str(", ");
            }
            self.register_operand(result, Side::Left);
            operands = rest;
        }
        if operands.len() < count {
            self.out.push_str(" = ");
        }
        data.flags.words().for_each(|word| self.out.extend([word, " "]));
        function.target().write_opcode(data.opcode, self.out);
        for (index, operand) in operands.iter().enumerate() {
            if index == 0 {
                self.out.push(' ')
            } else {
                self.out.push_str(", ")
            }
            self.operand(operand);
        }
        if !data.tail.is_empty() {
            let tail = function.text(data.tail);
            self.out.extend([if operands.is_empty() || tail.starts_with("::") { " " } else { ", " }, tail]);
        }
    }

    #[inline]
    fn operand(&mut self, operand: &Operand) {
        let function = self.function;
        match *operand {
            Operand::Reg(ref reg) => self.register_operand(reg, Side::Right),
            Operand::Imm(value @ 0..=9) => self.out.push(char::from(b'0' + value as u8)),
            Operand::Imm(value) => self.number(value),
            Operand::FrameIndex(index) => {
                self.out.push_str(if index.fixed { "%fixed-stack." } else { "%stack." });
                self.number(index.id);
                self.out
                    .extend(function.frame_names.get(&index).into_iter().flat_map(|&name| [".", function.text(name)]));
            }
            Operand::Global(id) => {
                let global = function.global(id);
                if !global.flags.is_empty() {
                    self.out.extend(["target-flags(", &global.flags, ") "]);
                }
                self.out.push_str(&global.name);
                if global.offset != 0 {
                    self.out.push_str(if global.offset > 0 { " + " } else { " - " });
                    self.number(global.offset.unsigned_abs());
                }
            }
            Operand::Block(block) => {
                self.out.push_str("%bb.");
                self.number(self.block_numbers[block]);
            }
            Operand::SubRegIndex(sub) => {
                self.out.extend(["%subreg.", self.registers.subregister_name(sub).unwrap_or_default()])
            }
            Operand::Other(text) => self.out.push_str(function.text(text)),
        }
    }

    #[inline]
    fn register_operand(&mut self, operand: &RegOperand, side: Side) {
        let mut reg = operand.reg;
        if operand.is(RegFlags::IMPLICIT) {
            if operand.is_def() {
                self.out.push_str("implicit-def ")
            } else {
                self.out.push_str("implicit ")
            }
            // llc reads an implicit carry register only by the name that its tables have.
            if let Reg::Physical(physical) = &mut reg {
                *physical = self.function.target().as_listed(*physical);
            }
        } else if operand.is_def() && side == Side::Right {
            self.out.push_str("def ");
        }
        let flags = operand.flags - RegFlags::DEF - RegFlags::IMPLICIT;
        if flags == RegFlags::KILLED {
            self.out.push_str("killed ");
        } else if !flags.is_empty() {
            self.out.extend(FLAG_WORDS.iter().filter(|entry| operand.is(entry.0)).map(|entry| entry.1));
        }
        self.register(reg);
        if let Reg::Virtual(vreg) = reg {
            if !operand.sub.is_whole() {
                self.out.extend([".", self.registers.subregister_name(operand.sub).unwrap_or_default()]);
            }
            if side == Side::Left || !self.defined[vreg] {
                self.out.push(':');
                self.class(vreg);
            }
        }
        if let Some(result) = operand.tied {
            self.formatted(format_args!("(tied-def {result})"));
        }
        if let Some(notes) = operand.vreg().and_then(|vreg| self.function.regs[vreg].notes.as_ref()) {
            self.out.push_str(self.function.text(notes.low_level_type));
        }
    }
}

/// Of the `=`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Left,
    Right,
}
