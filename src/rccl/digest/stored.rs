//! Ties each stored type to its working type, so that the two can only part on purpose.

use std::hash::Hash;
use std::sync::Arc;

use crate::rccl::parse::Text;
use crate::rccl::summary::{Map, Set};

pub(super) trait Stored<Working> {
    fn store(working: &Working) -> Self;
    fn load(self) -> Working;
}

macro_rules! stored_as_they_are {
    ($($plain:ty),*) => {$(
        impl Stored<$plain> for $plain {
            fn store(working: &Self) -> Self {
                Clone::clone(working)
            }

            fn load(self) -> Self {
                self
            }
        }
    )*};
}

stored_as_they_are!(bool, u8, u16, u32, u64, i16, i32, i64, f64, [i32; 3], [u64; 2], String, Text);

/// Declares a stored struct. Fields after `absent` are not stored, and are loaded as given.
macro_rules! stored {
    ($(
        struct $name:ident = $working:ty { $($(#[$stored_as:meta])? $field:ident: $kind:ty),* $(,)? }
        $(absent { $($absent:ident: $value:expr),* })?
    )*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(super) struct $name {
            $($(#[$stored_as])? pub $field: $kind),*
        }

        impl Stored<$working> for $name {
            fn store(working: &$working) -> Self {
                Self { $($field: Stored::store(&working.$field)),* }
            }

            fn load(self) -> $working {
                type Working = $working;
                Working { $($field: self.$field.load(),)* $($($absent: $value),*)? }
            }
        }
    )*};
}

/// Declares a stored enum, whose variants are written in snake case.
macro_rules! stored_enum {
    ($name:ident = $working:ty {$(
        $variant:ident $(($value:ident: $inner:ty))? $({ $($field:ident: $kind:ty),* })?
    ),* $(,)?}) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(super) enum $name {
            $($variant $(($inner))? $({ $($field: $kind),* })?),*
        }

        impl Stored<$working> for $name {
            fn store(working: &$working) -> Self {
                type Working = $working;
                match working {$(
                    Working::$variant $(($value))? $({ $($field),* })? =>
                        Self::$variant $((Stored::store($value)))? $({ $($field: Stored::store($field)),* })?
                ),*}
            }

            fn load(self) -> $working {
                type Working = $working;
                match self {$(
                    Self::$variant $(($value))? $({ $($field),* })? =>
                        Working::$variant $(($value.load()))? $({ $($field: $field.load()),* })?
                ),*}
            }
        }
    };
}

pub(super) use {stored, stored_enum};

impl<W, S: Stored<W>> Stored<Option<W>> for Option<S> {
    fn store(working: &Option<W>) -> Self {
        working.as_ref().map(S::store)
    }

    fn load(self) -> Option<W> {
        self.map(S::load)
    }
}

impl<W, S: Stored<W>> Stored<Box<W>> for Box<S> {
    fn store(working: &Box<W>) -> Self {
        Box::new(S::store(working))
    }

    fn load(self) -> Box<W> {
        Box::new((*self).load())
    }
}

impl Stored<Arc<str>> for Text {
    fn store(working: &Arc<str>) -> Self {
        Self::new(working)
    }

    fn load(self) -> Arc<str> {
        self.as_str().into()
    }
}

impl Stored<Arc<[u32]>> for Vec<u32> {
    fn store(working: &Arc<[u32]>) -> Self {
        working.to_vec()
    }

    fn load(self) -> Arc<[u32]> {
        self.into()
    }
}

impl<A, B, S: Stored<A>, T: Stored<B>> Stored<(A, B)> for (S, T) {
    fn store((a, b): &(A, B)) -> Self {
        (S::store(a), T::store(b))
    }

    fn load(self) -> (A, B) {
        (self.0.load(), self.1.load())
    }
}

impl<W, S: Stored<W>> Stored<Vec<W>> for Vec<S> {
    fn store(working: &Vec<W>) -> Self {
        working.iter().map(S::store).collect()
    }

    fn load(self) -> Vec<W> {
        self.into_iter().map(S::load).collect()
    }
}

impl<W: Hash + Eq, S: Stored<W>> Stored<Set<W>> for Vec<S> {
    fn store(working: &Set<W>) -> Self {
        working.iter().map(S::store).collect()
    }

    fn load(self) -> Set<W> {
        self.into_iter().map(S::load).collect()
    }
}

impl<K: Hash + Eq, V, S: Stored<K>, T: Stored<V>> Stored<Map<K, V>> for Vec<(S, T)> {
    fn store(working: &Map<K, V>) -> Self {
        working.iter().map(|(key, value)| (S::store(key), T::store(value))).collect()
    }

    fn load(self) -> Map<K, V> {
        self.into_iter().map(Stored::load).collect()
    }
}
