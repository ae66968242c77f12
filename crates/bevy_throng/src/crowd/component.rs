//! The component that a game spawns, and all that it can ask of that.

use std::fmt;
use std::sync::Arc;

use bevy::prelude::*;
use throng_core::{BoneLengths, BoneRef, ClipOptions, Model, Parameter, RootMotion};
use throng_instanced::crowd::Shape;
use throng_instanced::layout::MEMBER_VARIANT_BITS;

use super::edit::MemberMut;
use super::id::{CrowdError, MemberId, QueryId, VariantId};
use super::member::Member;
use super::members::Members;
use super::state::CrowdState;
use crate::asset::CharacterAsset;
use crate::character::Library;
use crate::mesh::Variant;
use crate::reflected;

/// The last number is kept for a variant that does not exist.
const MAX_VARIANTS: usize = (1 << MEMBER_VARIANT_BITS) - 1;

/// Up to millions of characters of one model, in one entity. Its members live on the GPU, where they
/// play and move on at no cost to the CPU.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>) -> Result {
///     let mut crowd = Crowd::new(assets.load("squire.glb"));
///     let id = crowd.add(Member::at(Vec3::X).playing("Walk").with_velocity(Vec3::Z));
///     crowd.member(id)?.play("Wave").fade_in(0.2);
///     commands.spawn(crowd);
///     Ok(())
/// }
/// ```
///
/// Anything can be asked of it before the model has loaded, and its time starts then. The entity's
/// `Transform`, `Visibility`, `RenderLayers`, `VisibilityRange` and shadow markers apply to all
/// members. It gets [`CharacterReady`](crate::CharacterReady),
/// [`CharacterFailed`](crate::CharacterFailed) and [`RequestRefused`](crate::RequestRefused) as a
/// character does. A clone is a full snapshot, except that it has none of the queries that are under way.
#[derive(Component, Clone, Reflect)]
#[reflect(Component, Clone, Debug)]
#[require(Transform, Visibility, CrowdState)]
#[type_path = "bevy_throng"]
pub struct Crowd {
    // Saved scenes hold these fields by name.
    pub(super) file: Handle<CharacterAsset>,
    pub(super) libraries: Vec<Library>,
    pub(super) variants: Vec<Variant>,
    pub(super) tracked_bone: Option<reflected::BoneRef>,
    pub(super) members: Members,
    /// Whether the variants have changed since their files were last asked for.
    #[reflect(ignore)]
    pub(super) has_new_variants: bool,
}

// Setting it up.
impl Crowd {
    /// A crowd of this model, with no members yet.
    pub fn new(model: Handle<CharacterAsset>) -> Self {
        Self {
            file: model,
            libraries: Vec::new(),
            variants: vec![Variant::default()],
            tracked_bone: None,
            members: Members::default(),
            has_new_variants: false,
        }
    }

    /// Makes the clips of another file playable, as [`Animator::add_clips`](crate::Animator::add_clips) does.
    #[must_use]
    pub fn with_clips(self, file: Handle<CharacterAsset>, lengths: BoneLengths) -> Self {
        self.with_library(file, ClipOptions::by_name(lengths))
    }

    /// The same with any options, as [`Animator::add_library`](crate::Animator::add_library) does.
    #[must_use]
    pub fn with_library(mut self, file: Handle<CharacterAsset>, options: ClipOptions) -> Self {
        Library::add_to(&mut self.libraries, file, options);
        self
    }

    /// Has every member follow the root motion of its clips. That is always applied, even if the
    /// settings hand it over.
    #[must_use]
    pub fn with_root_motion(mut self, settings: RootMotion) -> Self {
        self.members.unbind();
        self.members.root_motion = Some(settings);
        self
    }

    /// Lets a compute shader of your own read and write the members, through
    /// [`CrowdPages`](crate::CrowdPages).
    ///
    /// The CPU's copy of a member is then only what it last wrote or [read back](Self::read_back),
    /// moved on by time. That is what [`Self::get`] gives, what is promoted and saved, and what comes
    /// back after a lost device.
    #[must_use]
    pub fn with_shader_access(mut self) -> Self {
        self.members.unbind();
        self.members.is_shader_driven = true;
        self
    }

    /// The file of its model.
    pub fn file(&self) -> &Handle<CharacterAsset> {
        &self.file
    }

    /// The model with the clips of all its files, once they have loaded. It gives the ids of clips.
    pub fn model(&self) -> Option<&Arc<Model>> {
        self.members.model()
    }

    /// Adds a set of hidden parts, worn parts, materials and props, for members to wear.
    pub fn add_variant(&mut self, variant: Variant) -> Result<VariantId, CrowdError> {
        if self.variants.len() >= MAX_VARIANTS {
            return Err(CrowdError::TooManyVariants {
                limit: MAX_VARIANTS,
            });
        }
        let id = VariantId(self.variants.len() as u16);
        self.variants.push(variant);
        self.has_new_variants = true;
        Ok(id)
    }

    /// Replaces a variant, and so changes every member that wears it.
    pub fn set_variant(&mut self, id: VariantId, variant: Variant) -> Result<(), CrowdError> {
        let old = self.variants.get_mut(usize::from(id.0));
        *old.ok_or(CrowdError::UnknownVariant(id))? = variant;
        self.has_new_variants = true;
        Ok(())
    }

    /// Has the world matrix of one bone of every member written to a GPU buffer on each frame. See
    /// [`CrowdPage::tracked_bones`](crate::CrowdPage::tracked_bones).
    pub fn track_bone(&mut self, bone: impl Into<BoneRef>) {
        self.tracked_bone = Some(reflected::BoneRef(bone.into()));
    }

