//! Spots the lines that need no scanning, which is most of them.

/// Whether `line` from `start` on has paired brackets, and no byte that the splitter would stop at.
/// It is written in lanes so that the compiler uses vector instructions.
#[inline(always)]
pub(super) fn is_plain(line: &[u8], start: usize) -> bool {
    const LANES: usize = 16;
    const FRESH: [[u8; LANES]; 2] = [[0; LANES], [u8::MAX; LANES]];
    let Some(last) = line.last_chunk::<LANES>() else { return false };
    let (mut stops, mut balance) = ([0_u8; LANES], [0_u8; LANES]);
    let mut look = |chunk: &[u8; LANES], fresh: &[u8; LANES]| {
        for lane in 0..LANES {
            let byte = chunk[lane] & fresh[lane];
            let is = |wanted: u8| u8::from(byte == wanted).wrapping_neg();
            stops[lane] |= is(b'"') | is(b'/') | is(b'.') | is(b'=') | is(b'{') | is(b'}');
            let change = (is(b'(') | is(b'[')).wrapping_sub(is(b')') | is(b']'));
            balance[lane] = balance[lane].wrapping_add(change);
        }
    };
    let (chunks, left) = line[start..].as_chunks::<LANES>();
    chunks.iter().for_each(|chunk| look(chunk, &FRESH[1]));
    // The last chunk overlaps bytes that have been seen.
    let Some(fresh) = FRESH.as_flattened()[left.len()..].first_chunk() else { return false };
    look(last, fresh);
    stops == [0; LANES] && balance.iter().fold(0_u8, |sum, lane| sum.wrapping_add(*lane)) == 0
}
