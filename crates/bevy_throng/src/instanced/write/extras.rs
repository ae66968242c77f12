//! Writes a character's tints and morph weights. Those that do not fit in its row go to its
//! *extras*, which are its own range of the catalog.

use bevy::prelude::*;
use throng_instanced::Patches;
use throng_instanced::catalog::unit_of_floats;

use crate::character::{Animator, LoadedModel};
use crate::instanced::row::InstancedRow;
use crate::mesh::{PackedTint, Tint};

/// `is_new` says that the extras hold nothing of this character's yet.
#[inline]
pub(super) fn write_tints(
    state: &mut InstancedRow,
    tint: Option<&Ref<Tint>>,
    is_new: bool,
    patches: &mut Patches,
) {
    let Some(tint) = tint else {
        state.row.tint = PackedTint::NONE.0;
        return;
    };
    if !is_new && !tint.is_changed() {
        return;
    }
    state.row.tint = tint.packed(None).0;
    for position in 0..state.outfit.tint_count {
        let PackedTint([color, flash]) = tint.packed(Some(position));
        patches.set_catalog_unit(state.extras.start + position as u32, [color, flash, 0, 0]);
    }
}

/// Returns the largest magnitude among the weights.
#[inline]
pub(super) fn write_morphs(
    state: &mut InstancedRow,
    loaded: &LoadedModel,
    animator: &Animator,
    is_new: bool,
    patches: &mut Patches,
) -> f32 {
    let count = state.outfit.morph_reaches.len();
    state.row.morph_count = count as u32;
    state.row.morph_error = 0.0;
    if count == 0 {
        return 0.0;
    }
    let Some(model) = &loaded.model else {
        return 0.0;
    };
    let has_history = state.morph_weights.len() == 2 * count;
    state.morph_weights.resize(2 * count, 0.0);

    // The weights of the last frame become the previous ones, for motion vectors.
    let (weights, previous_weights) = state.morph_weights.split_at_mut(count);
    let mut is_changed = is_new || weights != previous_weights;
    previous_weights.copy_from_slice(weights);
    let mut played_weights = animator.morph_weights();
    let mut peak = 0.0f32;
    for ((weight, morph), reach) in weights
        .iter_mut()
        .zip(model.rig().morphs())
        .zip(&state.outfit.morph_reaches)
    {
        // An animator that is not bound to a model yet gives no weights.
        *weight = played_weights.next().unwrap_or(morph.rest);
        peak = peak.max(weight.abs());
        state.row.morph_error += (*weight - morph.rest).abs() * reach;
    }
    if !has_history {
        previous_weights.copy_from_slice(weights);
    }
    is_changed |= weights != previous_weights;

    if is_changed {
        let first_address = state.row.morph_weights;
        for (address, four_weights) in (first_address..).zip(state.morph_weights.chunks(4)) {
            patches.set_catalog_unit(address, unit_of_floats(four_weights));
        }
    }
    peak
}
