//! Instructions, values and operands as they appear in listings and messages.

use super::lanes::{Partial, ones};
use super::machine::Machine;
use super::program::EventWord;
use super::trace::Event;
use crate::mir::{Function, Inst};

/// An instruction for a message, with its line if it has one.
pub(crate) fn quote(function: &Function, inst: Option<Inst>) -> String {
    let Some(inst) = inst else { return "a watched register".to_owned() };
    let text = function.inst_as_read(inst);
    let text =
        text.split(" :: ").next().and_then(|text| text.split(", debug-location").next()).unwrap_or_default().trim();
    // Such a mask can take thousands of characters.
    let text =
        match text.split_once("CustomRegMask(").and_then(|(before, mask)| Some((before, mask.split_once(')')?.1))) {
            Some((before, after)) => format!("{before}CustomRegMask(...){after}"),
            None => text.to_owned(),
        };
    match function.inst(inst).line {
        0 => format!("`{text}`"),
        line => format!("`{text}` (line {line})"),
    }
}

pub(crate) fn cannot_run(machine: &Machine, inst: Option<Inst>) -> String {
    let awaits_mode = inst.is_some() && inst == machine.program.awaits_mode;
    let cause = if awaits_mode { ", whose lanes are unknown between PHI elimination and si-wqm" } else { "" };
    format!("the interpreter can't run {}{cause}", quote(machine.function, inst))
}

/// A digit with an undefined bit is a question mark.
pub(crate) fn hexadecimal(value: Partial, bits: u32) -> String {
    let digit = |index: u32| {
        let [bits, undefined] = [value.bits, value.undefined].map(|whole| (whole >> (4 * index) & ones(4)) as u32);
        if undefined == 0 { char::from_digit(bits, 16).unwrap_or('?') } else { '?' }
    };
    "0x".chars().chain((0..bits.div_ceil(4)).rev().map(digit)).collect()
}

/// What a word of an event is called.
pub(crate) fn label(machine: &Machine, event: Option<&Event>, shown: EventWord) -> String {
    let Some(inst) = event.and_then(|event| event.inst) else { return format!("word {}", shown.word) };
    let Some(position) = shown.operand else {
        return if shown.word == EventWord::MODE { "the float mode" } else { "the address" }.to_owned();
    };
    let function = machine.function;
    match function.operands(inst)[usize::from(position)].as_reg() {
        Some(reg) if function.bits(reg) > 32 => {
            format!("{}[{}]", function.describe(reg.reg), u32::from(shown.word) + u32::from(reg.sub.offset() / 32))
        }
        Some(reg) => function.describe(reg.reg),
        None => format!("operand {position}"),
    }
}
