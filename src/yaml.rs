//! The only module that names serde_yaml.

use serde::de::DeserializeOwned;

/// The YAML scanner takes quadratic time in the depth of brackets.
const MAX_NESTING: usize = 100;
/// Each alias is expanded where it stands, so a few can stand for gigabytes.
const MAX_ALIASES: usize = 1000;

#[derive(Debug)]
pub(crate) struct YamlError {
    /// Counted from 1, within the text that was parsed.
    pub line: usize,
    pub cause: String,
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    check_limits(text)?;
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

fn check_limits(text: &str) -> Result<(), YamlError> {
    let (mut depth, mut aliases) = (0_usize, 0);
    for (index, line) in text.lines().enumerate() {
        let mut previous = b' ';
        for byte in line.bytes() {
            match byte {
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.saturating_sub(1),
                b'*' if matches!(previous, b' ' | b'[' | b',') => aliases += 1,
                _ => {}
            }
            previous = byte;
            let cause = if depth > MAX_NESTING {
                format!("brackets nest more than {MAX_NESTING} deep")
            } else if aliases > MAX_ALIASES {
                format!("more than {MAX_ALIASES} aliases")
            } else {
                continue;
            };
            return Err(YamlError { line: index + 1, cause });
        }
    }
    Ok(())
}
