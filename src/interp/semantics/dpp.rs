//! Which lane a DPP control reads.

/// `None` where the lane has no source.
pub(crate) fn source_lane(control: u32, lane: u32, wave_size: u32) -> Option<u32> {
    let row = lane & !15;
    let column = lane & 15;
    let amount = control & 15;
    let source = match control {
        0..=0xFF => lane & !3 | control >> (2 * (lane & 3)) & 3,
        0x101..=0x10F => row + Some(column + amount).filter(|&column| column < 16)?,
        0x111..=0x11F => row + column.checked_sub(amount)?,
        0x121..=0x12F => row + (column + 16 - amount) % 16,
        0x130 => lane + 1,
        0x134 => (lane + 1) % wave_size,
        0x138 => lane.checked_sub(1)?,
        0x13C => (lane + wave_size - 1) % wave_size,
        0x140 => lane ^ 15,
        0x141 => lane ^ 7,
        0x142 => row.checked_sub(1)?,
        0x143 if lane >= 32 => 31,
        0x150..=0x15F => row + amount,
        0x160..=0x16F => lane ^ amount,
        _ => return None,
    };
    (source < wave_size).then_some(source)
}
