//! A [`Crowd`]: many characters in one entity, whose members live on the GPU.
//!
//! The component holds the CPU's copy of its `members`. That copy is not updated on each frame. It
//! has each member as it was last changed, and works out the rest from the time when it is asked.
//!
//! `loading` gives a crowd its model, `outfits` plans its variants as `mesh` plans a character, and
//! `directory` puts the clips that it plays on the GPU. On each frame `send` hands over what has
//! changed, and `receive` turns what the GPU reports into events. `promotion` swaps a member for a
//! `Character` and back. The members are drawn by the passes of the `instanced` folder.

mod budget;
mod component;
mod directory;
mod edit;
mod events;
mod id;
mod loading;
mod member;
mod members;
mod outfits;
mod promotion;
mod receive;
mod requests;
mod send;
mod state;

use bevy::prelude::*;

pub use budget::CrowdSettings;
pub(crate) use budget::MemberBudget;
pub use component::Crowd;
pub use edit::{MemberMut, MemberPlay};
#[cfg(feature = "picking")]
pub(crate) use events::PointerRayAnswered;
pub use events::{MemberHit, MembersFinished, MembersReadBack, RayAnswered, SphereAnswered};
pub use id::{CrowdError, MemberId, QueryId, VariantId};
pub use member::Member;
pub use promotion::{Promoted, PutBack};
pub(crate) use receive::{CrowdFeedback, CrowdInbox, Reply};
pub(crate) use requests::Epoch;
pub(crate) use send::{SentCrowd, SentCrowds};

use crate::schedule::{AdvanceSystems, EvaluateSystems, PrepareSystems, has_renderer};

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<(Crowd, CrowdSettings, Promoted, PutBack)>()
        .init_resource::<CrowdSettings>()
        .init_resource::<CrowdInbox>()
        .add_observer(state::remove_with_crowd)
        .add_observer(promotion::remove_member_with_character)
        .add_systems(
            PreUpdate,
            (loading::advance_clocks, receive::receive_feedback)
                .chain()
                .in_set(AdvanceSystems::Clocks),
        )
        .add_systems(
            PostUpdate,
            (
                (promotion::put_back, promotion::promote)
                    .chain()
                    .in_set(PrepareSystems::SwapMembers),
                loading::load_crowds.in_set(PrepareSystems::LoadCrowds),
            ),
        );
    if has_renderer(app) {
        app.init_resource::<MemberBudget>()
            .init_resource::<SentCrowds>()
            .add_systems(
                PostUpdate,
                (
                    outfits::plan_outfits.in_set(PrepareSystems::Variants),
                    send::send_crowds.in_set(EvaluateSystems::Members),
                ),
            );
    } else {
        app.add_systems(
            PostUpdate,
            receive::answer_without_gpu.in_set(EvaluateSystems::Members),
        );
    }
}
