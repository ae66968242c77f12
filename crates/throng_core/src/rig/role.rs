//! What a bone is in a human body. The list and its names are those of VRM.

use std::fmt;

/// The character's own left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}

/// A bone of an arm or a leg. They sort with the leg's first, and outwards along each limb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs)]
#[non_exhaustive]
pub enum Limb {
    UpperLeg,
    LowerLeg,
    Foot,
    Toes,
    Shoulder,
    UpperArm,
    LowerArm,
    /// It starts at the wrist.
    Hand,
    /// A second bone of the hand, in a rig that has one for the wrist alone. VRM has none.
    Palm,
}

impl Limb {
    pub(crate) const LEG: [Self; 3] = [Self::UpperLeg, Self::LowerLeg, Self::Foot];
    pub(crate) const ARM: [Self; 3] = [Self::UpperArm, Self::LowerArm, Self::Hand];
}

/// One of the five on a hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs)]
pub enum Finger {
    Thumb,
    Index,
    Middle,
    Ring,
    Little,
}

impl Finger {
    pub(crate) const ALL: [Self; 5] = [
        Self::Thumb,
        Self::Index,
        Self::Middle,
        Self::Ring,
        Self::Little,
    ];
    pub(crate) const SEGMENTS: usize = 3;
}

/// A bone's place in the body. Each sorts after those that carry it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs)]
#[non_exhaustive]
pub enum Role {
    /// A bone on the ground above the hips, which may carry root motion.
    Root,
    Hips,
    /// Counted upwards from 0. A rig can have any number.
    Spine(usize),
    /// Counted upwards from 0, as the spine is.
    Neck(usize),
    Head,
    Limb(Side, Limb),
    /// With its segment, counted outwards from 0.
    Finger(Side, Finger, usize),
}

impl Role {
    /// The roles of a full body, with three bones in its spine and one in its neck.
    #[doc(hidden)]
    pub fn usual() -> Vec<Self> {
        let mut roles = vec![Self::Hips];
        roles.extend([0, 1, 2].map(Self::Spine));
        roles.extend([Self::Neck(0), Self::Head]);
        for side in Side::BOTH {
            let limbs = [&Limb::LEG[..], &[Limb::Toes, Limb::Shoulder], &Limb::ARM].concat();
            roles.extend(limbs.into_iter().map(|limb| Self::Limb(side, limb)));
        }
        for side in Side::BOTH {
            for finger in Finger::ALL {
                let segments = 0..Finger::SEGMENTS;
                roles.extend(segments.map(|segment| Self::Finger(side, finger, segment)));
            }
        }
        roles
    }
}

/// Its name in VRM 1.0, such as `leftUpperArm`.
impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let side_name = |side| match side {
            Side::Left => "left",
            Side::Right => "right",
        };
        match *self {
            Self::Root => f.write_str("root"),
            Self::Hips => f.write_str("hips"),
            Self::Spine(0) => f.write_str("spine"),
            Self::Spine(1) => f.write_str("chest"),
            Self::Spine(2) => f.write_str("upperChest"),
            Self::Spine(index) => write!(f, "upperChest{}", index - 1),
            Self::Neck(0) => f.write_str("neck"),
            Self::Neck(index) => write!(f, "neck{}", index + 1),
            Self::Head => f.write_str("head"),
            Self::Limb(side, limb) => write!(f, "{}{limb:?}", side_name(side)),
            Self::Finger(side, finger, segment) => {
                let segment_names = match finger {
                    Finger::Thumb => ["Metacarpal", "Proximal", "Distal"],
                    _ => ["Proximal", "Intermediate", "Distal"],
                };
                let segment_name = segment_names.get(segment).unwrap_or(&"Tip");
                write!(f, "{}{finger:?}{segment_name}", side_name(side))
            }
        }
    }
}
