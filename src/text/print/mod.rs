//! Prints a function as llc does.

mod buffer;
mod instruction;

use std::fmt;

use super::registers::{OLD_ENDING, PLAIN_ENDING};
use crate::mir::{Block, FloatMode, Function, Id, IdVec, Inst, InstFlags, Operand, Reg, VReg, leading_operands};
use crate::target::{PhysReg, Registers};
use crate::yaml;
use buffer::{Buffer, Short};

/// The function's document in a `.mir` file.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.printed(|printer| printer.document()))
    }
}

impl Function {
    /// Appends its document, in UTF-8.
    pub(crate) fn write_bytes(&self, out: &mut Vec<u8>) {
        let mut printer = Printer::new(self, std::mem::take(out));
        printer.document();
        *out = printer.out;
    }

    /// The body alone.
    pub(crate) fn body_text(&self) -> String {
        self.printed(|printer| printer.blocks())
    }

    /// One instruction, for a message. It takes time in the size of the function.
    pub(crate) fn inst_text(&self, inst: Inst) -> String {
        self.printed(|printer| printer.instruction(inst))
    }

    fn printed(&self, print: impl FnOnce(&mut Printer)) -> String {
        let mut printer = Printer::new(self, Vec::new());
        print(&mut printer);
        String::from_utf8(printer.out).expect("only whole strings are printed")
    }
}

