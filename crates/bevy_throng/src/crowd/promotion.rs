//! Swaps a member for a whole `Character`, and back, with no change in the picture.
//!
//! The member stays in its crowd meanwhile, hidden, so its id stays valid.

use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::light::{NotShadowCaster, NotShadowReceiver, TransmittedShadowReceiver};
use bevy::mesh::MeshTag;
use bevy::prelude::*;
use bevy::transform::helper::TransformHelper;
use throng_core::backend::{self, PlainPlayback};
use throng_instanced::crowd::Fields;

use super::component::Crowd;
use super::id::MemberId;
use super::member::transform_of;
use super::members::Members;
use super::state::CrowdState;
use crate::character::{
    Animator, Character, CharacterError, CharacterEvents, StateMachines, SwapFailure,
};
use crate::mesh::{FullDetail, PackedTint, Tint};

/// Spawn an entity with this, and it becomes a full [`Character`] in a member's place and pose.
///
/// It gets the member's transform, clips, tint, tag and variant in place of any that it has, and is a
/// child of the crowd. That happens in the same frame, and [`CharacterReady`](crate::CharacterReady)
/// then follows. If it cannot, the entity gets [`CharacterFailed`](crate::CharacterFailed) and is
/// despawned.
///
/// The member is hidden until the character is [`PutBack`]. If the character is despawned or loses
/// this component instead, the member is removed, unless the game has shown it again.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Clone, Debug)]
#[component(clone_behavior = Ignore)]
#[type_path = "bevy_throng"]
pub struct Promoted {
    // Saved scenes hold these fields by name.
    #[entities]
    crowd: Entity,
    member: MemberId,
    /// Whether the member is hidden on this entity's account.
    has_hidden_member: bool,
}

impl Promoted {
    /// For a member of the [`Crowd`] on the entity `crowd`.
    pub fn new(crowd: Entity, member: MemberId) -> Self {
        Self {
            crowd,
            member,
            has_hidden_member: false,
        }
    }

    /// The crowd's entity.
    pub fn crowd(&self) -> Entity {
        self.crowd
    }

    /// The member.
    pub fn member(&self) -> MemberId {
        self.member
    }
}

/// Insert this on a [`Promoted`] character to despawn it, and show its member again with the
/// character's transform, clips, tint and tag.
///
/// So that the pose does not jump, that waits until the character plays no more than a member can:
/// one of the crowd's clips and one cross-fade, with no queued clip, upper layer, blend space
/// or IK. In a crowd with a state machine it can be in any state, but in no fade.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct PutBack;

/// What applies to all members of a crowd, and so to their characters.
type Inherited = (
    RenderLayers,
    VisibilityRange,
    NotShadowCaster,
    NotShadowReceiver,
    TransmittedShadowReceiver,
    FullDetail,
    StateMachines,
);

pub(super) fn promote(
    mut entities: Query<(Entity, &mut Promoted)>,
    mut crowds: Query<(&mut Crowd, &CrowdState), Allow<Disabled>>,
    mut events: CharacterEvents,
) {
    for (entity, mut promoted) in &mut entities {
        if promoted.has_hidden_member {
            continue;
        }
        let index = promoted.member.index();
        let crowd = crowds.get_mut(promoted.crowd).or(Err(SwapFailure::NoCrowd));
        let checked = crowd.and_then(|(crowd, state)| {
            check_promotion(&crowd, state, promoted.member)?;
            Ok(crowd)
        });
        let mut crowd = match checked {
            Ok(crowd) => crowd,
            Err(cause) => {
                events.fail(entity, CharacterError::NoMember { index, cause });
                events.commands.entity(entity).try_despawn();
                continue;
            }
        };

        // There is no animator until the crowd's model has loaded, and the promotion waits for that.
        if let Some(animator) = animator_of(&crowd, index) {
            promoted.has_hidden_member = true;
            let mut character = events.commands.entity(entity);
            character.insert((animator, ChildOf(promoted.crowd)));
            take_place_of(&mut crowd, index, &mut character);
            events
                .commands
                .entity(promoted.crowd)
                .clone_components::<Inherited>(entity);
        }
    }
}

fn check_promotion(crowd: &Crowd, state: &CrowdState, id: MemberId) -> Result<(), SwapFailure> {
    let member = crowd.get(id).or(Err(SwapFailure::StaleMember))?;
    if state.loaded.has_failed() {
        return Err(SwapFailure::CrowdFailed);
    }
    if member.is_hidden() {
        return Err(SwapFailure::Hidden);
    }
    Ok(())
}

fn animator_of(crowd: &Crowd, index: u32) -> Option<Animator> {
    let members = &crowd.members;
    let mover = members.mover()?;
    let by_machine = members.machine_playback(index, mover.model);
    let playback = by_machine.unwrap_or_else(|| mover.playback(&members.state(index).playback));
    Some(Animator::from_parts(playback, crowd.libraries.clone()))
}

