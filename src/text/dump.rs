//! Turns a function as llc prints it between two passes into a `.mir` document.
//!
//! Such a dump lacks what `machineFunctionInfo` says, the kinds of stack objects, and most of each register mask. The
//! `.mir` text of the finished function has those.

#![allow(missing_docs, reason = "these items are public only to the command")]

use std::borrow::Cow;
use std::fmt::Write;

use hashbrown::HashMap;

use super::inline_asm::{self, asm_properties};
use super::module::without_ir_comment;
use super::{MirFile, document};
use crate::mir::{Error, FrameIndex, Function, Reg};
use crate::target::Target;
use crate::yaml;

/// In a stage, this comes between an instruction and its place in the source code.
pub(crate) const LOCATION_MARK: &str = " ; at ";

/// What the end of a compilation says about a function.
pub struct Finished {
    /// It has no body.
    pub function: Function,

    /// Another shader jumps to it, and its stack starts anew as a kernel's does.
    is_chained: bool,
    /// The number of the stack object that late passes may spill to.
    emergency_slot: Option<u32>,
    /// By callee.
    masks: HashMap<String, String>,
}

/// A function after some pass.
pub struct Stage {
    pub document: String,
    /// Its instructions and labels, without what only tells of liveness.
    pub code: String,
}

impl MirFile<'_> {
    pub(crate) fn finished(&self, index: usize, target: &Target) -> Result<Finished, Error> {
        let text = &self.text[self.documents[index].range.clone()];
        let (head, body) = text.split_once("\nbody:").unwrap_or((text, ""));
        let (head, line) = (format!("{head}\nbody: |\n"), self.documents[index].line);
        let function = document::read(&head, line, &|name| self.target_of(name, target))?;
        let masks = body.lines().filter_map(|line| {
            let (before, mask) = line.split_at(line.find(" csr_").or_else(|| line.find(" CustomRegMask("))?);
            let mask = match mask.trim_start().split_once(')') {
                // The tuples follow from their parts.
                Some((list, _)) if list.starts_with("CustomRegMask(") => {
                    let parts: Vec<&str> =
                        list.split(['(', ',']).filter(|it| it.starts_with('$') && !it.contains('_')).collect();
                    format!("CustomRegMask({})", parts.join(","))
                }
                _ => mask.trim_start().split([',', ' ']).next()?.to_owned(),
            };
            Some((callee(before).to_owned(), mask))
        });
        let field = |key: &str| head.lines().find_map(|line| Some(line.trim_start().strip_prefix(key)?.trim()));
        let emergency_slot =
            field("scavengeFI:").and_then(|slot| slot.trim_matches('\'').strip_prefix("%stack.")?.parse().ok());
        Ok(Finished {
            masks: masks.collect(),
            is_chained: self.module.chained.contains(function.name()),
            emergency_slot,
            function,
        })
    }
}

/// The global among the operands before a call's mask, or nothing for an indirect call.
fn callee(operands: &str) -> &str {
    operands.split_once('@').and_then(|(_, rest)| rest.split(',').next()).unwrap_or_default()
}

