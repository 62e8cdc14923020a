//! Prints a body: each block's label, its lists and its instructions.

use super::Printer;
use super::buffer::Buffer;
use crate::mir::{Block, InstFlags};
use crate::text::label::label_text;

impl Printer<'_> {
    pub(super) fn blocks(&mut self) {
        let function = self.function;
        for (index, block) in function.blocks().enumerate() {
            self.out.text(if index == 0 { "  bb." } else { "  \n  bb." });
            self.out.number(index);
            self.out.texts([&label_text(function, block), ":\n"]);
            // Without a list, a reader would take the fallthrough and each block that is named for a successor.
            let lists_successors = function.successors(block).chain(function.fallthrough(block)).next().is_some();
            let start = self.out.len();
            self.has_named_block = false;
            self.block(block, lists_successors);
            if !lists_successors && self.has_named_block && !function.implied_successors(block).is_empty() {
                self.out.truncate(start);
                self.block(block, true);
            }
        }
    }

    fn block(&mut self, block: Block, lists_successors: bool) {
        let function = self.function;
        self.block_lists(block, lists_successors);
        if (lists_successors || !function.block(block).live_ins.is_empty()) && function.first(block).is_some() {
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

    fn block_lists(&mut self, block: Block, lists_successors: bool) {
        let data = self.function.block(block);
        if lists_successors {
            self.out.text("    successors:");
            for (index, edge) in data.successors.iter().enumerate() {
                self.out.text(if index == 0 { " %bb." } else { ", %bb." });
                self.out.number(self.block_numbers[edge.to]);
                self.out.formatted(format_args!("({:#010x})", edge.probability));
            }
            self.out.push(b'\n');
        }
        for (index, &(reg, mask)) in data.live_ins.iter().enumerate() {
            self.out.text(if index == 0 { "    liveins: " } else { ", " });
            self.physical(reg);
            if !mask.is_empty() {
                self.out.texts([":", self.function.text(mask)]);
            }
        }
        if !data.live_ins.is_empty() {
            self.out.push(b'\n');
        }
    }
}
