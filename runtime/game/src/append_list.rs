//! A small cache that hands out references to its entries.

use std::sync::OnceLock;

/// A list that only grows. Entries never move, so they can be borrowed while others are added, on any thread.
pub(crate) struct AppendList<T>(OnceLock<Box<(T, AppendList<T>)>>);

impl<T> Default for AppendList<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> AppendList<T> {
    /// The first entry that is wanted. If there is none, `make` is appended, and it must make a wanted one.
    pub fn find_or_append(&self, is_wanted: impl Fn(&T) -> bool, make: impl Fn() -> T) -> &T {
        let mut list = self;
        loop {
            // Another thread may append its own entry first, and then the search goes on after that.
            let (entry, rest) = &**list.0.get_or_init(|| Box::new((make(), Self::default())));
            if is_wanted(entry) {
                return entry;
            }
            list = rest;
        }
    }
}
