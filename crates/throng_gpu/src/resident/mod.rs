//! The data that stays on the GPU from frame to frame: rigs and clips.
//!
//! Models share rigs and clips, and clips share keys, so each of those is kept once, under the
//! address of its `Arc`. All that a model has to itself is a *directory*, which says where each of
//! its clips is. The data is spread over four [`Arena`]s, as *blocks* that count their users:
//!
//! | Arena | Has a block for each |
//! | --- | --- |
//! | `keys` | set of keys |
//! | `joints_and_directories` | rig's rest pose, and model's directory |
//! | `bind_columns` | rig's inverse bind matrices |
//! | `tables` | rig's parents, and clip's track table |
//!
//! A model is added by the first frame that has it, and removed by the first after it is dropped.
//! Nothing here uses the caller's encoder, which may never be submitted.

mod arena;
mod key_texture;
mod rig;
mod storage;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use throng_core::backend::{self, Texel};
use throng_core::{Clip, Model, Rig};
use throng_shaders::ClipHeader;

use crate::error::GpuError;
use arena::{ArcAddress, Arena};
use key_texture::KeyTexture;
use storage::StorageBuffer;

/// An element of the buffers that the shader reads 16 bytes at a time.
type Vec4Words = [u32; 4];

/// The rigs and clips of every model that a frame has had, and that has not been dropped since.
pub(crate) struct ResidentData {
    models: HashMap<ArcAddress, ResidentModel>,
    keys: Arena<KeyTexture>,
    joints_and_directories: Arena<StorageBuffer<Vec4Words>>,
    bind_columns: Arena<StorageBuffer<Vec4Words>>,
    /// Each frame's own words go after its last block.
    tables: Arena<StorageBuffer<u32>>,
}

/// What the shader needs to find a model's data. The fields are those of a
/// [`RunRecord`](throng_shaders::RunRecord).
#[derive(Clone, Copy)]
pub(crate) struct ModelLocation {
    pub(crate) first_joint: u32,
    pub(crate) first_column: u32,
    pub(crate) column_count: u32,
    pub(crate) directory: u32,
    pub(crate) first_parent_word: u32,
    pub(crate) rounds: u32,
}

/// The blocks that one model uses. The `Weak`s keep their addresses from being given to anything
/// else, and do not keep the data alive.
struct ResidentModel {
    model: Weak<Model>,
    rig: Weak<Rig>,
    clips: Vec<ResidentClip>,
    /// The directory as the GPU has it, or `None` before the model's first upload.
    directory: Option<Vec<ClipHeader>>,
    /// `None` before the model's first upload, and after any blocks have moved.
    location: Option<ModelLocation>,
}

struct ResidentClip {
    clip: Weak<Clip>,
    keys: Weak<Vec<Texel>>,
}

