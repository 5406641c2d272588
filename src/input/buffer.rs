//! The sizes in which input is read and held.

/// Reads of this size were the cheapest of those measured from 4 KiB to 16 MiB.
pub(crate) const CHUNK_BYTES: usize = 128 * 1024;
/// A longer line is handed out in pieces, so that it costs no more memory than this.
pub(super) const MAX_LINE_BYTES: usize = 1 << 20;
/// Of what cannot be read as a stream: a JSON document, a zip in a pipe, a log in reverse order.
pub(super) const MAX_HELD_BYTES: usize = 256 << 20;
const PAGE_BYTES: usize = 4096;

/// A buffer that starts on a page. The kernel copies into one up to four times as fast.
pub(crate) fn aligned(storage: &mut Vec<u8>, length: usize) -> &mut [u8] {
    if storage.len() < length + PAGE_BYTES {
        *storage = vec![0; length + PAGE_BYTES];
    }
    let start = storage.as_ptr().addr().wrapping_neg() % PAGE_BYTES;
    &mut storage[start..start + length]
}
