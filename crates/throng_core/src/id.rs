//! Ways to name a clip or a bone: by name, by index or by a resolved id.
//!
//! A request takes a [`ClipRef`] or a [`BoneRef`], which is any of the three. A model looks it up
//! in its index of names. An id is an index together with a [`Tag`], by which a model can tell
//! whether that index still means the same thing.

use smol_str::SmolStr;

/// Defines the id type and the reference type for one kind of item. `$noun` is for their docs.
macro_rules! id_and_reference {
    ($noun:literal, $id:ident, $reference:ident) => {
        #[doc = concat!("A ", $noun, " of one model, resolved once so that hot code skips the name lookup.")]
        ///
        /// An id is refused by the model of any other file. After its own file is reloaded it
        /// follows its name to the new position, and is refused if that name is gone.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $id {
            pub(crate) index: u32,
            pub(crate) tag: Tag,
        }

        impl $id {
            #[doc = concat!("The position of the ", $noun, " in the model that gave this id.")]
            pub fn index(self) -> usize {
                self.index as usize
            }
        }

        #[doc = concat!("Names a ", $noun, ". Made with `into()` from a string, a `usize` or a [`", stringify!($id), "`].")]
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $reference {
            #[doc = concat!("The first ", $noun, " with this name.")]
            Name(SmolStr),
            #[doc = concat!("The ", $noun, " at this position in the model.")]
            Index(usize),
            /// A resolved id.
            Id($id),
        }

        impl From<&str> for $reference {
            fn from(name: &str) -> Self {
                Self::Name(name.into())
            }
        }

        impl From<String> for $reference {
            fn from(name: String) -> Self {
                Self::Name(name.into())
            }
        }

        impl From<&String> for $reference {
            fn from(name: &String) -> Self {
                Self::Name(name.into())
            }
        }

        impl From<usize> for $reference {
            fn from(index: usize) -> Self {
                Self::Index(index)
            }
        }

        impl From<$id> for $reference {
            fn from(id: $id) -> Self {
                Self::Id(id)
            }
        }

        impl From<&$reference> for $reference {
            fn from(reference: &$reference) -> Self {
                reference.clone()
            }
        }

        impl $reference {
            pub(crate) fn item_ref(&self) -> ItemRef<'_> {
                match self {
                    Self::Name(name) => ItemRef::Name(name),
                    Self::Index(index) => ItemRef::Index(*index),
                    Self::Id(id) => ItemRef::Id {
                        index: id.index(),
                        tag: id.tag,
                    },
                }
            }
        }
    };
}

id_and_reference!("clip", ClipId, ClipRef);
id_and_reference!("bone", BoneId, BoneRef);

/// A hash of a file's name and an item's name, which is what an id is checked against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct Tag(u32);

impl Tag {
    /// Hashes with 32-bit FNV-1a. Ids can be saved, so the hash may not vary with the run or the
    /// compiler, as the standard library's does.
    pub(crate) fn new(file: &str, name: &str) -> Self {
        const OFFSET_BASIS: u32 = 0x811c_9dc5;
        const PRIME: u32 = 0x0100_0193;
        const SEPARATOR: u8 = 0;
        let mut hash = OFFSET_BASIS;
        for byte in file.bytes().chain([SEPARATOR]).chain(name.bytes()) {
            hash = (hash ^ u32::from(byte)).wrapping_mul(PRIME);
        }
        Self(hash)
    }
}

/// A borrowed [`ClipRef`] or [`BoneRef`], so that one lookup serves both.
#[derive(Clone, Copy)]
pub(crate) enum ItemRef<'a> {
    Name(&'a str),
    Index(usize),
    Id { index: usize, tag: Tag },
}
