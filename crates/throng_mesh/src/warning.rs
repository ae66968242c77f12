//! What building the levels of detail has had to leave out.

/// Each text follows the name of the file, so "it" is the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LodWarning {
    /// A level that the file supplies has more primitives than the full mesh.
    #[error(
        "{part:?} has more primitives than the mesh that it is a level of, and the extra ones were left out"
    )]
    ExtraPrimitives {
        /// The name of the level's node.
        part: String,
    },
    /// The levels did not all fit in the memory that the file may unpack to.
    #[error(
        "some levels of detail were left out, because they would take it past the memory that a file of its size may unpack to"
    )]
    TooLarge,
}