impl ResidentData {
    pub(crate) fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        Ok(Self {
            models: HashMap::new(),
            keys: Arena::new(KeyTexture::new(device)?),
            joints_and_directories: Arena::new(StorageBuffer::new(device, "throng/joints")),
            bind_columns: Arena::new(StorageBuffer::new(device, "throng/inverse_binds")),
            tables: Arena::new(StorageBuffer::new(device, "throng/tables")),
        })
    }

    pub(crate) fn keys(&self) -> &wgpu::TextureView {
        self.keys.storage().view()
    }

    pub(crate) fn joints_and_directories(&self) -> &wgpu::Buffer {
        self.joints_and_directories.storage().buffer()
    }

    pub(crate) fn bind_columns(&self) -> &wgpu::Buffer {
        self.bind_columns.storage().buffer()
    }

    pub(crate) fn tables(&self) -> &wgpu::Buffer {
        self.tables.storage().buffer()
    }

    /// The label and size in bytes of the keys, joints, inverse binds and tables.
    pub(crate) fn memory(&self) -> [(&'static str, u64); 4] {
        [
            self.keys.memory(),
            self.joints_and_directories.memory(),
            self.bind_columns.memory(),
            self.tables.memory(),
        ]
    }

    /// Where the room for the frame starts in the tables.
    pub(crate) fn first_frame_word(&self) -> usize {
        self.tables.end() as usize
    }

    /// Where a model is. It must be one that the last [`Self::prepare`] was given.
    pub(crate) fn location(&self, model: &Arc<Model>) -> ModelLocation {
        let resident = &self.models[&model.into()];
        resident.location.expect("the model has been prepared")
    }

    /// Makes a frame's `models` resident, frees those that have been dropped, and leaves room for
    /// `frame_words` in the tables. Returns the bytes that it has uploaded.
    ///
    /// When no model has come or gone, this takes one step for each model, and none for each clip.
    pub(crate) fn prepare<'a>(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        models: impl Iterator<Item = &'a Arc<Model>> + Clone,
        frame_words: u64,
    ) -> Result<u64, GpuError> {
        // In this order, a model that replaces another keeps the blocks that the two share, and
        // its other blocks can take the ranges that were freed.
        for model in models.clone() {
            self.add_model(model);
        }
        self.remove_models(|_, resident| resident.model.strong_count() == 0);
        self.place_new_blocks();

        if let Err(error) = self.check_limits(frame_words) {
            // Take back the new models. The idle ones go too, in case the next frame fits without.
            let in_frame: HashSet<ArcAddress> = models.map(ArcAddress::from).collect();
            self.remove_models(|address, resident| {
                resident.directory.is_none() || !in_frame.contains(&address)
            });
            return Err(error);
        }

        self.fit_storage(device, queue, frame_words);
        for model in models {
            self.write_model(model);
        }
        Ok(self.keys.upload(queue)
            + self.joints_and_directories.upload(queue)
            + self.bind_columns.upload(queue)
            + self.tables.upload(queue))
    }

    /// Counts a model as a user of each of its blocks, unless it is resident already.
    fn add_model(&mut self, model: &Arc<Model>) {
        if self.models.contains_key(&model.into()) {
            return;
        }
        let rig = model.rig();
        self.joints_and_directories
            .acquire(rig.into(), rig::joint_channel_count(rig));
        self.joints_and_directories
            .acquire(model.into(), model.clips().len());
        self.bind_columns
            .acquire(rig.into(), rig::bind_column_count(rig));
        self.tables.acquire(rig.into(), rig.joints().len());

        let mut clips = Vec::with_capacity(model.clips().len());
        for clip in model.clips() {
            let keys = backend::texels(clip);
            self.keys.acquire(keys.into(), keys.len());
            self.tables.acquire(clip.into(), backend::table(clip).len());
            clips.push(ResidentClip {
                clip: Arc::downgrade(clip),
                keys: Arc::downgrade(keys),
            });
        }
        let resident = ResidentModel {
            model: Arc::downgrade(model),
            rig: Arc::downgrade(rig),
            clips,
            directory: None,
            location: None,
        };
        self.models.insert(model.into(), resident);
    }

    /// Removes some models, and frees the blocks that no other model uses.
    fn remove_models(&mut self, should_remove: impl Fn(ArcAddress, &ResidentModel) -> bool) {
        let removed = self
            .models
            .extract_if(|&address, resident| should_remove(address, resident));
        for (model_address, resident) in removed {
            let rig_address = ArcAddress::from(&resident.rig);
            self.joints_and_directories.release(rig_address);
            self.joints_and_directories.release(model_address);
            self.bind_columns.release(rig_address);
            self.tables.release(rig_address);
            for ResidentClip { clip, keys } in &resident.clips {
                self.keys.release(keys.into());
                self.tables.release(clip.into());
            }
        }
    }

    fn place_new_blocks(&mut self) {
        self.keys.place_new_blocks();
        self.joints_and_directories.place_new_blocks();
        self.bind_columns.place_new_blocks();
        self.tables.place_new_blocks();
    }

    fn check_limits(&self, frame_words: u64) -> Result<(), GpuError> {
        self.keys.check_limit(0)?;
        self.joints_and_directories.check_limit(0)?;
        self.bind_columns.check_limit(0)?;
        self.tables.check_limit(frame_words)
    }

    /// Grows, shrinks or compacts each arena's storage as it needs.
    fn fit_storage(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, frame_words: u64) {
        let have_moved = [
            self.keys.fit_storage(device, queue, 0),
            self.joints_and_directories.fit_storage(device, queue, 0),
            self.bind_columns.fit_storage(device, queue, 0),
            self.tables.fit_storage(device, queue, frame_words),
        ];
        if have_moved.contains(&true) {
            for resident in self.models.values_mut() {
                resident.location = None;
            }
        }
    }

    /// Writes whatever the GPU lacks of a model, and notes where the model is.
    fn write_model(&mut self, model: &Arc<Model>) {
        if self.models[&model.into()].location.is_some() {
            return;
        }
        let rig = model.rig();
        self.write_rig(rig);
        let mut directory = Vec::with_capacity(model.clips().len());
        for clip in model.clips() {
            directory.push(self.write_clip(clip));
        }
        let location = ModelLocation {
            first_joint: self.joints_and_directories.start_of(rig.into()),
            first_column: self.bind_columns.start_of(rig.into()),
            column_count: rig::bind_column_count(rig) as u32,
            directory: self.joints_and_directories.start_of(model.into()),
            first_parent_word: self.tables.start_of(rig.into()),
            rounds: rig::hierarchy_rounds(rig),
        };

        // A directory is the one thing that can be written twice: when its clips have moved.
        let resident = self.models.get_mut(&model.into()).expect("it was added");
        if resident.directory.as_ref() != Some(&directory) {
            self.joints_and_directories.write(model.into(), &directory);
            resident.directory = Some(directory);
        }
        resident.location = Some(location);
    }

    /// Writes a rig, unless another model has done so.
    fn write_rig(&mut self, rig: &Arc<Rig>) {
        if self.tables.is_written(rig.into()) {
            return;
        }
        self.joints_and_directories
            .write(rig.into(), &rig::encode_joint_channels(rig));
        self.bind_columns
            .write(rig.into(), &rig::encode_bind_columns(rig));
        self.tables.write(rig.into(), &rig::encode_parents(rig));
    }

    /// Writes whichever of a clip's track table and keys the GPU lacks, and says where both are.
    fn write_clip(&mut self, clip: &Arc<Clip>) -> ClipHeader {
        let keys = backend::texels(clip);
        if !self.keys.is_written(keys.into()) {
            self.keys.write(keys.into(), keys);
        }
        if !self.tables.is_written(clip.into()) {
            self.tables.write(clip.into(), backend::table(clip));
        }
        ClipHeader {
            track_table: self.tables.start_of(clip.into()),
            first_texel: self.keys.start_of(keys.into()),
            row_stride: backend::row_stride(clip) as u32,
            padding: 0,
        }
    }
}
