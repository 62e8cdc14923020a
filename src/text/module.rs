//! The embedded LLVM IR module, of which only the CPU and the attributes of functions are read.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use memchr::memmem;

use super::mapping::{indentation, is_blank, lines, literal_block, split_line};
use super::stream::Document;

#[derive(Debug, Default)]
pub(super) struct IrModule {
    /// The lines of IR.
    range: Option<Range<usize>>,
    /// The indentation of the first of them.
    margin: usize,
    /// As the triple names it.
    pub cpu: Option<String>,
    /// For each function, the pieces of text that hold its attributes.
    attributes: HashMap<String, Vec<Range<usize>>>,
    /// The functions that another shader jumps to, by their calling convention.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub chained: HashSet<String>,
    /// How many functions llc makes machine code for.
    pub compiled_count: usize,
    /// It starts as LLVM's tools start one.
    pub is_generated: bool,
}

/// The CPU that a triple such as `amdgpu9.0a-amd-amdhsa` names.
pub(crate) fn cpu_of_triple(triple: &str) -> Option<String> {
    let version = triple.split('-').next()?.strip_prefix("amdgpu").filter(|version| !version.is_empty())?;
    Some(match version.split_once('.') {
        Some((major, minor)) if minor.len() > 1 => format!("gfx{major}{minor}"),
        _ => format!("gfx{}-generic", version.replace('.', "-")),
    })
}

