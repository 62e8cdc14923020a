//! Edits the IR module of a `.mir` file, so that llc goes on from it as it would have without stopping.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};
use mirfold::internals::global_name;

/// Puts the definitions into the order of their machine functions.
///
/// llc compiles callees first, to know which registers a call spares, but after a stop it takes the module's order.
/// It never compiles an internal function that nothing calls, and would then miss its machine IR.
pub(super) fn in_order(module: &str, compiled: &[String]) -> String {
    let ranks: HashMap<&str, usize> = compiled.iter().map(String::as_str).zip(0..).collect();
    let mut before = String::new();
    let mut definitions = Vec::new();
    let mut after = String::new();
    let mut lines = module.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let Some(head) = line.strip_prefix("  define ") else {
            if definitions.is_empty() { &mut before } else { &mut after }.push_str(line);
            continue;
        };
        let name = head.split_once('@').and_then(|(_, rest)| global_name(rest));
        let rank = name.and_then(|(name, _)| ranks.get(&*name).copied());
        let mut text = match head.split_once(' ') {
            Some(("internal" | "private", rest)) if rank.is_none() => format!("  define available_externally {rest}"),
            _ => line.to_owned(),
        };
        text.extend(lines.by_ref().take_while(|&line| line != "  }\n"));
        definitions.push((rank, text + "  }\n"));
    }
    definitions.sort_by_key(|definition| definition.0);
    before.extend(definitions.into_iter().map(|definition| definition.1));
    before + &after
}

/// Declares, for each of the kernels, the global by which llc knows that it uses dynamic LDS.
pub(super) fn with_dynamic_lds(mir: &str, kernels: &[String]) -> String {
    let Some((module, functions)) = mir.split_once("\n...\n") else { return mir.to_owned() };
    let globals = module.lines().filter_map(|line| global_name(line.strip_prefix("  @")?));
    let declared: HashSet<String> = globals.map(|(name, _)| name).collect();
    let mut text = module.to_owned();
    for name in
        kernels.iter().map(|kernel| format!("llvm.amdgcn.{kernel}.dynlds")).filter(|name| !declared.contains(name))
    {
        let spell = |byte: u8| match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:02X}"),
        };
        text += &format!(
            "\n  @\"{}\" = external addrspace(3) global [0 x i8]",
            name.bytes().map(spell).collect::<String>()
        );
    }
    text + "\n...\n" + functions
}

/// Gives each of the kernels its header as prologue data: the first word, and `s_nop` up to 256 bytes.
pub(super) fn with_preload_headers(mir: &str, headers: &HashMap<&str, u32>) -> String {
    const S_NOP: u32 = 0xBF80_0000;
    let with_header = |line: &str| {
        let (name, rest) = global_name(line.strip_prefix("  define ")?.split_once('@')?.1)?;
        let words = format!("i32 {}{}", headers.get(&*name)?, format!(", i32 {S_NOP}").repeat(63));
        let last = [" personality ", " !", " {\n"].iter().filter_map(|next| rest.find(next)).min()?;
        let (head, tail) = line.split_at(line.len() - rest.len() + last);
        Some(format!("{head} prologue [64 x i32] [{words}]{tail}"))
    };
    mir.split_inclusive('\n').map(|line| with_header(line).map_or(Cow::Borrowed(line), Cow::Owned)).collect()
}
