//! Runs over long stretches of text at the speed of memory.

/// Finds the first byte from `start` on for which `stops` holds, given that byte and the next; and counts the line
/// ends before it. Without one, the position is the text's end. `stops` should have no branches.
#[inline]
pub(super) fn find_counting_lines(text: &str, start: usize, stops: impl Fn(u8, u8) -> bool) -> (usize, u32) {
    const BLOCK: usize = 128;
    let bytes = text.as_bytes();
    let (mut at, mut lines) = (start, 0);
    while let Some(block) = bytes[at..].first_chunk::<{ BLOCK + 1 }>() {
        // The compiler turns this into vector instructions.
        let (mut found, mut count) = (0_u8, 0_u8);
        for index in 0..BLOCK {
            found |= u8::from(stops(block[index], block[index + 1]));
            count += u8::from(block[index] == b'\n');
        }
        if found != 0 {
            break;
        }
        (at, lines) = (at + BLOCK, lines + u32::from(count));
    }
    while at < bytes.len() && !stops(bytes[at], bytes.get(at + 1).copied().unwrap_or(0)) {
        (at, lines) = (at + 1, lines + u32::from(bytes[at] == b'\n'));
    }
    (at, lines)
}
