//! What the tests of several crates share.
//!
//! - Files to read: the project's own ([`asset`]), other people's ([`corpus()`]), a small one that
//!   a test can edit ([`Limb`]), and larger meshes to put in one ([`Shape`]).
//! - The poses that the corpus's files should give ([`Expected`]).
//! - A temporary folder to write files to ([`Scratch`]).

mod corpus;
mod expected;
mod limb;
mod repository;
mod scratch;
mod shape;

pub use corpus::{corpus, corpus_models, other_formats};
pub use expected::{Expected, Sample, mismatch};
pub use limb::Limb;
pub use repository::asset;
pub use scratch::Scratch;
pub use shape::Shape;