struct Printer<'a> {
    function: &'a Function,
    registers: &'a Registers,
    out: Vec<u8>,
    block_numbers: IdVec<Block, u32>,
    defined: IdVec<VReg, bool>,
    /// The number of each register that is defined and has no notes; empty for the others.
    plain_numbers: IdVec<VReg, Short>,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function, out: Vec<u8>) -> Self {
        let mut block_numbers = IdVec::filled(function.block_ids(), 0);
        let mut defined = IdVec::filled(function.regs.len(), false);
        let mut plain_numbers = IdVec::filled(function.regs.len(), Short::default());
        for (block, number) in function.blocks().zip(0..) {
            block_numbers[block] = number;
            for inst in function.insts(block) {
                let operands = leading_operands(function.desc(inst), function.operands(inst));
                for vreg in operands.iter().filter_map(Operand::defined_vreg) {
                    defined[vreg] = true;
                    if function.regs[vreg].notes.is_none() {
                        plain_numbers[vreg] = Short::decimal(vreg.index()).unwrap_or_default();
                    }
                }
            }
        }
        Self { function, registers: function.target().registers(), out, block_numbers, defined, plain_numbers }
    }

    fn document(&mut self) {
        let kept = self.function.kept_fields.as_ref();
        self.out.text("---\n");
        match kept {
            Some(kept) => self.out.text(&kept.before),
            None => self.modelled_fields(),
        }
        self.register_list();
        self.live_in_list();
        self.out.texts([kept.map_or("", |kept| &kept.after), "body:             |\n"]);
        self.blocks();
        self.out.text("...\n");
    }

    fn modelled_fields(&mut self) {
        let function = self.function;
        self.out
            .formatted(format_args!("name:            {}\ntracksRegLiveness: true\n", yaml::quote(function.name())));
        self.out.text(if function.stack_objects.is_empty() { "" } else { "stack:\n" });
        for (id, object) in function.stack_objects.iter().enumerate() {
            self.out.formatted(format_args!(
                "  - {{ id: {id}, size: {}, alignment: {} }}\n",
                object.size, object.alignment
            ));
        }
        let mut mode = function.mode;
        if mode != FloatMode::default() || function.scratch_resource.is_some() {
            self.out.text("machineFunctionInfo:\n");
        }
        if let Some(resource) = function.scratch_resource {
            self.out.formatted(format_args!("  scratchRSrcReg:  '{}'\n", function.describe(Reg::Physical(resource))));
        }
        self.out.text(if mode == FloatMode::default() { "" } else { "  mode:\n" });
        for (key, is_on) in mode.settings() {
            if !*is_on {
                self.out.texts(["    ", key, ": false\n"]);
            }
        }
    }

    #[inline(never)]
    fn register_list(&mut self) {
        let function = self.function;
        let is_numbered = |&vreg: &VReg| function.regs[vreg].notes.as_ref().is_none_or(|notes| notes.name.is_empty());
        let has_any = function.regs.ids().any(|vreg| is_numbered(&vreg));
        self.out.text(if has_any { "registers:\n" } else { "registers:       []\n" });
        let omits_flags = function.kept_fields.as_ref().is_some_and(|kept| kept.omits_flags);
        for vreg in function.regs.ids().filter(is_numbered) {
            self.out.text("  - { id: ");
            self.out.id(vreg.index());
            self.out.text(", class: ");
            self.class(vreg);
            let Some(notes) = &function.regs[vreg].notes else {
                if omits_flags {
                    self.out.text(OLD_ENDING)
                } else {
                    self.out.text(PLAIN_ENDING)
                }
                continue;
            };
            self.out.text(", preferred-register: '");
            notes.hint.into_iter().for_each(|hint| self.register(hint));
            match function.text(notes.flags) {
                "" if omits_flags => self.out.text("' }\n"),
                flags => self.out.texts(["', flags: [ ", flags, " ] }\n"]),
            }
        }
    }

    fn live_in_list(&mut self) {
        self.out.text(if self.function.live_ins.is_empty() { "liveins:         []\n" } else { "liveins:\n" });
        for &(reg, vreg) in &self.function.live_ins {
            self.out.text("  - { reg: '");
            self.physical(reg);
            self.out.text("', virtual-reg: '");
            vreg.into_iter().for_each(|vreg| self.register(Reg::Virtual(vreg)));
            self.out.text("' }\n");
        }
    }

    #[inline(always)]
    fn class(&mut self, vreg: VReg) {
        let info = &self.function.regs[vreg];
        match (info.class(), &info.notes) {
            (Some(class), _) => self.registers.class_names.write(class.0, &mut self.out),
            (None, Some(notes)) if !notes.bank.is_empty() => self.out.text(self.function.text(notes.bank)),
            (None, _) => self.out.push(b'_'),
        }
    }

    fn physical(&mut self, reg: PhysReg) {
        self.out.push(b'$');
        self.registers.spell(reg, |piece| self.out.text(piece));
    }

    fn register(&mut self, reg: Reg) {
        match reg {
            Reg::Virtual(vreg) => {
                self.out.push(b'%');
                match &self.function.regs[vreg].notes {
                    Some(notes) if !notes.name.is_empty() => self.out.text(self.function.text(notes.name)),
                    _ => self.out.id(vreg.index()),
                }
            }
            Reg::Physical(reg) => self.physical(reg),
            Reg::None => self.out.text("$noreg"),
        }
    }

    fn blocks(&mut self) {
        let function = self.function;
        for (index, block) in function.blocks().enumerate() {
            self.out.text(if index == 0 { "  bb." } else { "  \n  bb." });
            self.out.id(index);
            self.out.texts([function.text(function.block(block).label), ":\n"]);
            let has_lists = self.block_lists(block);
            if has_lists && function.first(block).is_some() {
                self.out.text("  \n");
            }
            for inst in function.insts(block) {
                let is_inside = |inst| function.inst(inst).flags.contains(InstFlags::IN_BUNDLE);
                self.out.text("    ");
                if is_inside(inst) {
                    self.out.text("  ");
                }
                self.instruction(inst);
                match (is_inside(inst), function.next(inst).is_some_and(is_inside)) {
                    (false, true) => self.out.text(" {\n"),
                    (true, false) => self.out.text("\n    }\n"),
                    _ => self.out.push(b'\n'),
                }
            }
        }
    }

    /// Whether there was any to print.
    fn block_lists(&mut self, block: Block) -> bool {
        let data = self.function.block(block);
        let lists_successors = !data.successors.is_empty() || self.function.named_or_next(block).next().is_some();
        if lists_successors {
            self.out.text("    successors:");
            for (index, edge) in data.successors.iter().enumerate() {
                self.out.text(if index == 0 { " %bb." } else { ", %bb." });
                self.out.id(self.block_numbers[edge.to] as usize);
                self.out.text("(0x");
                self.out.extend(
                    (0..8).rev().map(|digit| b"0123456789abcdef"[edge.probability as usize >> (4 * digit) & 15]),
                );
                self.out.push(b')');
            }
            self.out.push(b'\n');
        }
        for (index, &(reg, mask)) in data.live_ins.iter().enumerate() {
            self.out.text(if index == 0 { "    liveins: " } else { ", " });
            self.physical(reg);
            self.out.texts([if mask.is_empty() { "" } else { ":" }, self.function.text(mask)]);
        }
        self.out.text(if data.live_ins.is_empty() { "" } else { "\n" });
        lists_successors || !data.live_ins.is_empty()
    }
}
