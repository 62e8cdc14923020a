//! Prints a function as llc does.

mod blocks;
mod buffer;
mod dot;
mod instruction;
mod tail;

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use crate::mir::{Block, FloatMode, FrameObject, Function, Id, IdVec, Inst, Operand, Reg, RegInfo, VReg};
use crate::target::{ClassId, PhysReg, Registers};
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

    /// The same with the numbers that its registers had in the input.
    #[cfg(feature = "check")]
    pub(crate) fn inst_as_read(&self, inst: Inst) -> String {
        self.printed(|printer| {
            printer.keeps_input_numbers = true;
            printer.plain_numbers = IdVec::filled(self.regs.len(), Short::default());
            printer.instruction(inst);
        })
    }

    /// The same for many, in that time once.
    pub(crate) fn inst_texts(&self, insts: &[Inst]) -> Vec<String> {
        let lines = self.printed(|printer| {
            for &inst in insts {
                printer.instruction(inst);
                printer.out.push(b'\n');
            }
        });
        lines.lines().map(str::to_owned).collect()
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
    /// Whether an operand of the block at hand is a block.
    has_named_block: bool,
    /// Plain results that were printed, which spares most operands the next table.
    written: IdVec<VReg, bool>,
    defined: OnceCell<IdVec<VReg, bool>>,
    /// The number of each register that has no notes; empty for the others.
    plain_numbers: IdVec<VReg, Short>,
    keeps_input_numbers: bool,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function, out: Vec<u8>) -> Self {
        let mut block_numbers = IdVec::filled(function.block_capacity(), 0);
        function.blocks().zip(0..).for_each(|(block, number)| block_numbers[block] = number);
        let number = |(index, info): (usize, &RegInfo)| Short::decimal(index).filter(|_| info.notes.is_none());
        let plain_numbers =
            function.regs.values().iter().enumerate().map(|it| number(it).unwrap_or_default()).collect();
        let registers = function.target().registers();
        Self {
            function,
            registers,
            out,
            block_numbers,
            has_named_block: false,
            written: IdVec::filled(function.regs.len(), false),
            defined: OnceCell::new(),
            plain_numbers,
            keeps_input_numbers: false,
        }
    }

    fn is_defined(&self, vreg: VReg) -> bool {
        let function = self.function;
        self.written[vreg]
            || self.defined.get_or_init(|| {
                let mut defined = IdVec::filled(function.regs.len(), false);
                let operands = function.all_insts().flat_map(|inst| function.operands(inst));
                operands.filter_map(Operand::defined_vreg).for_each(|vreg| defined[vreg] = true);
                defined
            })[vreg]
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
        for (position, (index, FrameObject { size, offset, .. })) in function.frame.objects_of_kind(true).enumerate() {
            if position == 0 {
                self.out.text("fixedStack:\n");
            }
            self.out.formatted(format_args!("  - {{ id: {}, size: {size}, offset: {offset} }}\n", index.id));
        }
        for (position, (index, FrameObject { size, alignment, .. })) in
            function.frame.objects_of_kind(false).enumerate()
        {
            if position == 0 {
                self.out.text("stack:\n");
            }
            self.out.formatted(format_args!("  - {{ id: {}, size: {size}, alignment: {alignment} }}\n", index.id));
        }
        let mut mode = function.mode;
        if mode != FloatMode::default() || function.scratch_resource.is_some() || function.is_entry_point.is_some() {
            self.out.text("machineFunctionInfo:\n");
        }
        if let Some(is_entry_point) = function.is_entry_point {
            self.out.formatted(format_args!("  isEntryFunction: {is_entry_point}\n"));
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

    fn register_list(&mut self) {
        let function = self.function;
        let is_numbered = |&vreg: &VReg| function.regs[vreg].notes.as_ref().is_none_or(|notes| notes.name.is_empty());
        let has_any = function.regs.ids().any(|vreg| is_numbered(&vreg));
        self.out.text(if has_any { "registers:\n" } else { "registers:       []\n" });
        // Few entries differ in more than their id, so the rest is copied from an earlier one.
        let mut written = [const { None::<(ClassId, Range<usize>)> }; 64];
        for vreg in function.regs.ids().filter(is_numbered) {
            self.out.text("  - { id: ");
            let number = self.plain_numbers[vreg];
            let Some(class) = function.class(vreg).filter(|_| !number.is_empty()) else {
                self.out.number(vreg.index());
                self.declaration(vreg);
                continue;
            };
            self.out.short(number);
            match &mut written[usize::from(class.0) % 64] {
                Some((earlier, range)) if *earlier == class => self.out.extend_from_within(range.clone()),
                place => *place = Some((class, self.declaration(vreg))),
            }
        }
    }

    /// Writes an entry of that list from the end of its id on, and returns where.
    fn declaration(&mut self, vreg: VReg) -> Range<usize> {
        let (function, start) = (self.function, self.out.len());
        let notes = function.regs[vreg].notes.as_deref();
        self.out.text(", class: ");
        self.class(vreg);
        self.out.text(", preferred-register: '");
        notes.and_then(|notes| notes.hint).into_iter().for_each(|hint| self.register(hint));
        match notes.map_or("", |notes| function.text(notes.flags)) {
            "" if !function.target().has_register_flags() => self.out.text("' }\n"),
            "" if function.kept_fields.as_ref().is_some_and(|kept| kept.omits_flags) => self.out.text("' }\n"),
            flags => self.out.texts(["', flags: [ ", flags, " ] }\n"]),
        }
        start..self.out.len()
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
            Reg::Virtual(_) if self.keeps_input_numbers => self.out.text(&self.function.describe(reg)),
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
}
