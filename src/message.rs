//! Keeps messages that quote the input to a readable length.

/// Mangled names and paths stay whole up to here.
const LONGEST_WORD: usize = 250;
/// For quoted text that has spaces.
const LONGEST_LINE: usize = 1500;

/// The message without the middle of each huge word and line.
pub(crate) fn shortened(message: &str) -> String {
    let line = |line: &str| line.split(' ').map(|word| abridged(word, LONGEST_WORD)).collect::<Vec<_>>().join(" ");
    message.split('\n').map(|text| abridged(&line(text), LONGEST_LINE)).collect::<Vec<_>>().join("\n")
}

fn abridged(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    let kept = limit / 4;
    text.chars().take(kept).chain("...".chars()).chain(text.chars().skip(length - kept)).collect()
}
