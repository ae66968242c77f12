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
//! Its rig and clips stay, as *idle* blocks, for as long as they are loaded, because the next model
//! is often the same rig with other clips. When a limit of the device is reached, all that the
//! frame does not use is evicted.
//!
//! Nothing here uses the caller's encoder, which may never be submitted.

mod arena;
mod key_texture;
mod probe;
mod rig;
mod storage;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use throng_core::backend;
use throng_core::{Clip, Model, Rig};
use throng_shaders::ClipHeader;

use crate::error::GpuError;
use arena::{ArcAddress, Arena, IdleBlocks, Places};
use key_texture::KeyTexture;
use storage::StorageBuffer;

/// An element of the buffers that the shader reads 16 bytes at a time.
type Vec4Words = [u32; 4];

/// The models, rigs and clips that a frame has had, and that have not been dropped since.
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

/// The blocks that one model uses.
struct ResidentModel {
    model: Weak<Model>,
    rig: ArcAddress,
    clips: Vec<ResidentClip>,
    /// The directory as the GPU has it, or `None` before the model's first upload.
    directory: Option<Vec<ClipHeader>>,
    /// `None` before the model's first upload, and after any blocks have moved.
    location: Option<ModelLocation>,
}

impl ResidentModel {
    /// Whether it has never been uploaded.
    fn is_new(&self) -> bool {
        self.directory.is_none()
    }
}

struct ResidentClip {
    track_table: ArcAddress,
    keys: ArcAddress,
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

    /// Makes a frame's `models` resident, frees what has been dropped, and leaves room for
    /// `frame_words` in the tables. Returns the bytes that it has uploaded. It fails only if the
    /// device cannot hold this frame's models and words alone.
    ///
    /// When nothing has come or gone, this takes one step for each model, and none for each clip.
    pub(crate) fn prepare<'a>(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        models: impl Iterator<Item = &'a Arc<Model>> + Clone,
        frame_words: u64,
    ) -> Result<u64, GpuError> {
        // New blocks are placed last, so that they can take the ranges that were freed.
        self.update_models(models.clone());
        if self.check_limits(frame_words).is_err() {
            let in_frame: HashSet<ArcAddress> = models.clone().map(ArcAddress::from).collect();
            self.evict(|address, _| !in_frame.contains(&address));
        }
        self.place_new_blocks();
        if let Err(error) = self.check_limits(frame_words) {
            self.evict(|_, resident| resident.is_new());
            return Err(error);
        }

        self.fit_storage(device, queue, frame_words);
        for model in models {
            self.write_model(model);
        }
        Ok(self.upload(queue))
    }

    /// Adds those of a frame's `models` that are not resident, and frees what has been dropped.
    fn update_models<'a>(&mut self, models: impl Iterator<Item = &'a Arc<Model>>) {
        let count_before = self.models.len();
        for model in models {
            self.add_model(model);
        }
        let count_with_added = self.models.len();
        self.remove_models(|_, resident| resident.model.strong_count() == 0);

        // Looking at every idle block takes a step for each clip, so it waits for a sign of change.
        let has_added = count_with_added > count_before;
        let has_removed = self.models.len() < count_with_added;
        if has_added || has_removed || self.probe_finds_dropped_block() {
            self.free_idle_blocks(IdleBlocks::Dropped);
        }
    }

    /// Counts a model as a user of each of its blocks, unless it is resident already.
    fn add_model(&mut self, model: &Arc<Model>) {
        if self.models.contains_key(&model.into()) {
            return;
        }
        let rig = model.rig();
        self.joints_and_directories
            .acquire(rig, rig::joint_channel_count(rig));
        self.joints_and_directories
            .acquire(model, model.clips().len());
        self.bind_columns.acquire(rig, rig::bind_column_count(rig));
        self.tables.acquire(rig, rig::parent_and_rank_count(rig));

        let mut clips = Vec::with_capacity(model.clips().len());
        for clip in model.clips() {
            let keys = backend::texels(clip);
            self.keys.acquire(keys, keys.len());
            self.tables.acquire(clip, backend::table(clip).len());
            clips.push(ResidentClip {
                track_table: clip.into(),
                keys: keys.into(),
            });
        }
        let resident = ResidentModel {
            model: Arc::downgrade(model),
            rig: rig.into(),
            clips,
            directory: None,
            location: None,
        };
        self.models.insert(model.into(), resident);
    }

    /// Removes some models, which leaves idle the blocks that no other model uses.
    fn remove_models(&mut self, should_remove: impl Fn(ArcAddress, &ResidentModel) -> bool) {
        let removed = self
            .models
            .extract_if(|&address, resident| should_remove(address, resident));
        for (model_address, resident) in removed {
            self.joints_and_directories.release(resident.rig);
            self.joints_and_directories.release(model_address);
            self.bind_columns.release(resident.rig);
            self.tables.release(resident.rig);
            for clip in &resident.clips {
                self.keys.release(clip.keys);
                self.tables.release(clip.track_table);
            }
        }
    }

    /// Removes some models, and frees every block that the others do not use.
    fn evict(&mut self, should_evict: impl Fn(ArcAddress, &ResidentModel) -> bool) {
        self.remove_models(should_evict);
        self.free_idle_blocks(IdleBlocks::All);
    }

    /// Whether a look at a few idle blocks of each arena finds one that has been dropped. The bind
    /// columns have only rigs, so a dropped rig is found at once among any number of clips.
    fn probe_finds_dropped_block(&mut self) -> bool {
        let findings = [
            self.keys.probe_finds_dropped_block(),
            self.joints_and_directories.probe_finds_dropped_block(),
            self.bind_columns.probe_finds_dropped_block(),
            self.tables.probe_finds_dropped_block(),
        ];
        findings.contains(&true)
    }

    fn free_idle_blocks(&mut self, selection: IdleBlocks) {
        self.keys.free_idle_blocks(selection);
        self.joints_and_directories.free_idle_blocks(selection);
        self.bind_columns.free_idle_blocks(selection);
        self.tables.free_idle_blocks(selection);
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
        let places = [
            self.keys.fit_storage(device, queue, 0),
            self.joints_and_directories.fit_storage(device, queue, 0),
            self.bind_columns.fit_storage(device, queue, 0),
            self.tables.fit_storage(device, queue, frame_words),
        ];
        if places.contains(&Places::Moved) {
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
        self.tables
            .write(rig.into(), &rig::encode_parents_and_ranks(rig));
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

    /// Hands each arena's writes to the queue, and returns their size in bytes.
    fn upload(&mut self, queue: &wgpu::Queue) -> u64 {
        let key_bytes = self.keys.upload(queue);
        let joint_bytes = self.joints_and_directories.upload(queue);
        let bind_bytes = self.bind_columns.upload(queue);
        let table_bytes = self.tables.upload(queue);
        key_bytes + joint_bytes + bind_bytes + table_bytes
    }
}
