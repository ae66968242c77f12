//! Keeps a crowd's directory up to date, which tells the GPU where its clips and outfits are.
//!
//! A clip is put on the GPU when a member first plays it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use throng_core::{Model, RootMotion, StateMachine};
use throng_instanced::crowd::{BoundsInputs, ClipSamples, Directory, DirectoryClip, Mover};
use throng_instanced::layout::VariantEntry;

use super::outfits::CrowdOutfits;
use crate::instanced::{Block, CatalogFull, ClipTable, CrowdResources, MemberSizes};
use crate::weak_key::WeakKey;

#[derive(Default)]
pub(super) struct CrowdDirectory {
    /// What `clips` were made for.
    source: Option<(WeakKey<Model>, Option<RootMotion>)>,
    /// By their indices, with `None` for the rest pose.
    clips: BTreeMap<Option<usize>, ResidentClip>,
    /// `None` while it is out of date.
    built: Option<BuiltDirectory>,
}

/// A clip that is in the catalog.
struct ResidentClip {
    table: ClipTable,
    samples: ClipSamples,
    /// `None` for a rig with no morph targets.
    morph_weights: Option<Arc<Block>>,
}

/// A directory, and what else follows from the same clips and outfits.
pub(super) struct BuiltDirectory {
    pub(super) directory: Arc<Directory>,
    pub(super) sizes: MemberSizes,
}

/// What a directory is made from.
pub(super) struct DirectoryRequest<'a> {
    pub(super) mover: Mover<'a>,
    pub(super) machine: Option<&'a StateMachine>,
    pub(super) outfits: &'a CrowdOutfits,
    /// See [`BoundsInputs::own_clip_count`].
    pub(super) own_clip_count: usize,
}

impl CrowdDirectory {
    pub(super) fn mark_outdated(&mut self) {
        self.built = None;
    }

    /// `played` has the indices of the clips that members may be playing.
    pub(super) fn update(
        &mut self,
        request: &DirectoryRequest,
        played: impl Iterator<Item = usize>,
        resources: &mut CrowdResources,
    ) -> Result<&BuiltDirectory, CatalogFull> {
        let mover = request.mover;
        let source = Some((WeakKey::new(mover.model), mover.root_motion.cloned()));
        if self.source != source {
            *self = Self {
                source,
                ..Self::default()
            };
        }

        for clip in played.map(Some).chain([None]) {
            if let Entry::Vacant(entry) = self.clips.entry(clip) {
                entry.insert(ResidentClip::new(mover, clip, resources)?);
                self.built = None;
            }
        }
        Ok(self
            .built
            .get_or_insert_with(|| build(&self.clips, request)))
    }
}

impl ResidentClip {
    fn new(
        mover: Mover,
        clip: Option<usize>,
        resources: &mut CrowdResources,
    ) -> Result<Self, CatalogFull> {
        let samples = ClipSamples::measure(mover, clip);
        let weights = Some(samples.morph_block()).filter(|units| !units.is_empty());
        Ok(Self {
            table: resources.clip_table(mover.model, clip)?,
            morph_weights: weights
                .map(|units| resources.add_block(units))
                .transpose()?,
            samples,
        })
    }
}

fn build(
    clips: &BTreeMap<Option<usize>, ResidentClip>,
    request: &DirectoryRequest,
) -> BuiltDirectory {
    let mut sizes = MemberSizes::new(&clips[&None].table);
    let mut socket_radius = 0.0f32;
    let mut morph_reaches = vec![0.0f32; request.mover.model.rig().morphs().len()];
    for outfit in request.outfits.iter() {
        sizes.add(outfit);
        socket_radius = socket_radius.max(outfit.socket_radius);
        for (reach, own_reach) in morph_reaches.iter_mut().zip(&outfit.morph_reaches) {
            *reach = reach.max(*own_reach);
        }
    }
    let inputs = BoundsInputs {
        socket_radius,
        morph_reaches: &morph_reaches,
        own_clip_count: request.own_clip_count,
    };

    let clips: Vec<DirectoryClip> = clips
        .values()
        .map(|clip| DirectoryClip {
            samples: &clip.samples,
            table: clip.table.address,
            morph_weights: clip
                .morph_weights
                .as_ref()
                .map_or(0, |block| block.address()),
        })
        .collect();
    let variants = request.outfits.variants.iter();
    let variants: Vec<VariantEntry> = variants
        .map(|variant| VariantEntry {
            outfit: variant.plain.address,
            mirrored_outfit: variant.mirrored.address,
            padding: [0; 2],
        })
        .collect();
    let mut directory = Directory::new(request.mover, &clips, &variants, inputs);
    if let Some(machine) = request.machine {
        directory.add_machine(machine, request.mover.model);
    }
    BuiltDirectory {
        directory: Arc::new(directory),
        sizes,
    }
}
