//! Decides which bone of the source each bone of the target follows.

use glam::{Quat, Vec3A};

use super::Body;
use crate::build::bone_map::BonePair;
use crate::build::humanoid::Roles;
use crate::build::share::NameMatch;
use crate::build::skeleton::JointKind;
use crate::rig::{Limb, Role};

/// A joint of the target, and how it follows the source.
pub(super) struct Link {
    pub(super) joint: usize,
    pub(super) role: Option<Role>,
    pub(super) source: Followed,
    /// The index of the link that takes this one along as it moves. In most rigs that is its parent's.
    pub(super) carrier: Option<usize>,
    // `Retargeter::align` fills in the fields below.
    pub(super) placement: Placement,
    /// The turn that takes the bone from the target's reference pose to the source's.
    pub(super) alignment: Quat,
    pub(super) aim: Option<Aim>,
}

/// A joint of the source. Where two spines have other numbers of bones, a bone's turn lies between
/// that of this joint and that of the one that it is blended with.
#[derive(Clone, Copy)]
pub(super) struct Followed {
    pub(super) joint: usize,
    pub(super) blended_with: usize,
    pub(super) blend_weight: f32,
}

impl From<usize> for Followed {
    fn from(joint: usize) -> Self {
        Self {
            joint,
            blended_with: joint,
            blend_weight: 0.0,
        }
    }
}

/// What decides where a joint is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Placement {
    /// It keeps its place on its carrier.
    Rigid,
    /// It also slides on its carrier as its source does.
    Sliding,
    /// It is where its source is.
    Copied,
}

/// Has a bone of a limb point exactly as the source's does, whatever lies between that one's ends.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    /// From the joint to the far end of its bone, in the target's reference pose.
    pub(super) bone: Vec3A,
    pub(super) source_tip: Tip,
}

/// The far end of a bone, as a place that is fixed to some joint.
#[derive(Clone, Copy)]
pub(super) struct Tip {
    pub(super) joint: usize,
    /// In model space, in the reference pose.
    pub(super) position: Vec3A,
}

/// Two bones that a user has paired have the same role. The source's is trusted first. A bone that
/// the user has not named keeps its role, so a twist bone can follow a forearm beside the real one.
pub(super) fn correct_roles(target: &mut Roles, source: &mut Roles, pairs: &[BonePair]) {
    let is_named = |joint: usize| pairs.iter().any(|pair| pair.target == joint);
    for pair in pairs {
        let Some(followed) = pair.source else {
            continue;
        };
        // A spine's bones are numbered within their own rig.
        let is_fixed = |role: &Role| !matches!(role, Role::Spine(_) | Role::Neck(_));
        match (source.role_of(followed), target.role_of(pair.target)) {
            (Some(role), _) if is_fixed(&role) && target.get(role).is_none_or(is_named) => {
                target.assign(role, pair.target);
            }
            (None, Some(role)) if is_fixed(&role) => source.assign(role, followed),
            _ => {}
        }
    }
}

/// The links of the bones with roles, and then those of the others that have a match.
pub(super) fn link_bones(
    target: &Body,
    source: &Body,
    names: &NameMatch,
    pairs: &[BonePair],
) -> Vec<Link> {
    // `None` if the bone map leaves a joint out, and `Some(None)` if it has it follow nothing.
    let mut chosen: Vec<Option<Option<usize>>> = vec![None; target.skeleton.len()];
    for pair in pairs {
        chosen[pair.target] = Some(pair.source);
    }
    let mut linker = Linker {
        target,
        links: Vec::new(),
        link_of_joint: vec![None; target.skeleton.len()],
    };

    for (role, joint) in target.roles.iter() {
        let followed = match chosen[joint] {
            Some(choice) => choice.map(Followed::from),
            None => followed_by_role(role, &target.roles, &source.roles),
        };
        if let Some(followed) = followed {
            linker.add(joint, Some(role), followed);
        }
    }

    // In a humanoid, a name is enough only for an extra bone of the body, such as a tail's.
    let hips = target.roles.get(Role::Hips);
    let mut is_in_body = vec![false; target.skeleton.len()];
    for joint in 0..target.skeleton.len() {
        let parent = target.skeleton.parent(joint);
        is_in_body[joint] = Some(joint) == hips || parent.is_some_and(|parent| is_in_body[parent]);
        let is_extra = is_in_body[joint] && target.skeleton.kinds[joint] != JointKind::Mesh;
        let is_name_enough = |&namesake: &usize| {
            let is_creature = hips.is_none();
            is_creature || (is_extra && source.roles.role_of(namesake).is_none())
        };
        let by_name = names.source_of(joint).filter(is_name_enough);
        if target.roles.role_of(joint).is_none()
            && let Some(followed) = chosen[joint].unwrap_or(by_name)
        {
            linker.add(joint, None, followed.into());
        }
    }
    linker.links
}

