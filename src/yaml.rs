//! The only module that names serde_yaml.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error, MapAccess, Visitor};

/// The YAML scanner takes quadratic time in the depth of brackets.
const MAX_NESTING: usize = 100;
/// Each alias is expanded where it stands, so a few can stand for gigabytes.
const MAX_ALIASED_BYTES: usize = 8 << 20;

#[derive(Debug)]
pub(crate) struct YamlError {
    /// Counted from 1, within the text that was parsed.
    pub line: usize,
    pub cause: String,
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    check_nesting(text)?;
    check_aliases(text)?;
    serde_yaml::from_str(text).map_err(|error| {
        let message = error.to_string();
        // Callers may have cut the text out of a larger file, so they name the line themselves.
        let cause = message.split(" at line ").next().unwrap_or(&message).to_owned();
        let line = error.location().map_or(1, |place| place.line());
        YamlError { line, cause }
    })
}

/// The same document in block style, with aliases expanded.
pub(crate) fn to_block_style(text: &str) -> Result<String, YamlError> {
    let value: serde_yaml::Value = parse(text)?;
    serde_yaml::to_string(&value).map_err(|error| YamlError { line: 1, cause: error.to_string() })
}

/// A scalar that reads back as `text`.
pub(crate) fn quote(text: &str) -> String {
    serde_yaml::to_string(text).unwrap_or_default().trim_end().to_owned()
}

/// Reads a mapping in which, unlike in serde's own, a repeated key is an error.
pub(crate) fn unique_keys<'de, D, K, V>(deserializer: D) -> Result<BTreeMap<K, V>, D::Error>
where
    D: Deserializer<'de>,
    K: Deserialize<'de> + Ord + fmt::Display,
    V: Deserialize<'de>,
{
    deserializer.deserialize_map(UniqueKeys(PhantomData))
}

struct UniqueKeys<K, V>(PhantomData<(K, V)>);

impl<'de, K: Deserialize<'de> + Ord + fmt::Display, V: Deserialize<'de>> Visitor<'de> for UniqueKeys<K, V> {
    type Value = BTreeMap<K, V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut map = BTreeMap::new();
        while let Some((key, value)) = entries.next_entry()? {
            if map.contains_key(&key) {
                return Err(Error::custom(format!("`{key}` is given twice")));
            }
            map.insert(key, value);
        }
        Ok(map)
    }
}

fn error_at(text: &str, position: usize, cause: String) -> YamlError {
    YamlError { line: text[..position].matches('\n').count() + 1, cause }
}

/// It may overstate the depth: within what may be a quote or a comment, a bracket closes only one that was opened there.
fn check_nesting(text: &str) -> Result<(), YamlError> {
    let mut depth = 0_usize;
    let mut previous = b'\n';
    // The byte that ends the quote or the comment, and the depth at its start.
    let mut inside: Option<(u8, usize)> = None;
    for (position, byte) in text.bytes().enumerate() {
        match (byte, inside) {
            (b'[' | b'{', _) if depth == MAX_NESTING => {
                return Err(error_at(text, position, format!("brackets nest more than {MAX_NESTING} deep")));
            }
            (b'[' | b'{', _) => depth += 1,
            (b']' | b'}', _) => depth = depth.saturating_sub(1).max(inside.map_or(0, |inside| inside.1)),
            (b'"', Some(_)) if previous == b'\\' => {}
            (_, Some((end, _))) if byte == end => inside = None,
            (b'"' | b'\'', None) if starts_token(previous) || previous == b'\'' => inside = Some((byte, depth)),
            (b'#', None) if starts_token(previous) => inside = Some((b'\n', depth)),
            _ => {}
        }
        previous = byte;
    }
    Ok(())
}

/// An alias stands for no more than the expanded text between its anchor and the first alias to that.
fn check_aliases(text: &str) -> Result<(), YamlError> {
    // Where each anchor stands in the expanded text, and its size once that is known.
    let mut anchors: HashMap<&str, (usize, Option<usize>)> = HashMap::new();
    let mut added = 0;
    for (position, sign) in text.match_indices(['&', '*']) {
        if !text.as_bytes()[..position].last().copied().is_none_or(starts_token) {
            continue;
        }
        let rest = &text[position + 1..];
        let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        let name = &rest[..rest.bytes().take_while(is_name).count()];
        if sign == "&" {
            let (_, size) = anchors.entry(name).or_insert((position + added, None));
            *size = None;
        } else if let Some((start, size)) = anchors.get_mut(name) {
            added += *size.get_or_insert(position + added - *start);
        }
        if added > MAX_ALIASED_BYTES {
            let cause = format!("aliases stand for more than {} MiB", MAX_ALIASED_BYTES >> 20);
            return Err(error_at(text, position, cause));
        }
    }
    Ok(())
}

fn starts_token(previous: u8) -> bool {
    previous.is_ascii_whitespace() || matches!(previous, b'[' | b'{' | b',' | b':' | b'?')
}
