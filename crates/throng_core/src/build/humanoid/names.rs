//! Finds the limbs of a body by the names of its bones.

use super::Roles;
use crate::build::bone_name::{BoneName, is_number};
use crate::build::skeleton::{JointKind, Skeleton};
use crate::rig::{Finger, Limb, Role, Side};

/// What a name says of its bone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Hips,
    Spine,
    Neck,
    Head,
    Limb(Limb),
    Finger(Finger),
    // What each of these is depends on which other bones there are.
    Arm,
    Leg,
    Shoulder,
    Wrist,
    Ankle,
}

/// The words for each meaning, without separators.
const VOCABULARY: [(Meaning, &str); 22] = [
    (Meaning::Hips, "hips hip pelvis"),
    (Meaning::Spine, "spine chest upperchest torso abdomen"),
    (Meaning::Neck, "neck"),
    (Meaning::Head, "head"),
    (
        Meaning::Limb(Limb::UpperLeg),
        "upperleg upleg legupper thigh thighbend femur",
    ),
    (
        Meaning::Limb(Limb::LowerLeg),
        "lowerleg lowleg leglower calf shin knee tibia",
    ),
    (Meaning::Limb(Limb::Foot), "foot"),
    (Meaning::Limb(Limb::Toes), "toe toes toebase ball"),
    (Meaning::Limb(Limb::Shoulder), "clavicle collar"),
    (
        Meaning::Limb(Limb::UpperArm),
        "upperarm uparm armupper shldr shldrbend humerus",
    ),
    (
        Meaning::Limb(Limb::LowerArm),
        "lowerarm lowarm armlower forearm forearmbend elbow",
    ),
    (Meaning::Limb(Limb::Hand), "hand"),
    (Meaning::Finger(Finger::Thumb), "thumb"),
    (Meaning::Finger(Finger::Index), "index"),
    (Meaning::Finger(Finger::Middle), "middle mid"),
    (Meaning::Finger(Finger::Ring), "ring"),
    (Meaning::Finger(Finger::Little), "little pinky"),
    (Meaning::Arm, "arm"),
    (Meaning::Leg, "leg"),
    (Meaning::Shoulder, "shoulder"),
    (Meaning::Wrist, "wrist"),
    (Meaning::Ankle, "ankle"),
];

/// Words that say nothing about which bone it is.
const FILLER: &str = "def deform bip bone bn joint jnt bind skin cc base j b c m f x stretch \
    armature finger proximal intermediate distal";

/// Words of bones that only steer or help those of the body.
const HELPERS: &str = "ik fk ctrl control pole target mch tweak twist roll hair skirt";

/// A bone whose name means something.
pub(super) struct Named {
    pub(super) joint: usize,
    pub(super) side: Option<Side>,
    pub(super) meaning: Meaning,
}

/// The bones whose names mean something, the most believable first.
pub(super) fn read_names(skeleton: &Skeleton) -> Vec<Named> {
    let mut ranked = Vec::new();
    for (joint, description) in skeleton.rig.joints().iter().enumerate() {
        let name = BoneName::new(&description.name);
        if let Some((meaning, unknown_words)) = meaning_of(&name) {
            // A bone with no weights of its own can still carry a limb.
            let kind = skeleton.kinds[joint].max(JointKind::InSkin);
            let side = name.side;
            ranked.push((
                kind,
                unknown_words,
                Named {
                    joint,
                    side,
                    meaning,
                },
            ));
        }
    }
    // Of two that are otherwise alike, the one nearer the root stays first.
    ranked.sort_by_key(|&(kind, unknown_words, _)| (kind, unknown_words));
    ranked.into_iter().map(|(.., named)| named).collect()
}

fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Also returns how many unknown words come first, such as the name of the character.
fn meaning_of(name: &BoneName) -> Option<(Meaning, usize)> {
    /// No longer run of words is in the vocabulary.
    const MAX_WORDS: usize = 3;

    if name.words.iter().any(|word| is_listed(word, HELPERS)) {
        return None;
    }
    if let Some(finger) = numbered_finger(&name.words) {
        return Some((Meaning::Finger(finger), 0));
    }
    let is_telling = |word: &&str| !is_number(word) && !is_listed(word, FILLER);
    let mut words: Vec<&str> = name
        .words
        .iter()
        .map(String::as_str)
        .filter(is_telling)
        .collect();
    // In any other finger, the metacarpal is a bone of the palm.
    if words.ends_with(&["thumb", "metacarpal"]) {
        words.pop();
    }
    (words.len().saturating_sub(MAX_WORDS)..words.len()).find_map(|start| {
        let joined = words[start..].concat();
        let (meaning, _) = VOCABULARY
            .iter()
            .find(|(_, list)| is_listed(&joined, list))?;
        Some((*meaning, start))
    })
}

/// A Biped's `Finger0` and `Finger01` are of the thumb, `Finger1` is of the index, and so on.
fn numbered_finger(words: &[String]) -> Option<Finger> {
    let [before @ .., word, number] = words else {
        return None;
    };
    let is_biped = before.iter().any(|word| word == "bip") && word == "finger";
    let digit = number.chars().next()?.to_digit(10).filter(|_| is_biped)?;
    Finger::ALL.get(digit as usize).copied()
}

pub(super) fn find_limbs(skeleton: &Skeleton) -> Roles {
    let names = read_names(skeleton);
    let mut roles = Roles::default();
    for side in Side::BOTH {
        let on_side: Vec<&Named> = names
            .iter()
            .filter(|named| named.side == Some(side))
            .collect();
        let find = |meaning| Some(on_side.iter().find(|named| named.meaning == meaning)?.joint);
        // Each takes the first role that is still free. So Mixamo's `LeftLeg` is a lower leg, since
        // there is a `LeftUpLeg`, and is an upper leg in a rig that has no other.
        for (meaning, limbs) in [
            (Meaning::Wrist, &[Limb::Hand][..]),
            (Meaning::Limb(Limb::Hand), &[Limb::Hand, Limb::Palm]),
            (Meaning::Limb(Limb::LowerArm), &[Limb::LowerArm]),
            (Meaning::Limb(Limb::UpperArm), &[Limb::UpperArm]),
            (Meaning::Arm, &[Limb::UpperArm]),
            (Meaning::Limb(Limb::Shoulder), &[Limb::Shoulder]),
            (Meaning::Shoulder, &[Limb::UpperArm, Limb::Shoulder]),
            (Meaning::Limb(Limb::Toes), &[Limb::Toes]),
            (Meaning::Ankle, &[Limb::Foot]),
            (Meaning::Limb(Limb::Foot), &[Limb::Foot, Limb::Toes]),
            (Meaning::Limb(Limb::LowerLeg), &[Limb::LowerLeg]),
            (Meaning::Limb(Limb::UpperLeg), &[Limb::UpperLeg]),
            (Meaning::Leg, &[Limb::UpperLeg, Limb::LowerLeg]),
            (Meaning::Hips, &[Limb::UpperLeg]),
        ] {
            let Some(joint) = find(meaning) else { continue };
            for &limb in limbs {
                roles.offer(Role::Limb(side, limb), joint);
            }
        }
        // Some rigs only number the bones of a limb.
        for (meaning, lower) in [
            (Meaning::Arm, Limb::LowerArm),
            (Meaning::Leg, Limb::LowerLeg),
        ] {
            let mut numbered = on_side.iter().filter(|named| named.meaning == meaning);
            if let Some(second) = numbered.nth(1) {
                roles.offer(Role::Limb(side, lower), second.joint);
            }
        }
        for finger in Finger::ALL {
            let is_of_finger = |named: &&&Named| named.meaning == Meaning::Finger(finger);
            let joints = on_side.iter().filter(is_of_finger).map(|named| named.joint);
            for (segment, joint) in joints.take(Finger::SEGMENTS).enumerate() {
                roles.offer(Role::Finger(side, finger, segment), joint);
            }
        }
    }
    roles
}
