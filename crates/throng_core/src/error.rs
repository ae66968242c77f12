//! What can be wrong with a game's request ([`AnimationError`]), and with the data that a rig or a
//! clip is built from ([`BuildError`]).

use std::fmt;

use smol_str::SmolStr;

use crate::limits::{MAX_JOINTS, MAX_LAYERS, MAX_SPRING_BONES, MAX_SPRING_COLLIDERS};
use crate::machine_error::MachineError;
use crate::math::Capsule;
use crate::suggestion::nearest_among;

/// A request that was refused. The character is left as it was.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AnimationError {
    /// Nothing in the file has this name.
    #[error("{file} has no {item} {name:?}.{}", advice(file, nearest.as_deref(), *count))]
    #[non_exhaustive]
    UnknownName {
        /// The model's file.
        file: SmolStr,
        /// What was looked for.
        item: Item,
        /// The name that was given.
        name: SmolStr,
        /// The most similar name that the file does have.
        nearest: Option<SmolStr>,
        /// How many such items the file has.
        count: usize,
    },
    /// An index is past the last item.
    #[error("{file} has no {item} at index {index}: it has {count}.")]
    #[non_exhaustive]
    UnknownIndex {
        /// The model's file.
        file: SmolStr,
        /// What was looked for.
        item: Item,
        /// The index that was given.
        index: usize,
        /// How many such items the file has.
        count: usize,
    },
    /// An id comes from another file, or a reload removed what it named.
    #[error(
        "{file} has no {item} with this id: the id is from another file, or a reload removed the {item}. Look it up again by name."
    )]
    #[non_exhaustive]
    ForeignId {
        /// The model's file.
        file: SmolStr,
        /// What was looked for.
        item: Item,
    },
    /// A number is NaN or infinite.
    #[error("The {0} is NaN or infinite, so the request was ignored.")]
    NotFinite(Quantity),
    /// A number is negative, where only zero or more has a meaning.
    #[error("The {0} is negative, so the request was ignored.")]
    Negative(Quantity),
    /// A layer's index is [`MAX_LAYERS`] or more.
    #[error("There is no layer {0}: layers are numbered from 0 to {last}.", last = MAX_LAYERS - 1)]
    NoSuchLayer(usize),
    /// Layer 0 was given a mask, a weight or an additive reference.
    #[error(
        "Layer 0 always sets the whole pose. Use layer 1 or above for a mask, a weight or additive blending."
    )]
    BaseLayer,
    /// A blend space has no clips.
    #[error("A blend space needs at least one clip.")]
    EmptyBlendSpace,
    /// Two-bone IK was asked of a bone without a grandparent.
    #[error(
        "{file}: two-bone IK cannot end at {bone:?}, which lacks a parent and a grandparent. Name the end of the limb, such as the hand or foot."
    )]
    #[non_exhaustive]
    ShortLimb {
        /// The model's file.
        file: SmolStr,
        /// The bone that was named.
        bone: SmolStr,
    },
    /// The window with this name has no time in it.
    #[error(
        "The window {0:?} is left out, because it does not start before its own end and its clip's."
    )]
    EmptyWindow(SmolStr),
    /// The keys of the curve with this name are wrong.
    #[error(
        "The curve {0:?} is left out. It needs at least one key, finite values, and times that rise from zero."
    )]
    BadCurve(SmolStr),
    /// A state machine does not fit the model, or lacks what a request names.
    #[error(transparent)]
    Machine(#[from] MachineError),
    /// The spring chains of a character in this file have too many bones or colliders.
    #[error(
        "{0} gets no spring bones: a character can have {MAX_SPRING_BONES} of them, and {MAX_SPRING_COLLIDERS} colliders. Use fewer chains, or start them further down."
    )]
    TooManySprings(SmolStr),
    /// One of several numbers is not finite, or has no meaning.
    #[error("The {0} is NaN, infinite or out of range, so the request was ignored.")]
    OutOfRange(Quantity),
}

impl AnimationError {
    /// Whether the request named a clip that the model lacks, which a later model may have.
    pub(crate) fn is_unknown_clip(&self) -> bool {
        match self {
            Self::UnknownName { item, .. }
            | Self::UnknownIndex { item, .. }
            | Self::ForeignId { item, .. } => *item == Item::Clip,
            _ => false,
        }
    }

    /// Checks that a capsule is finite, and that its radius is not negative.
    #[doc(hidden)]
    pub fn check_capsule(capsule: &Capsule) -> Result<(), Self> {
        Quantity::Capsule.not_negative(capsule.radius)?;
        Quantity::Capsule.finite(capsule.start.length() + capsule.end.length())?;
        Ok(())
    }

    /// The error for a `name` that is not among `names`, with the nearest of them as a suggestion.
    /// Only the first call for a name searches for that, so it can be called on every frame.
    #[doc(hidden)]
    pub fn unknown_name<'a>(
        file: &str,
        item: Item,
        name: &str,
        names: impl Iterator<Item = &'a str>,
    ) -> Self {
        let names: Vec<&str> = names.collect();
        Self::UnknownName {
            file: file.into(),
            item,
            name: name.into(),
            nearest: nearest_among(name, &names).map(SmolStr::new),
            count: names.len(),
        }
    }
}

/// The end of the message for an unknown name, which says what to try instead.
fn advice(file: &str, nearest: Option<&str>, count: usize) -> String {
    match (nearest, count) {
        (Some(nearest), _) => {
            format!(" Did you mean {nearest:?}? `throng inspect {file}` lists all {count}.")
        }
        (None, 0) => " It has none at all.".into(),
        (None, _) => format!(" It has {count}, all without names: use an index."),
    }
}

