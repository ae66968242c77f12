//! Keeps the members of a crowd on the GPU, where they move and play on without the CPU.
//!
//! A member is a [`MemberState`] on the CPU, and a compact record in a [`Page`] on the GPU. On each
//! frame a [`CrowdUpdate`] brings what the CPU has changed. The [`Simulator`] moves every member on
//! and then writes those changes, the [`Renderer`](crate::Renderer) draws the members, and
//! [`CrowdReport`]s bring back what only the GPU knows.

mod buffers;
mod directory;
mod encoding;
mod machine;
mod page;
mod reports;
mod simulator;
mod state;
mod update;

pub use crate::layout::Fields;
pub use buffers::{CrowdBuffers, OutOfMemory};
pub use directory::{BoundsInputs, ClipSamples, Directory, DirectoryClip};
pub use encoding::EncodedMember;
pub use machine::{MachinePlace, check_machine, member_units};
pub use page::Page;
pub use reports::{Answer, CrowdReport, Findings, Finished, MemberRun};
pub use simulator::Simulator;
pub use state::{MemberState, Mover};
pub use update::{CrowdUpdate, Query, Shape};
