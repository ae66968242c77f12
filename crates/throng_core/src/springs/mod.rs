//! Spring bones: what a game says of them, and what both back ends need in order to move them.
//!
//! A spring bone's *head* is its joint, and its *tip* is a point that swings on a fixed length from
//! there. A [`SpringChain`] names some bones, and a [`SpringRig`] is all of one character's chains,
//! looked up in its model. Its [`SpringClock`] makes a [`SpringStep`] for each frame. The motion
//! itself is in the `steer` stage.

mod chain;
mod clock;
mod rig;

pub use chain::SpringChain;
pub use clock::{MAX_TURN_RATE, SpringClock, SpringStep};
pub use rig::{SpringJoint, SpringRig};
