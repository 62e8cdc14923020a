//! Runs over long stretches of text at the speed of memory.

/// Finds the first byte from `start` on for which `stops` holds, given that byte and the next; and counts the line
/// ends before it. Without one, the position is the text's end. `stops` should have no branches.
pub(super) fn find_counting_lines(text: &str, start: usize, stops: impl Fn(u8, u8) -> bool) -> (usize, u32) {
    let bytes = text.as_bytes();
    let (at, lines) = skip_blocks::<128>(bytes, (start, 0), &stops);
    let (mut at, mut lines) = skip_blocks::<16>(bytes, (at, lines), &stops);
    while at < bytes.len() && !stops(bytes[at], bytes.get(at + 1).copied().unwrap_or(0)) {
        (at, lines) = (at + 1, lines + u32::from(bytes[at] == b'\n'));
    }
    (at, lines)
}

/// Whether `test` holds for some byte and the next. It should have no branches.
pub(super) fn has_pair(text: &str, test: impl Fn(u8, u8) -> bool) -> bool {
    let bytes = text.as_bytes();
    bytes.iter().zip(bytes.get(1..).unwrap_or_default()).fold(false, |found, (&byte, &next)| found | test(byte, next))
}

/// Moves a position and a count of lines past the blocks in which nothing stops.
fn skip_blocks<const SIZE: usize>(
    bytes: &[u8],
    (mut at, mut lines): (usize, u32),
    stops: impl Fn(u8, u8) -> bool,
) -> (usize, u32) {
    // Where the compiler sees that the two overlap, it shuffles bytes about in place of loading them twice.
    let following = std::hint::black_box(bytes.get(1..).unwrap_or_default());
    while let Some((block, next)) = block_at::<SIZE>(bytes, at).zip(block_at::<SIZE>(following, at)) {
        // This turns into vector instructions.
        let (mut found, mut count) = (0_u8, 0_u8);
        for index in 0..SIZE {
            found |= u8::from(stops(block[index], next[index]));
            count += u8::from(block[index] == b'\n');
        }
        if found != 0 {
            break;
        }
        (at, lines) = (at + SIZE, lines + u32::from(count));
    }
    (at, lines)
}

fn block_at<const SIZE: usize>(bytes: &[u8], at: usize) -> Option<&[u8; SIZE]> {
    bytes.get(at..)?.first_chunk()
}
