//! Indices that cannot be taken for one another.

/// Declares an index into vectors of the listed types, and of no others.
macro_rules! id {
    ($(#[$about:meta])* $name:ident into $($item:ty),+) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $name(pub usize);

        $(crate::rccl::ids::id!(@index $name, $item, Vec<$item>);
        crate::rccl::ids::id!(@index $name, $item, [$item]);)+
    };
    (@index $name:ident, $item:ty, $items:ty) => {
        impl<'a> std::ops::Index<$name> for $items {
            type Output = $item;

            #[inline]
            fn index(&self, id: $name) -> &$item {
                &self[id.0]
            }
        }

        impl<'a> std::ops::IndexMut<$name> for $items {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self[id.0]
            }
        }
    };
}

pub(super) use id;
