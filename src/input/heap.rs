//! What is not freed, and what glibc's allocator is told. Other allocators are left as they are.
#![allow(unsafe_code, reason = "no safe wrapper sets glibc's options")]

use rustix::process::{Resource, getrlimit};

/// How many threads fit under `ulimit -v`.
pub(super) fn most_threads() -> usize {
    // The allocator reserves 64 MiB for each, which may take an eighth of the cap.
    const ADDRESSES_FOR_A_THREAD: u64 = 512 << 20;
    let cap = getrlimit(Resource::As).current;
    cap.map_or(usize::MAX, |cap| (cap / ADDRESSES_FOR_A_THREAD).max(1) as usize)
}

/// The process ends next, which is quicker than freeing a summary piece by piece.
pub(crate) fn leave_to_exit<T>(summary: T) {
    // A fuzzer makes many runs in one process.
    if !cfg!(fuzzing) {
        std::mem::forget(summary);
    }
}

/// Under `ulimit -v`, a thread that cannot reserve a heap of its own takes a page for each allocation.
pub(crate) fn share_one_heap() {
    #[cfg(target_env = "gnu")]
    if getrlimit(Resource::As).current.is_some() {
        // SAFETY: the call takes two numbers, and only sets a limit.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

/// Asks for huge pages for the start of the heap. Faults on small ones take a tenth of the time
/// for a log of thousands of processes.
pub(crate) fn prefer_huge_pages() {
    #[cfg(all(target_env = "gnu", not(fuzzing)))]
    if [Resource::As, Resource::Data].iter().all(|&cap| getrlimit(cap).current.is_none()) {
        // Just under the largest block that glibc takes from its heap.
        const BYTES: usize = 30 << 20;
        const HUGE_PAGE: usize = 2 << 20;
        // SAFETY: the advice is for part of our own block, and changes no contents.
        unsafe {
            // The heap grows by the block, and keeps its pages for what is allocated next.
            libc::mallopt(libc::M_MMAP_THRESHOLD, (BYTES + HUGE_PAGE) as i32);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * BYTES as i32);
            let block = libc::malloc(BYTES);
            if !block.is_null() {
                let start = block.byte_add(block.addr().wrapping_neg() % HUGE_PAGE);
                libc::madvise(start, BYTES - HUGE_PAGE, libc::MADV_HUGEPAGE);
            }
            libc::free(block);
            // Once those are used up, large tables get mappings of their own, which leave no holes.
            libc::mallopt(libc::M_MMAP_THRESHOLD, HUGE_PAGE as i32 / 2);
        }
    }
}
