//! Opcode name patterns: `*` stands for any text, and `{A,B}` for either.

use super::super::{Names, Opcode};
use super::{Loaded, Mistake, mistake};

const MAX_ALTERNATIVES: usize = 10_000;

/// The target's own opcodes sorted by name, so that a pattern's fixed start narrows the search.
#[derive(Default)]
pub(super) struct SortedOpcodes(Vec<Opcode>);

impl SortedOpcodes {
    pub fn new(names: &Names) -> Self {
        let mut opcodes: Vec<Opcode> =
            (0..names.len() as u16).map(Opcode).filter(|opcode| !opcode.is_generic()).collect();
        opcodes.sort_by_cached_key(|opcode| names.name(opcode.0));
        Self(opcodes)
    }

    /// The opcodes that the patterns match, in the patterns' order. `unmatched` says what to make of one that has none.
    pub fn select(
        &self,
        names: &Names,
        patterns: &[String],
        unmatched: impl Fn(Mistake) -> Loaded,
    ) -> Loaded<Vec<Opcode>> {
        let mut selected = Vec::new();
        for pattern in patterns {
            let before = selected.len();
            for glob in expand(pattern)? {
                let prefix = glob.split('*').next().unwrap_or_default();
                let start = self.0.partition_point(|opcode| names.name(opcode.0) < prefix);
                let candidates = self.0[start..].iter().take_while(|opcode| names.name(opcode.0).starts_with(prefix));
                selected.extend(candidates.filter(|opcode| matches(&glob, names.name(opcode.0))));
            }
            if selected.len() == before {
                unmatched(mistake(pattern, format!("`{pattern}` matches no opcode")))?;
            }
        }
        Ok(selected)
    }
}

fn expand(pattern: &str) -> Loaded<Vec<String>> {
    let mut globs = vec![String::new()];
    let mut rest = pattern;
    while let Some((fixed, after)) = rest.split_once('{') {
        let (choices, after) = after.split_once('}').ok_or_else(|| mistake(pattern, "a `{` is not closed"))?;
        if globs.len() * choices.split(',').count() > MAX_ALTERNATIVES {
            return Err(mistake(pattern, format!("more than {MAX_ALTERNATIVES} alternatives")));
        }
        let extend =
            |glob: &String| choices.split(',').map(|choice| [glob, fixed, choice.trim()].concat()).collect::<Vec<_>>();
        globs = globs.iter().flat_map(extend).collect();
        rest = after;
    }
    Ok(globs.into_iter().map(|glob| glob + rest).collect())
}

fn matches(glob: &str, name: &str) -> bool {
    let Some((start, after)) = glob.split_once('*') else {
        return glob == name;
    };
    let (middle, end) = after.rsplit_once('*').unwrap_or(("", after));
    let Some(mut rest) = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else { return false };
    for piece in middle.split('*') {
        let Some((_, after_piece)) = rest.split_once(piece) else { return false };
        rest = after_piece;
    }
    true
}