impl Finished {
    /// `is_lowered` says whether frame lowering has run.
    pub fn stage(&self, dump: &str, is_lowered: bool) -> Stage {
        let first_label = dump.match_indices("bb.").map(|found| found.0).find(|&at| {
            let line = &dump[dump[..at].rfind('\n').map_or(0, |end| end + 1)..at];
            without_slot_index(line).is_empty()
        });
        let (head, body) = dump.split_at(first_label.unwrap_or(dump.len()));
        let mut stage = Stage { document: self.fields(head, is_lowered), code: String::new() };
        let lines = body.lines().map(without_slot_index).map(|line| (without_comment(line), location(line)));
        let mut lines = lines.filter(|(code, _)| !code.is_empty()).peekable();
        while let Some((line, location)) = lines.next() {
            let line = &*line;
            let (indent, line) = match line {
                _ if line.starts_with('#') || line.starts_with("DBG_") || line.contains("CFI_INSTRUCTION") => continue,
                _ if line.starts_with("liveins:") => {
                    _ = writeln!(stage.document, "    {line}");
                    continue;
                }
                _ if line.starts_with("bb.") => {
                    let number = line[3..].split(|it: char| !it.is_ascii_digit()).next().unwrap_or_default();
                    let alignment = line.split_once("align ").and_then(|(_, rest)| rest.split([',', ')']).next());
                    let alignment = alignment.map_or(String::new(), |bytes| format!(" (align {bytes})"));
                    // Without a list, a block would be taken to fall through.
                    let has_list = lines.peek().is_some_and(|next| next.0.starts_with("successors:"));
                    ("  ", format!("bb.{number}{alignment}:{}", if has_list { "" } else { "\n    successors:" }))
                }
                _ => ("    ", self.instruction(line)),
            };
            let mark = if location.is_empty() { "" } else { LOCATION_MARK };
            _ = writeln!(stage.document, "{indent}{line}{mark}{location}");
            let words = line.split(' ').filter(|word| !matches!(*word, "killed" | "dead" | "renamable"));
            stage.code.extend(words.chain(["\n"]));
        }
        stage.document += "...\n";
        stage
    }

    fn fields(&self, head: &str, is_lowered: bool) -> String {
        let (function, frame) = (&self.function, &self.function.frame);
        let is_entry_point = function.is_entry_point == Some(true) || self.is_chained;
        let properties = head.lines().next().and_then(|line| line.rsplit_once(": ")).map_or("", |parts| parts.1);
        let has = |property| properties.split(", ").any(|it| it == property);
        let mut text = format!("---\nname: {}\n", yaml::quote(function.name()));
        _ = writeln!(text, "tracksRegLiveness: {}\nisSSA: {}\nliveins:", has("TracksLiveness"), has("IsSSA"));
        let live_ins =
            head.lines().filter_map(|line| line.strip_prefix("Function Live Ins: ")).flat_map(|it| it.split(", "));
        for register in live_ins.filter_map(|entry| entry.split(' ').next()) {
            _ = writeln!(text, "  - {{ reg: '{register}', virtual-reg: '' }}");
        }
        if is_lowered {
            _ = writeln!(
                text,
                "frameInfo:\n  stackSize: {}\n  maxAlignment: {}",
                frame.stack_size, frame.max_alignment
            );
        }
        self.write_objects(head, &mut text);
        _ = writeln!(
            text,
            "machineFunctionInfo:\n  ldsSize: {}\n  isEntryFunction: {}",
            function.lds_size, is_entry_point
        );
        // The prologue of a kernel moves the resource to other registers.
        let resource = function.scratch_resource.filter(|_| is_lowered || !is_entry_point);
        for (key, register) in [("scratchRSrcReg", resource), ("stackPtrOffsetReg", frame.stack_pointer)] {
            register
                .into_iter()
                .for_each(|it| _ = writeln!(text, "  {key}: '{}'", function.describe(Reg::Physical(it))));
        }
        text += "  mode:\n";
        { function.mode }.settings().into_iter().for_each(|(key, is_on)| _ = writeln!(text, "    {key}: {is_on}"));
        text + "body: |\n"
    }

