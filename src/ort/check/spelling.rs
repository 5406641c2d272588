//! "Did you mean".

/// The candidate that `name` is most likely a misspelling of.
pub(in crate::ort) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name = name.to_lowercase();
    let most = name.len().div_ceil(4).min(3);
    let close = candidates.into_iter().filter(|other| other.len().abs_diff(name.len()) <= most);
    close
        .map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= most)
        .min()
        .map(|(_, other)| other)
}
