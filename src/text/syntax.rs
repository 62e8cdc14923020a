//! Checks the syntax of text that a body only carries along: memory operands, low-level types and block attributes.

use super::tail::read_ordering;
use crate::mir::{Error, Function, Reg};

const MEMORY_FLAGS: [&str; 4] = ["volatile", "non-temporal", "dereferenceable", "invariant"];
const PLAIN_ADDRESSES: [&str; 5] = ["stack", "got", "jump-table", "constant-pool", "unknown-address"];
const ADDRESS_STARTS: [&str; 5] = ["%ir.", "%stack.", "%fixed-stack.", "@", "`"];
const BLOCK_ATTRIBUTES: [&str; 10] = [
    "align",
    "bb_id",
    "bbsections",
    "call-frame-size",
    "ehfunclet-entry",
    "ehscope-entry",
    "inlineasm-br-indirect-target",
    "ir-block-address-taken",
    "landing-pad",
    "machine-block-address-taken",
];

/// The reader takes what it knows from this text and refuses none of it, so only the verifier finds its faults.
pub(crate) fn check_kept_text(function: &Function) -> Result<(), Error> {
    for block in function.blocks() {
        let data = function.block(block);
        if !is_label(function.text(data.label)) {
            return Err(Error::new(data.line, "the block has a malformed attribute"));
        }
    }
    for inst in function.all_insts() {
        let operands = function.text(function.tail(inst).memory_text).strip_prefix("::");
        // A comment could hide anything.
        let mut listed = operands.filter(|text| !text.contains("/*")).into_iter().flat_map(|text| split(text, ','));
        if let Some(malformed) = listed.find(|&text| !is_memory_operand(text)) {
            return Err(function.error_at(inst, format!("`{malformed}` is no memory operand")));
        }
        for vreg in function.operands(inst).iter().filter_map(|operand| operand.vreg()) {
            let kind = function.regs[vreg].notes.as_ref().map_or("", |notes| function.text(notes.low_level_type));
            if !kind.is_empty() && !is_type(kind) {
                let name = function.describe(Reg::Virtual(vreg));
                return Err(function.error_at(inst, format!("`{kind}` is no type for {name}")));
            }
        }
    }
    Ok(())
}

/// The pieces between the separators that stand outside quotes and brackets.
pub(super) fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let mut quote = None;
    let separates = move |next: char| {
        match (next, quote) {
            (_, Some(open)) if next == open => quote = None,
            (_, Some(_)) => {}
            ('"' | '`', _) => quote = Some(next),
            ('(' | '{', _) => depth += 1,
            (')' | '}', _) => depth = depth.saturating_sub(1),
            _ => return depth == 0 && (next == separator || (next, separator) == ('\t', ' ')),
        }
        false
    };
    text.split(separates).map(str::trim)
}

fn words(text: &str) -> Vec<&str> {
    split(text, ' ').filter(|word| !word.is_empty()).collect()
}

fn within_parentheses(text: &str) -> Option<&str> {
    text.strip_prefix('(')?.strip_suffix(')').map(str::trim)
}

fn is_number(text: &str) -> bool {
    text.parse::<u64>().is_ok()
}

/// Such as `.loop (%ir-block.3, align 16)`.
fn is_label(label: &str) -> bool {
    let is_attribute = |text| match words(text)[..] {
        [] => true,
        [only] if only.starts_with("%ir-block.") => true,
        [key, ..] => BLOCK_ATTRIBUTES.contains(&key),
    };
    let (name, list) = label.split_at(label.find('(').unwrap_or(label.len()));
    let are_attributes = || within_parentheses(list.trim()).is_some_and(|list| split(list, ',').all(is_attribute));
    // A quoted name may hold anything.
    name.contains('"') || (!name.trim_end().contains(' ') && (list.is_empty() || are_attributes()))
}

/// Such as `(s32)`, `(p1)` or `(<2 x s16>)`. Later versions of LLVM also tell integers from floats.
fn is_type(text: &str) -> bool {
    let is_scalar =
        |word: &str| ["s", "p", "i", "f", "bf"].iter().any(|it| word.strip_prefix(it).is_some_and(is_number));
    let Some(kind) = within_parentheses(text) else { return false };
    match kind.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).map(words).as_deref() {
        Some([count, "x", element] | ["vscale", "x", count, "x", element]) => is_number(count) && is_scalar(element),
        _ => is_scalar(kind),
    }
}

/// Such as `(volatile load (s32) from %ir.x + 4, align 8, addrspace 1)`.
fn is_memory_operand(text: &str) -> bool {
    let Some(inside) = within_parentheses(text) else { return false };
    let mut parts = split(inside, ',');
    let is_property = |part| match words(part)[..] {
        ["align" | "basealign", bytes] => bytes.parse().is_ok_and(u64::is_power_of_two),
        ["addrspace", number] => is_number(number),
        [key, _, ..] => key.starts_with('!'),
        _ => false,
    };
    // People leave out the space before a type.
    let access = parts.next().unwrap_or_default().replacen("load(", "load (", 1).replacen("store(", "store (", 1);
    is_access(&words(&access)) && parts.all(is_property)
}

fn is_access(words: &[&str]) -> bool {
    let flags = words.iter().take_while(|word| MEMORY_FLAGS.contains(word) || word.starts_with('"')).count();
    let (preposition, rest) = match &words[flags..] {
        ["load", "store", rest @ ..] => ("on", rest),
        ["load", rest @ ..] => ("from", rest),
        ["store", rest @ ..] => ("into", rest),
        _ => return false,
    };
    let atomics =
        rest.iter().take_while(|word| read_ordering(word).is_some() || word.starts_with("syncscope(")).count();
    let Some((&size, rest)) = rest[atomics..].split_first() else { return false };
    let offset = match rest {
        [] => rest,
        [word, ..] if *word != preposition => return false,
        [_, "custom" | "call-entry", _, offset @ ..] => offset,
        [_, it, offset @ ..]
            if PLAIN_ADDRESSES.contains(it) || ADDRESS_STARTS.iter().any(|start| it.starts_with(start)) =>
        {
            offset
        }
        _ => return false,
    };
    let is_offset = offset.is_empty() || offset.concat().strip_prefix(['+', '-']).is_some_and(is_number);
    let repeats_a_flag = MEMORY_FLAGS.iter().any(|flag| words[..flags].iter().filter(|&word| word == flag).count() > 1);
    (is_type(size) || is_number(size) || size == "unknown-size") && is_offset && !repeats_a_flag
}