/// A kind of thing in a model that has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item {
    /// An animation clip.
    Clip,
    /// A node of the hierarchy.
    Bone,
    /// A morph target.
    Morph,
    /// A drawn part.
    Part,
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Clip => "clip",
            Self::Bone => "bone",
            Self::Morph => "morph target",
            Self::Part => "part",
        })
    }
}

/// A number that a request carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantity {
    /// A playback speed.
    Speed,
    /// A time or phase in a clip.
    Time,
    /// The length of a fade.
    FadeDuration,
    /// The weight of a layer, mask, morph target or steering.
    Weight,
    /// A position in a blend space.
    BlendPosition,
    /// A target, transform or limit that a bone is steered by.
    Steering,
    /// The value of a state machine's parameter.
    Parameter,
    /// The transform of a bone in a written pose.
    BoneTransform,
    /// A setting of a chain of spring bones.
    Spring,
    /// An end or the radius of a hit shape or a collider.
    Capsule,
    /// The mass of a ragdoll.
    RagdollMass,
    /// The velocity or the impulse that a ragdoll starts with.
    RagdollMotion,
    /// The margin that is added to hit shapes.
    Margin,
}

impl Quantity {
    /// Returns `value`, or the error for this quantity if it is NaN or infinite.
    pub(crate) fn finite(self, value: f32) -> Result<f32, AnimationError> {
        if value.is_finite() {
            Ok(value)
        } else {
            Err(AnimationError::NotFinite(self))
        }
    }

    /// As [`Self::finite`], but a negative value is refused too.
    pub(crate) fn not_negative(self, value: f32) -> Result<f32, AnimationError> {
        self.finite(value)?;
        if value >= 0.0 {
            Ok(value)
        } else {
            Err(AnimationError::Negative(self))
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Speed => "speed",
            Self::Time => "time",
            Self::FadeDuration => "duration of the fade",
            Self::Weight => "weight",
            Self::BlendPosition => "position in the blend space",
            Self::Parameter => "value of the parameter",
            Self::BoneTransform => "transform of a written bone",
            Self::Spring => "setting of a spring chain",
            Self::RagdollMass => "mass of the ragdoll",
            Self::RagdollMotion => "velocity or impulse of the ragdoll",
            Self::Margin => "margin of the hit shapes",
            Self::Capsule => "size or place of a capsule",
            Self::Steering => "steering target, transform or limit",
        })
    }
}

/// Data that no rig or clip can be built from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A joint's parent does not come before it.
    #[error("joint {0} comes before its parent")]
    ChildBeforeParent(usize),
    /// A joint's rest transform has a NaN or an infinity.
    #[error("the transform of {0:?} is NaN or infinite")]
    RestNotFinite(String),
    /// An inverse bind matrix has a NaN or an infinity.
    #[error("the inverse bind matrix of {0:?} is NaN or infinite")]
    BindNotFinite(String),
    /// Something refers to a joint or morph target that the rig lacks.
    #[error("index {0} is past the end of the rig")]
    OutsideRig(usize),
    /// The rig has no joints, or more than [`MAX_JOINTS`].
    #[error("it has {0} nodes, and a rig needs between 1 and {max}", max = MAX_JOINTS)]
    JointCount(usize),
    /// A curve has no keys.
    #[error("a curve has no keys")]
    NoKeys,
    /// A curve's times and values do not pair up.
    #[error("a curve has {values} values where its times call for {expected}")]
    #[non_exhaustive]
    KeyCount {
        /// How many values there are.
        values: usize,
        /// How many there should be.
        expected: usize,
    },
    /// A key has a NaN or an infinity.
    #[error("key {0} is NaN or infinite")]
    KeyNotFinite(usize),
    /// A key is earlier than the one before it.
    #[error("time goes backwards at key {0}")]
    TimeGoesBackwards(usize),
    /// A clip has more keys than a track header can address.
    #[error("its keys take more than 1 GiB")]
    ClipTooLarge,
    /// A [`BoneMap`](crate::BoneMap) or an edit names a bone or clip that is not there. Holds the
    /// message of that [`AnimationError`].
    #[error("{0}")]
    UnknownItem(String),
    /// The text of a [`BoneMap`](crate::BoneMap) cannot be read. Holds the reason.
    #[error("it is not a bone map: {}", .0.replace(char::is_control, "\u{fffd}"))]
    BoneMapFile(String),
    /// A skeleton cannot be retargeted without help.
    #[error(
        "{file} is not a humanoid, since no bone was found for {}. Pair the bones with a `BoneMap`. `throng inspect` shows what was found.",
        missing.join(", ")
    )]
    #[non_exhaustive]
    NotHumanoid {
        /// Its file.
        file: String,
        /// The roles that it needs and lacks.
        missing: Vec<String>,
    },
    /// A cut has nothing of its clip in it.
    #[error("the range {range} is not a part of the clip {clip:?}, which lasts {seconds} s")]
    #[non_exhaustive]
    EmptyCut {
        /// The clip's name.
        clip: String,
        /// The range, as it was written.
        range: Box<str>,
        /// The clip's duration, as text.
        seconds: Box<str>,
    },
    /// Parts that are to be worn do not have the body's bones.
    #[error(
        "it does not have the body's bones. Skin it to the body's skeleton, or fix it to one bone as a `Prop`."
    )]
    OtherSkeleton,
}

impl BuildError {
    pub(crate) fn unknown_item(error: AnimationError) -> Self {
        Self::UnknownItem(error.to_string())
    }
}
