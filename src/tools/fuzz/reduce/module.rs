//! Finds the parts of a file's IR module that a machine function needs, and cuts the function's ties to the rest.

use std::borrow::Cow;

use hashbrown::HashMap;

use crate::mir::{Function, Text};

const LINKAGES: [&str; 8] =
    ["private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "external"];

pub struct Module<'a> {
    /// Globals, types, groups of attributes and pieces of metadata.
    entities: Vec<&'a str>,
    by_name: HashMap<&'a str, usize>,
    /// What is there for the whole module, such as its flags.
    settings: Vec<usize>,
}

/// How much of a module to keep.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Nothing,
    /// What the function names, and what that names, with stubs for definitions.
    Stubs,
    /// The settings too.
    Settings,
    /// The function's own definition too.
    Body,
    /// Everything, though other functions stay stubs.
    Whole,
}

impl Extent {
    pub const ALL: [Self; 5] = [Self::Nothing, Self::Stubs, Self::Settings, Self::Body, Self::Whole];
}

impl<'a> Module<'a> {
    /// The text is as `MirFile::write_module` gives it.
    pub fn new(text: &'a str) -> Self {
        let mut module = Self { entities: Vec::new(), by_name: HashMap::new(), settings: Vec::new() };
        let mut rest = text.strip_prefix("--- |\n").and_then(|rest| rest.strip_suffix("...\n")).unwrap_or_default();
        while let Some((line, _)) = rest.split_once('\n') {
            let head = line.strip_suffix('{').filter(|head| head.starts_with("  define "));
            let end = head.and_then(|_| rest.find("\n  }\n")).map_or(line.len() + 1, |at| at + "\n  }\n".len());
            let whole;
            (whole, rest) = rest.split_at(end);
            let is_function = line.starts_with("  define ") || line.starts_with("  declare ");
            let name = names(line).find(|name| !is_function || name.starts_with('@'));
            let is_named_metadata = |name: &str| name.starts_with('!') && !name[1..].starts_with(char::is_numeric);
            match name.filter(|name| !is_named_metadata(name)) {
                Some(name) => {
                    module.by_name.insert(name, module.entities.len());
                }
                None => module.settings.push(module.entities.len()),
            }
            module.entities.push(whole);
        }
        module
    }

    /// The document that goes before the function's, which may be empty.
    pub fn for_function(&self, name: &str, document: &str, extent: Extent) -> String {
        let defines = |spelt: &str| spelt.strip_prefix('@').is_some_and(|rest| rest.trim_matches('"') == name);
        let own = self.by_name.iter().find(|(spelt, _)| defines(spelt)).map(|entry| *entry.1);
        let text = |index: usize| match self.entities[index] {
            entity if own != Some(index) => stub(entity, Owner::Other).map_or(Cow::Borrowed(entity), Cow::Owned),
            entity => {
                stub(entity, Owner::Own).filter(|_| extent < Extent::Body).map_or(Cow::Borrowed(entity), Cow::Owned)
            }
        };
        let named = |text: &str| names(text).filter_map(|name| self.by_name.get(name).copied()).collect::<Vec<_>>();
        let mut work: Vec<usize> = match extent {
            Extent::Nothing => Vec::new(),
            Extent::Whole => (0..self.entities.len()).collect(),
            _ => named(document).into_iter().chain(own).collect(),
        };
        work.extend(self.settings.iter().filter(|_| extent >= Extent::Settings));
        let mut is_needed = vec![false; self.entities.len()];
        while let Some(index) = work.pop() {
            if !std::mem::replace(&mut is_needed[index], true) {
                work.extend(named(&text(index)));
            }
        }
        let lines: String = (0..self.entities.len()).filter(|&index| is_needed[index]).map(text).collect();
        if lines.is_empty() { lines } else { format!("--- |\n{lines}...\n") }
    }
}

enum Owner {
    /// The function under test, whose stack objects are named after allocas.
    Own,
    /// llc would run the passes on an empty machine function for it, unless it is defined elsewhere.
    Other,
}

/// A definition on one line, without its code and its attachments. `None` for any other entity.
fn stub(entity: &str, owner: Owner) -> Option<String> {
    let head = entity.lines().next()?.strip_prefix("  define ")?;
    let head = head.split_once(" !").or_else(|| head.rsplit_once(" {"))?.0;
    let words = head.split(' ').filter(|word| !word.starts_with("comdat"));
    Some(match owner {
        Owner::Own => {
            let is_named = |line: &&str| {
                line.contains(" = alloca ") && !line.trim_start_matches('%').starts_with(char::is_numeric)
            };
            let allocas: String = entity.lines().map(str::trim).filter(is_named).flat_map(|line| [line, " "]).collect();
            format!("  define {} {{ {allocas}unreachable }}\n", words.collect::<Vec<_>>().join(" "))
        }
        Owner::Other => {
            let words = words.filter(|word| !LINKAGES.contains(word));
            format!("  define available_externally {} {{ unreachable }}\n", words.collect::<Vec<_>>().join(" "))
        }
    })
}

/// The words that start with a sigil, such as `@"a b"`, `#0` and `!7`.
fn names(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['@', '%', '!', '#', '$']).map(|(at, _)| &text[at..at + 1 + name_length(&text[at + 1..])])
}

fn name_length(text: &str) -> usize {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map_or(0, |end| end + 2),
        None => text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(byte)).count(),
    }
}

/// The function without debug information, the names of its blocks, and the IR's part in its memory operands.
pub(super) fn detached(function: &Function) -> Function {
    let mut function = crate::tools::fuzz::properties::without_debug_values(function);
    for block in function.blocks().collect::<Vec<_>>() {
        function.block_mut(block).label = Text::default();
        function.block_mut(block).attributes = Default::default();
    }
    for inst in function.all_insts().collect::<Vec<_>>() {
        function.detach_tail_from_ir(inst);
    }
    function
}