impl IrModule {
    /// `None` if the document is no literal block.
    pub fn read(text: &str, document: &Document) -> Option<Self> {
        let mut content = &text[document.range.clone()];
        while !content.is_empty() && is_blank(split_line(content).0) {
            content = split_line(content).1;
        }
        let ir = literal_block(content)?;
        let start = document.range.end - ir.len();
        // The rest of each line that starts with the word.
        let lines_after = |word: &'static str| {
            let starts_line =
                |&at: &usize| ir[..at].trim_end_matches([' ', '\t']).bytes().last().is_none_or(|byte| byte == b'\n');
            memmem::find_iter(ir.as_bytes(), word).filter(starts_line).map(move |at| {
                let rest = split_line(&ir[at + word.len()..]).0;
                (rest, start + at + word.len()..start + at + word.len() + rest.len())
            })
        };
        let groups: HashMap<&str, _> = lines_after("attributes #").map(|(rest, range)| (digits(rest), range)).collect();
        let mut compiled_count = 0;
        let mut attributes = HashMap::new();
        let mut chained = HashSet::new();
        for (rest, range) in lines_after("define ") {
            if !rest.starts_with("available_externally ") {
                compiled_count += 1;
            }
            let Some((name, after)) = rest.split_once('@').and_then(|(_, name)| global_name(name)) else { continue };
            if rest.split('@').next().is_some_and(|head| head.contains("amdgpu_cs_chain")) {
                chained.insert(name.clone());
            }
            let named = after.split(" #").skip(1).filter_map(|number| groups.get(digits(number)).cloned());
            attributes.insert(name, named.chain(std::iter::once(range.end - after.len()..range.end)).collect());
        }
        let triple = lines_after("target triple").next().and_then(|(rest, _)| rest.split('"').nth(1));
        Some(Self {
            range: Some(start..document.range.end),
            margin: lines(ir).find(|line| !line.trim_ascii().is_empty()).map_or(0, indentation),
            cpu: triple.and_then(cpu_of_triple),
            attributes,
            chained,
            compiled_count,
            is_generated: ir.trim_ascii_start().starts_with("; ModuleID = "),
        })
    }

    /// A function's CPU and features.
    pub fn attributes<'a>(&self, text: &'a str, function: &str) -> (Option<&'a str>, &'a str) {
        let value = |key: &str| {
            let found = self.string_attributes(text, function).find(|attribute| attribute.0 == key);
            found.map(|attribute| attribute.1).filter(|value| !value.is_empty())
        };
        (value("target-cpu"), value("target-features").unwrap_or_default())
    }

    /// A function's string attributes, each with its value.
    pub fn string_attributes<'a>(&self, text: &'a str, function: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let pieces = self.attributes.get(function).into_iter().flatten();
        pieces.flat_map(|range| {
            // Between the quotes there are names, values, and what separates those.
            let mut parts = text[range.clone()].split('"').skip(1);
            std::iter::from_fn(move || {
                let name = parts.next()?;
                if parts.next()? != "=" {
                    return Some((name, ""));
                }
                let value = parts.next()?;
                parts.next();
                Some((name, value))
            })
        })
    }

    /// Cuts the IR after whole lines, into pieces of at least `size` bytes but for the last. Without IR there are none.
    pub fn pieces(&self, text: &str, size: usize) -> Vec<Range<usize>> {
        let mut pieces = Vec::new();
        let mut rest = self.range.clone();
        while let Some(Range { start, end }) = rest {
            let beyond = text.as_bytes()[start..end].get(size..).and_then(|beyond| memchr::memchr(b'\n', beyond));
            let cut = beyond.map_or(end, |distance| start + size + distance + 1);
            pieces.push(start..cut);
            rest = (cut < end).then_some(cut..end);
        }
        pieces
    }

    /// Writes a piece indented by two spaces, without comments and trailing spaces.
    pub fn write(&self, text: &str, piece: Range<usize>, out: &mut String) {
        let Some(range) = self.range.clone() else { return };
        let whole = &text[range.clone()];
        let ir = &text[piece.clone()];
        out.reserve(ir.len() + 16);
        if piece.start == range.start {
            // The first line sets the block's indentation, so there has to be one that is not indented further.
            let first = if self.is_generated { split_line(whole.trim_ascii_start()).0.trim_ascii_end() } else { ";" };
            out.extend(["--- |\n  ", first, "\n"]);
        }
        // Lines from `copied` on are as they should be, and are written together.
        let mut copied = 0;
        let mut start = 0;
        let mut has_semicolon = false;
        for end in memchr::memchr2_iter(b'\n', b';', ir.as_bytes()).chain([ir.len()]) {
            if ir.as_bytes().get(end) == Some(&b';') {
                has_semicolon = true;
                continue;
            }
            let line = &ir[start..end];
            let is_tidy =
                matches!(line.as_bytes(), [b' ', b' ', .., b'!'..=u8::MAX]) && self.margin == 2 && end < ir.len();
            if has_semicolon || !is_tidy {
                out.push_str(&ir[copied..start]);
                self.write_line(if has_semicolon { without_ir_comment(line) } else { line }, out);
                copied = end + 1;
            }
            start = end + 1;
            has_semicolon = false;
        }
        if piece.end == range.end {
            out.push_str("...\n");
        }
    }

    fn write_line(&self, line: &str, out: &mut String) {
        let code = line.trim_ascii_end();
        let indent = indentation(code);
        // A `#` left of the margin starts a YAML comment.
        if !code.is_empty() && (indent >= self.margin || !is_blank(code)) {
            out.extend(["  ", &code[indent.min(self.margin)..], "\n"]);
        }
    }
}

pub(super) fn without_ir_comment(line: &str) -> &str {
    let mut quoted = false;
    for (index, byte) in line.bytes().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            b';' if !quoted => return &line[..index],
            _ => {}
        }
    }
    line
}

fn digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

/// The name at the start of the text, with escapes resolved, and the text after it.
pub(crate) fn global_name(text: &str) -> Option<(String, &str)> {
    let Some(quoted) = text.strip_prefix('"') else {
        return text.split_once(['(', ' ', '\t']).map(|(name, after)| (name.to_owned(), after));
    };
    let (name, after) = quoted.split_once('"')?;
    let mut pieces = name.split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let escaped = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(escaped.unwrap_or(b'\\'));
        let literal = if escaped.is_some() { &piece[2..] } else { piece };
        bytes.extend(literal.as_bytes());
    }
    Some((String::from_utf8(bytes).ok()?, after))
}