fn take_place_of(crowd: &mut Crowd, index: u32, character: &mut EntityCommands) {
    let member = crowd.members.state(index);
    character.insert((
        Character(crowd.file.clone()),
        transform_of(&member),
        MeshTag(member.tag),
    ));
    let variant = crowd.variants.get(usize::from(member.variant));
    if let Some(variant) = variant {
        variant.dress(character, PackedTint([member.color, member.flash]));
    }
    // Its clip stops too, or the game would hear of that finishing.
    crowd
        .members
        .edit(index, Fields::HIDDEN | Fields::PLAYBACK, |member| {
            member.is_hidden = true;
            member.playback = PlainPlayback::REST;
        });
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct ReturningCharacter {
    entity: Entity,
    promoted: &'static mut Promoted,
    animator: &'static Animator,
    transform: &'static Transform,
    child_of: Option<&'static ChildOf>,
    tint: Option<&'static Tint>,
    tag: Option<&'static MeshTag>,
}

pub(super) fn put_back(
    mut characters: Query<ReturningCharacter, With<PutBack>>,
    mut crowds: Query<&mut Crowd, Allow<Disabled>>,
    transforms: TransformHelper,
    mut events: CharacterEvents,
) {
    for mut character in &mut characters {
        if !character.promoted.has_hidden_member {
            continue;
        }
        let entity = character.entity;
        let id = character.promoted.member;
        let crowd = match crowds.get_mut(character.promoted.crowd) {
            Ok(crowd) if crowd.contains(id) => Ok(crowd),
            Ok(_) => Err(SwapFailure::StaleMember),
            Err(_) => Err(SwapFailure::NoCrowd),
        };
        let mut crowd = match crowd {
            Ok(crowd) => crowd,
            Err(cause) => {
                let index = id.index();
                events.fail(entity, CharacterError::NoMember { index, cause });
                events.commands.entity(entity).try_remove::<PutBack>();
                continue;
            }
        };
        let Some(playback) = playback_for(&mut crowd.members, character.animator) else {
            events.log.warn_of_first(
                "a character waits to be put back",
                format_args!(
                    "The character {entity} stays out of its crowd until it plays only one of the crowd's clips and one cross-fade, with no queued clip, upper layer, blend space or IK."
                ),
            );
            continue;
        };

        let transform = character.transform_in_crowd(&transforms);
        let tint = character
            .tint
            .map_or(PackedTint::NONE, |tint| tint.packed(None));
        // This includes `Fields::MACHINE`, which has the GPU sent what `copy_run_from` writes below.
        let changed = Fields::all()
            - (Fields::VELOCITY | Fields::VARIANT | Fields::NEW_FADE | Fields::WHOLE_RECORD);
        crowd.members.edit(id.index(), changed, |member| {
            member.position = transform.translation.as_dvec3();
            member.rotation = transform.rotation;
            member.scale = transform.scale;
            member.playback = playback;
            [member.color, member.flash] = tint.0;
            member.tag = character.tag.map_or(0, |tag| tag.0);
            member.is_hidden = false;
        });
        crowd.members.copy_run_from(id.index(), character.animator);
        character.promoted.has_hidden_member = false;
        events.commands.entity(entity).try_despawn();
    }
}

/// What an animator plays, with the crowd's numbers for the clips. `None` if no member can play that.
fn playback_for(members: &mut Members, animator: &Animator) -> Option<PlainPlayback> {
    members.model()?;
    // A machine sets the member's clips itself, but cannot take a fade over.
    if members.machine().is_some() && animator.state().is_some() {
        return backend::shows_only_base_layer(animator).then_some(PlainPlayback::REST);
    }
    let mut playback = backend::to_plain(animator)?;
    for clock in playback.clocks_mut() {
        if let Some(index) = clock.clip {
            let clip = animator.model()?.clip_id(index as usize).ok()?;
            clock.clip = Some(members.clip_number(&clip.into()).ok()?);
        }
    }
    Some(playback)
}

impl ReturningCharacterItem<'_, '_> {
    fn transform_in_crowd(&self, transforms: &TransformHelper) -> Transform {
        let crowd = self.promoted.crowd;
        // The game may have given it another parent.
        if self.child_of.map(ChildOf::parent) != Some(crowd)
            && let Ok(world_from_character) = transforms.compute_global_transform(self.entity)
            && let Ok(world_from_crowd) = transforms.compute_global_transform(crowd)
        {
            return world_from_character.reparented_to(&world_from_crowd);
        }
        *self.transform
    }
}

pub(super) fn remove_member_with_character(
    removed: On<Remove, Promoted>,
    characters: Query<&Promoted, Allow<Disabled>>,
    mut crowds: Query<&mut Crowd, Allow<Disabled>>,
) {
    if let Ok(promoted) = characters.get(removed.entity)
        && promoted.has_hidden_member
        && let Ok(mut crowd) = crowds.get_mut(promoted.crowd)
        // The game may have removed it, or shown it again, as a rollback does.
        && crowd.get(promoted.member).is_ok_and(|member| member.is_hidden())
    {
        _ = crowd.remove(promoted.member);
    }
}