    /// Undoes [`Self::track_bone`], and frees its buffer.
    pub fn stop_tracking(&mut self) {
        self.tracked_bone = None;
    }
}

// Its members.
impl Crowd {
    /// Adds a member. If its clip or a number of that is wrong, it is added in the rest pose.
    pub fn add(&mut self, member: Member) -> MemberId {
        self.members.add(member)
    }

    /// Adds many members, and returns their ids in order. `extend` does the same without the ids.
    pub fn add_all(&mut self, members: impl IntoIterator<Item = Member>) -> Vec<MemberId> {
        let members = members.into_iter();
        self.members.reserve(members.size_hint().0);
        members.map(|member| self.add(member)).collect()
    }

    /// Removes a member. Its id is stale from then on.
    pub fn remove(&mut self, id: MemberId) -> Result<(), CrowdError> {
        let index = self.members.index_of(id)?;
        self.members.remove(index);
        Ok(())
    }

    /// Removes every member.
    pub fn clear(&mut self) {
        // From the last one down, none of them leaves a gap that the GPU must be told of.
        for index in (0..self.members.end()).rev() {
            if self.members.id_at(index).is_some() {
                self.members.remove(index);
            }
        }
    }

    /// A member, for changing it.
    pub fn member(&mut self, id: MemberId) -> Result<MemberMut<'_>, CrowdError> {
        Ok(MemberMut {
            index: self.members.index_of(id)?,
            members: &mut self.members,
        })
    }

    /// A copy of a member as it is in this frame, with its clock, velocity and root motion taken
    /// into account. It needs nothing from the GPU.
    pub fn get(&self, id: MemberId) -> Result<Member, CrowdError> {
        Ok(self.members.get(self.members.index_of(id)?))
    }

    /// The state that a member was in when it was last [read back](Self::read_back), or else the
    /// first. `None` until the crowd has a state machine.
    pub fn state_of(&self, id: MemberId) -> Result<Option<&str>, CrowdError> {
        Ok(self.members.state_name(self.members.index_of(id)?))
    }

    /// A member's parameter, as it was last set or read back. `None` if there is none with this name.
    pub fn parameter_of(&self, id: MemberId, name: &str) -> Result<Option<Parameter>, CrowdError> {
        Ok(self.members.parameter(self.members.index_of(id)?, name))
    }

    /// Whether the id names a member of this crowd.
    pub fn contains(&self, id: MemberId) -> bool {
        self.members.index_of(id).is_ok()
    }

    /// The id of the member that has this [`MemberId::index`], if any has.
    pub fn id_at(&self, index: u32) -> Option<MemberId> {
        self.members.id_at(index)
    }

    /// The id of every member, in the order of their indices.
    pub fn ids(&self) -> impl Iterator<Item = MemberId> {
        (0..self.members.end()).filter_map(|index| self.id_at(index))
    }

    /// The number of its members.
    pub fn len(&self) -> usize {
        self.members.count()
    }

    /// Whether it has no members.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

// Asking the GPU. None of these waits: each is answered by an event, a few frames later.
impl Crowd {
    /// Asks for the nearest member whose posed body a ray in the world hits, within `max_distance`.
    /// [`RayAnswered`](crate::RayAnswered) brings the answer.
    pub fn cast_ray(&mut self, ray: Ray3d, max_distance: f32) -> QueryId {
        self.ask_for_ray(QueryId::next(), ray, max_distance)
    }

    /// The same for picking, which gets a [`PointerRayAnswered`](super::PointerRayAnswered).
    #[cfg(feature = "picking")]
    pub(crate) fn cast_pointer_ray(&mut self, ray: Ray3d) -> QueryId {
        self.ask_for_ray(QueryId::next_for_pointer(), ray, f32::MAX)
    }

    fn ask_for_ray(&mut self, id: QueryId, ray: Ray3d, max_distance: f32) -> QueryId {
        self.members.requests.ask(
            id,
            Shape::Ray {
                origin: ray.origin,
                direction: *ray.direction,
                length: max_distance,
            },
        )
    }

    /// Asks for the members whose positions are within a sphere in the world.
    /// [`SphereAnswered`](crate::SphereAnswered) brings up to `max_count` of them, and 65,536 at most.
    pub fn find_in_sphere(&mut self, centre: Vec3, radius: f32, max_count: usize) -> QueryId {
        let capacity = max_count.min(Shape::MAX_CAPACITY as usize) as u32;
        self.members.requests.ask(
            QueryId::next(),
            Shape::Sphere {
                centre,
                radius,
                capacity,
            },
        )
    }

    /// Brings the CPU's copy of a member up to date with what a shader or a state machine has made of it.
    /// [`MembersReadBack`](crate::MembersReadBack) says when. What you change in the meantime is kept.
    pub fn read_back(&mut self, id: MemberId) -> Result<QueryId, CrowdError> {
        let index = self.members.index_of(id)?;
        Ok(self.members.requests.read(index..index + 1))
    }

    /// [`Self::read_back`] for every member, at 65,536 of them in each frame. While an earlier call is
    /// under way it only returns that one's id, so it can be called on every frame.
    pub fn read_back_all(&mut self) -> QueryId {
        let end = self.members.end();
        self.members.requests.read_all(end)
    }
}

impl Extend<Member> for Crowd {
    fn extend<I: IntoIterator<Item = Member>>(&mut self, members: I) {
        let members = members.into_iter();
        self.members.reserve(members.size_hint().0);
        for member in members {
            self.add(member);
        }
    }
}

/// It leaves out the members, of which there may be millions.
impl fmt::Debug for Crowd {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Crowd")
            .field("file", &self.file)
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
