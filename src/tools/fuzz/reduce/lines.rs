//! Shrinks a text by lines. A line goes together with those below it that are indented further.

use std::io;
use std::ops::Range;

/// Deep enough for the instructions of a body, and the fields of a field.
const LEVELS: usize = 3;

/// `accepts` gets shorter and shorter texts, and says whether one may take the last one's place.
pub(super) fn reduce(text: &str, mut accepts: impl FnMut(String) -> io::Result<bool>) -> io::Result<()> {
    let mut lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    for level in 0..LEVELS {
        let mut count = items(&lines, level).len();
        // Halves, then quarters, and so on. Later lines go first, since they use earlier ones.
        while count > 0 {
            for chunk in items(&lines, level).chunks(count).rev() {
                let start = chunk[0].start;
                let is_kept = |(at, _): &(usize, &str)| *at < start || !chunk.iter().any(|item| item.contains(at));
                let rest: Vec<&str> = lines.iter().copied().enumerate().filter(is_kept).map(|entry| entry.1).collect();
                if accepts(rest.join("\n") + "\n")? {
                    lines = rest;
                }
            }
            count /= 2;
        }
    }
    Ok(())
}

/// The lines that lie within so many others, each with those that lie within it.
fn items(lines: &[&str], level: usize) -> Vec<Range<usize>> {
    let mut found = Vec::<Range<usize>>::new();
    let mut margins = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let margin = line.len() - line.trim_start().len();
        margins.truncate(margins.partition_point(|&outer| outer < margin));
        match found.last_mut() {
            Some(item) if margins.len() > level && item.end == at => item.end += 1,
            _ if margins.len() == level && !is_needed(line) => found.push(at..at + 1),
            _ => {}
        }
        margins.push(margin);
    }
    found
}

/// Without `tracksRegLiveness`, LLVM's verifier would let instructions read what nothing wrote.
fn is_needed(line: &str) -> bool {
    ["---", "...", "name:", "body:", "tracksRegLiveness:"].iter().any(|start| line.starts_with(start))
}