    /// Reads lines such as `fi#-1: size=4, align=16, fixed, at location [SP+8]`.
    fn write_objects(&self, head: &str, text: &mut String) {
        let objects = head.lines().filter_map(|line| {
            let (number, rest) = line.trim_start().strip_prefix("fi#")?.split_once(": ")?;
            Some((number.parse::<i64>().ok()?, rest))
        });
        let lowest = objects.clone().map(|object| object.0).min().unwrap_or(0).min(0);
        for (key, fixed) in [("fixedStack", true), ("stack", false)] {
            let mut lead = format!("{key}:\n");
            for (number, rest) in
                objects.clone().filter(|(number, rest)| (*number < 0) == fixed && !rest.ends_with("dead"))
            {
                let number_after = |word| {
                    let digits = rest.split_once(word).and_then(|parts| parts.1.split([',', ']']).next());
                    digits.and_then(|digits| digits.parse::<i64>().ok()).unwrap_or(0)
                };
                let index = FrameIndex { id: (number - if fixed { lowest } else { 0 }) as u32, fixed };
                let [size, offset, alignment] = ["size=", "[SP", "align="].map(number_after);
                _ = write!(
                    text,
                    "{}  - {{ id: {}, offset: {offset}, size: {size}, alignment: {alignment}",
                    std::mem::take(&mut lead),
                    index.id
                );
                *text += if rest.starts_with("id=") { ", stack-id: sgpr-spill" } else { "" };
                *text += if rest.contains("variable sized") { ", type: variable-sized" } else { "" };
                if let Some(last) = self.function.frame.objects.get(&index) {
                    if !last.name.is_empty() {
                        _ = write!(text, ", name: {}", yaml::quote(self.function.text(last.name)));
                    }
                    let is_spill_slot = last.is_spill_slot || (!fixed && self.emergency_slot == Some(index.id));
                    *text += if is_spill_slot { ", type: spill-slot" } else { "" };
                    last.local_offset.into_iter().for_each(|offset| _ = write!(text, ", local-offset: {offset}"));
                }
                *text += " }\n";
            }
        }
    }

    fn instruction(&self, line: &str) -> String {
        let mut line = line.to_owned();
        if let Some(start) = line.find("debug-location !") {
            let end =
                line[start..].find(" ::").or_else(|| line[start..].find(" {")).map_or(line.len(), |end| start + end);
            line.replace_range(line[..start].trim_end_matches([',', ' ']).len()..end, "");
        }
        if let Some((before, after)) =
            line.split_once("<regmask").and_then(|(before, rest)| Some((before, rest.split_once('>')?.1)))
        {
            return format!("{before}{}{after}", self.masks.get(callee(before)).map_or("unknown_mask", String::as_str));
        }
        if line.contains("INLINEASM") { inline_assembly(&line).unwrap_or(line) } else { line }
    }
}

/// Gives back the numbers in `INLINEASM &"text" [sideeffect], $0:[reguse:VGPR_32], %1`, as far as they say what it does.
fn inline_assembly(line: &str) -> Option<String> {
    let (text, rest) = line.split_at(
        line.find(" [sideeffect]")
            .or_else(|| line.find(" [may"))
            .or_else(|| line.find(" [is"))
            .or_else(|| line.find(" [a"))?,
    );
    let mut operands = rest.split(", ");
    let properties = operands.next()?;
    let bits = asm_properties(properties);
    let converted = operands.map(|operand| match operand.strip_prefix('$').and_then(|it| it.split_once(":[")) {
        Some((_, kind)) => {
            let kind = inline_asm::KINDS.iter().position(|&known| kind.split([':', ' ', ']']).next() == Some(known));
            format!(", {}", kind.map_or(0, |kind| kind + 1) | 1 << 3)
        }
        None => format!(", {operand}"),
    });
    Some(format!("{text}, {bits}{}", converted.collect::<String>()))
}

/// The brace that opens a bundle comes after the comment with its place in the source.
fn without_comment(line: &str) -> Cow<'_, str> {
    match without_ir_comment(line).trim() {
        code if code.contains("BUNDLE") && line.ends_with('{') && !code.ends_with('{') => format!("{code} {{").into(),
        code => code.into(),
    }
}

/// The comment in which llc spells out an instruction's debug location, or nothing.
fn location(line: &str) -> &str {
    let code = without_ir_comment(line);
    if code.contains("debug-location") { line[code.len()..].trim_matches([';', ' ', '{']) } else { "" }
}

/// Drops the `32B` and the tab with which a line starts while llc numbers the instructions.
fn without_slot_index(line: &str) -> &str {
    let rest = line.trim_start_matches(|it: char| it.is_ascii_digit());
    rest.strip_prefix("B\t").or_else(|| rest.strip_prefix('\t')).unwrap_or(line)
}
