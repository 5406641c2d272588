//! A switch for the fast paths, so that tests can hold them against the general ones.

#[cfg(test)]
thread_local! {
    pub(super) static ARE_ON: std::cell::Cell<bool> = const { std::cell::Cell::new(true) };
}

#[cfg(test)]
pub(super) fn are_on() -> bool {
    ARE_ON.get()
}

#[cfg(not(test))]
pub(super) const fn are_on() -> bool {
    true
}
