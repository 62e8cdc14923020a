//! Asks for huge pages under a thread's heap. A run is so short that touching small ones takes a tenth of it.

const HUGE_PAGE: usize = 2 << 20;
/// Only what is used of it becomes resident.
const STRETCH: usize = 12 << 20;
/// More would hold many pages that they hardly use.
const MOST_THREADS: usize = 4;
/// In bytes of text. The tables of a longer one would outgrow the stretch, and grow better off the heap.
const LONGEST_FUNCTION: usize = 2 << 20;

pub(super) fn gains_by_huge_pages(threads: usize, longest_function: usize) -> bool {
    cfg!(all(target_os = "linux", target_env = "gnu"))
        && threads <= MOST_THREADS
        && longest_function <= LONGEST_FUNCTION
}

/// Frees a stretch that is marked for huge pages, so that glibc serves later allocations from it. The result holds the
/// room before the first such page.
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
