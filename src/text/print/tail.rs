//! Prints what follows an instruction's operands.

use std::fmt;

use super::Printer;
use super::buffer::Buffer;
use crate::mir::{Inst, MemoryOperand};
use crate::text::tail::{DEBUG_NUMBER, ORDERINGS};

impl Printer<'_> {
    pub(super) fn tail(&mut self, inst: Inst, follows_operand: bool) {
        let function = self.function;
        let tail = function.tail(inst);
        let mut separator = if follows_operand { ", " } else { " " };
        if !tail.before_number.is_empty() {
            self.out.texts([separator, function.text(tail.before_number)]);
            separator = ", ";
        }
        if let Some(number) = tail.debug_number {
            self.out.texts([separator, DEBUG_NUMBER, " "]);
            self.out.number(number);
            separator = ", ";
        }
        if !tail.after_number.is_empty() {
            self.out.texts([separator, function.text(tail.after_number)]);
        }
        if !tail.memory_text.is_empty() {
            self.out.texts([" ", function.text(tail.memory_text)]);
            return;
        }
        for (index, access) in function.memory_accesses(inst).iter().enumerate() {
            self.out.text(if index == 0 { " :: " } else { ", " });
            self.out.text(&access.operand.to_string());
        }
    }
}

/// As in a `.mir` file.
impl fmt::Display for MemoryOperand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(")?;
        let words = [
            (self.is_volatile, "volatile "),
            (self.is_constant, "dereferenceable invariant "),
            (self.loads, "load "),
            (self.stores, "store "),
        ];
        for (applies, word) in words {
            if applies {
                f.write_str(word)?;
            }
        }
        if let Some((word, _)) = ORDERINGS.iter().find(|(_, ordering)| *ordering == self.ordering) {
            write!(f, "{word} ")?;
        }
        match self.bytes {
            Some(bytes @ 1..) => write!(f, "(s{})", 8 * u64::from(bytes))?,
            _ => f.write_str("unknown-size")?,
        }
        write!(f, ", addrspace {})", self.address_space)
    }
}
