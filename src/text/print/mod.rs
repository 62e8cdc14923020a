//! Prints a function as llc does.

mod blocks;
mod buffer;
mod dot;
mod instruction;
mod tail;

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use crate::mir::{Block, FloatMode, FrameObject, Function, Id, IdVec, Inst, Operand, Reg, VReg};
use crate::target::{ClassId, PhysReg, Registers};
use crate::yaml;
use buffer::Buffer;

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

    /// As `inst_text`, with the numbers that the registers had in the input.
    #[cfg(feature = "check")]
    pub(crate) fn inst_as_read(&self, inst: Inst) -> String {
        self.printed(|printer| {
            printer.keeps_input_numbers = true;

            printer.instruction(inst);
        })
    }

    /// As `inst_text` for many instructions, at the cost of one call.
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
    /// The plain registers whose definition has been printed. For those, nobody needs to work out `defined`.
    written: IdVec<VReg, bool>,
    defined: OnceCell<IdVec<VReg, bool>>,

    keeps_input_numbers: bool,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function, out: Vec<u8>) -> Self {
        let mut block_numbers = IdVec::filled(function.block_capacity(), 0);
        for (block, number) in function.blocks().zip(0..) {
            block_numbers[block] = number;
        }
        let registers = function.target().registers();
        Self {
            function,
            registers,
            out,
            block_numbers,
            has_named_block: false,
            written: IdVec::filled(function.regs.len(), false),
            defined: OnceCell::new(),
            keeps_input_numbers: false,
        }
    }

    /// Whether the register is printed as its number, with no name and no type.
    fn is_plain(&self, vreg: VReg) -> bool {
        self.function.regs[vreg].notes.is_none() && !self.keeps_input_numbers
    }

    fn is_defined(&self, vreg: VReg) -> bool {
        self.written[vreg] || self.defined.get_or_init(|| defined_registers(self.function))[vreg]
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
        let no_signed_zeros = function.attributes.no_signed_zeros;
        if mode != FloatMode::default()
            || function.scratch_resource.is_some()
            || function.is_entry_point.is_some()
            || no_signed_zeros
        {
            self.out.text("machineFunctionInfo:\n");
        }
        if no_signed_zeros {
            self.out.formatted(format_args!("  noSignedZerosFPMath: true\n"));
        }
        if let Some(is_entry_point) = function.is_entry_point {
            self.out.formatted(format_args!("  isEntryFunction: {is_entry_point}\n"));
        }
        if let Some(resource) = function.scratch_resource {
            self.out.formatted(format_args!("  scratchRSrcReg:  '{}'\n", function.describe(Reg::Physical(resource))));
        }
        if mode != FloatMode::default() {
            self.out.text("  mode:\n");
        }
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
            self.out.number(u32::from(vreg));
            match function.class(vreg) {
                Some(class) if self.is_plain(vreg) => match &mut written[usize::from(class.0) % 64] {
                    Some((earlier, range)) if *earlier == class => self.out.extend_from_within(range.clone()),
                    place => *place = Some((class, self.declaration(vreg))),
                },
                _ => {
                    self.declaration(vreg);
                }
            }
        }
    }

    /// Writes an entry of that list from the end of its id on, and returns where.
    fn declaration(&mut self, vreg: VReg) -> Range<usize> {
        let function = self.function;
        let start = self.out.len();
        let notes = function.regs[vreg].notes.as_deref();
        self.out.text(", class: ");
        self.class(vreg);
        self.out.text(", preferred-register: '");
        if let Some(hint) = notes.and_then(|notes| notes.hint) {
            self.register(hint);
        }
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
            if let Some(vreg) = vreg {
                self.register(Reg::Virtual(vreg));
            }
            self.out.text("' }\n");
        }
    }

    fn class(&mut self, vreg: VReg) {
        let info = &self.function.regs[vreg];
        match (info.class(), &info.notes) {
            (Some(class), _) => self.out.extend_from_slice(self.registers.class_names.bytes(class.0)),
            (None, Some(notes)) if !notes.bank.is_empty() => self.out.text(self.function.text(notes.bank)),
            (None, _) => self.out.push(b'_'),
        }
    }

    fn physical(&mut self, reg: PhysReg) {
        self.out.push(b'$');
        self.registers.name_pieces(reg, |piece| self.out.text(piece));
    }

    fn register(&mut self, reg: Reg) {
        match reg {
            Reg::Virtual(_) if self.keeps_input_numbers => self.out.text(&self.function.describe(reg)),
            Reg::Virtual(vreg) => {
                self.out.push(b'%');
                match &self.function.regs[vreg].notes {
                    Some(notes) if !notes.name.is_empty() => self.out.text(self.function.text(notes.name)),
                    _ => self.out.number(vreg.index()),
                }
            }
            Reg::Physical(reg) => self.physical(reg),
            Reg::None => self.out.text("$noreg"),
        }
    }
}

fn defined_registers(function: &Function) -> IdVec<VReg, bool> {
    let mut defined = IdVec::filled(function.regs.len(), false);
    for inst in function.all_insts() {
        for vreg in function.operands(inst).iter().filter_map(Operand::defined_vreg) {
            defined[vreg] = true;
        }
    }
    defined
}
