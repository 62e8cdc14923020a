//! Asks for huge pages under a thread's heap. A run is so short that touching small ones takes a tenth of it.

const HUGE_PAGE: usize = 2 << 20;
/// Only what is used of it becomes resident.
const STRETCH: usize = 12 << 20;

/// Each thread would hold pages that it hardly uses, and the tables of a long function grow better off the heap.
pub(super) fn gains_by_huge_pages(threads: usize, longest_function: usize) -> bool {
    threads <= 4 && longest_function <= STRETCH / 6
}

/// Frees a stretch that is marked for huge pages, so that later allocations come from it. The result holds the room
/// before the first such page. With another allocator than glibc's, this may have no effect.
#[must_use]
pub(super) fn prefer_huge_pages() -> Option<Vec<u8>> {
    // Once glibc has unmapped a block, it keeps smaller ones on the heap.
    drop(std::hint::black_box(room(STRETCH + HUGE_PAGE)?));
    let mut stretch = room(STRETCH)?;
    let lead = stretch.as_ptr().align_offset(HUGE_PAGE);
    #[cfg(target_os = "linux")]
    {
        let pages = stretch.spare_capacity_mut().get_mut(lead..)?.get_mut(..STRETCH - HUGE_PAGE)?;
        // SAFETY: the pages are the vector's own, and this advice changes no contents.
        unsafe { rustix::mm::madvise(pages.as_mut_ptr().cast(), pages.len(), rustix::mm::Advice::LinuxHugepage) }
            .ok()?;
    }
    stretch.shrink_to(lead);
    Some(stretch)
}

fn room(bytes: usize) -> Option<Vec<u8>> {
    let mut room = Vec::new();
    room.try_reserve_exact(bytes).ok().map(|()| room)
}
