//! Indices that cannot be taken for one another.

use std::fmt;

/// A writer of the log that is being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WriterId(pub usize);

/// A process of the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ProcessId(pub usize);

/// A communicator of the job, as the `comm` column numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct CommNumber(pub usize);

impl ProcessId {
    /// For `zip`, in place of `enumerate`.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..).map(Self)
    }
}

impl CommNumber {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..).map(Self)
    }
}

impl fmt::Display for CommNumber {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Lets an id index vectors and slices of one type.
macro_rules! indexes {
    ($id:ty => $item:ty) => {
        indexes!($id => $item, in Vec<$item>);
        indexes!($id => $item, in [$item]);
    };
    ($id:ty => $item:ty, in $items:ty) => {
        impl<'a> std::ops::Index<$id> for $items {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self[id.0]
            }
        }

        impl<'a> std::ops::IndexMut<$id> for $items {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self[id.0]
            }
        }
    };
}

pub(super) use indexes;
