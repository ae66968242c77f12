//! The faults in a file that an import works around, and reports without failing.

use crate::escape::Escaped;

/// How many warnings an import keeps. Some hold a name from the file, so without a limit a file
/// could cause any number.
const MAX_WARNINGS: usize = 100;

/// Something in a file that was put right or left out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// Some vertices have more than four joints.
    #[error("some vertices have more than four influences; the four largest were kept")]
    ManyInfluences,
    /// The skin weights of some vertices do not sum to 1.
    #[error("some skin weights do not sum to 1, and were normalised")]
    UnnormalisedWeights,
    /// Some channels do not say which node they animate.
    #[error("channels that name no node to animate were left out")]
    ChannelsIgnored,
    /// Two clips have this name.
    #[error("several clips are named {0:?}; the name gives the first, and an index gives any")]
    DuplicateClipName(String),
    /// The file has this vertex attribute, which is not drawn.
    #[error("the vertex attribute {} was left out", Escaped(.0))]
    AttributeIgnored(String),
    /// A channel has this path, or this `KHR_animation_pointer` pointer, which is neither a node's
    /// transform nor its morph weights.
    #[error(
        "channels that animate {0:?} were left out; only a node's \"translation\", \"rotation\", \"scale\" and \"weights\" are played"
    )]
    PathIgnored(String),
    /// The file uses this extension, which would change the character and is not supported.
    #[error(
        "the extension {} is not supported, so the character is drawn and played without it",
        Escaped(.0)
    )]
    ExtensionIgnored(String),
    /// An avatar's spring bones name a node that the scene lacks, or are past a limit.
    #[error(
        "some spring bones or their colliders were left out, because their nodes are not in the scene or there are too many"
    )]
    SpringsIgnored,
}

/// Collects each distinct warning once, in the order in which they first arise.
#[derive(Default)]
pub(crate) struct Warnings(Vec<Warning>);

impl Warnings {
    pub(crate) fn add(&mut self, warning: Warning) {
        if self.0.len() < MAX_WARNINGS && !self.0.contains(&warning) {
            self.0.push(warning);
        }
    }

    pub(crate) fn into_vec(self) -> Vec<Warning> {
        self.0
    }
}