struct Linker<'a> {
    target: &'a Body<'a>,
    links: Vec<Link>,
    link_of_joint: Vec<Option<usize>>,
}

impl Linker<'_> {
    fn add(&mut self, joint: usize, role: Option<Role>, source: Followed) {
        let carrier = self.carrier_of(joint, role);
        self.link_of_joint[joint] = Some(self.links.len());
        self.links.push(Link {
            joint,
            role,
            source,
            carrier,
            placement: Placement::Rigid,
            alignment: Quat::IDENTITY,
            aim: None,
        });
    }

    /// The link of its nearest ancestor. But a foot that hangs from the root is carried by its leg.
    fn carrier_of(&self, joint: usize, role: Option<Role>) -> Option<usize> {
        let Body { skeleton, roles } = self.target;
        let mut ancestors = skeleton.rig.chain(joint).skip(1);
        let in_hierarchy = ancestors.find_map(|ancestor| self.link_of_joint[ancestor]);

        let roles_inwards = std::iter::successors(role, |&role| roles.carrier_of(role));
        let mut joints_inwards = roles_inwards.skip(1).filter_map(|role| roles.get(role));
        match joints_inwards.find(|&inner| self.link_of_joint[inner].is_some()) {
            Some(inner) if !skeleton.is_under(joint, inner) => self.link_of_joint[inner],
            _ => in_hierarchy,
        }
    }
}

fn followed_by_role(role: Role, target: &Roles, source: &Roles) -> Option<Followed> {
    let hips = source.get(Role::Hips)?;
    let spine = [vec![hips], source.chain(Role::Spine)].concat();
    match role {
        Role::Spine(index) => Some(along(&spine, index + 1, target.chain(Role::Spine).len())),
        Role::Neck(index) => {
            let chest = spine[spine.len() - 1];
            let head = source.get(Role::Head)?;
            let neck = [vec![chest], source.chain(Role::Neck), vec![head]].concat();
            Some(along(&neck, index + 1, target.chain(Role::Neck).len() + 1))
        }
        // A hand that is one bone has the turn of both the wrist and the palm.
        Role::Limb(side, Limb::Hand) if target.limb(side, Limb::Palm).is_none() => {
            let joint = source.limb(side, Limb::Hand)?;
            Some(Followed {
                joint,
                blended_with: source.limb(side, Limb::Palm).unwrap_or(joint),
                blend_weight: 1.0,
            })
        }
        // Where the source has no elbow or knee, the target's is held straight.
        Role::Limb(side, Limb::LowerArm) => source
            .get(role)
            .or(source.limb(side, Limb::UpperArm))
            .map(Followed::from),
        Role::Limb(side, Limb::LowerLeg) => source
            .get(role)
            .or(source.limb(side, Limb::UpperLeg))
            .map(Followed::from),
        _ => source.get(role).map(Followed::from),
    }
}

/// The place that is `step` of `step_count` steps along a chain of joints.
fn along(chain: &[usize], step: usize, step_count: usize) -> Followed {
    let step_count = step_count.max(step);
    let scaled = step * (chain.len() - 1);
    let index = scaled.div_ceil(step_count);
    Followed {
        joint: chain[index],
        blended_with: chain[index.saturating_sub(1)],
        blend_weight: (index * step_count - scaled) as f32 / step_count as f32,
    }
}
