//! The models that are resident on the GPU.
//!
//! A model is appended the first time that a frame uses it. When there is no room, or much of the
//! room belongs to models that were dropped, the living ones are packed afresh.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use bytemuck::cast_slice;
use throng_core::{Model, Rig, backend};
use throng_shaders::{BindColumn, JointPart, NONE, RunRecord, WORKGROUP_SIZE};

use crate::buffer::GrowingBuffer;
use crate::error::GpuError;
use crate::key_texture::{KeyTexture, SIDE};

/// Before each clip's table: its first texel, and the stride of its rows.
const CLIP_HEADER_WORDS: u32 = 2;

/// The word of a clip's header, among its model's tables.
#[inline]
pub(crate) fn clip_header(model: &Model, clip: u32) -> u32 {
    model.rig().joints().len() as u32 + clip * CLIP_HEADER_WORDS + backend::table_start(model, clip)
}

pub(crate) struct Library {
    /// By the model's address, which the `Weak` keeps from being reused.
    residents: HashMap<usize, (Weak<Model>, RunRecord)>,
    used: Extent,
    pub(crate) keys: KeyTexture,
    pub(crate) joints: GrowingBuffer,
    pub(crate) bind_columns: GrowingBuffer,
    /// The models' tables, then each frame's words.
    pub(crate) tables: GrowingBuffer,
}

/// An amount of each kind of memory, in its own units.
#[derive(Clone, Copy, Default)]
struct Extent {
    key_rows: u64,
    joints: u64,
    bind_columns: u64,
    words: u64,
}

impl Extent {
    fn with(self, model: &Model) -> Self {
        let (rig, clips) = (model.rig(), model.clips().iter());
        let texels: usize = clips.clone().map(|clip| backend::texels(clip).len()).sum();
        let clip_words: usize = clips
            .map(|clip| CLIP_HEADER_WORDS as usize + backend::table(clip).len())
            .sum();
        Self {
            key_rows: self.key_rows + texels.div_ceil(SIDE as usize) as u64,
            joints: self.joints + rig.joints().len() as u64,
            bind_columns: self.bind_columns + 4 * rig.binds().len() as u64,
            words: self.words + (rig.joints().len() + clip_words) as u64,
        }
    }

    fn bytes(self) -> u64 {
        self.key_rows * u64::from(SIDE) * 8
            + self.joints * JOINT_BYTES
            + self.bind_columns * COLUMN_BYTES
            + self.words * 4
    }
}

const JOINT_BYTES: u64 = 3 * size_of::<JointPart>() as u64;
const COLUMN_BYTES: u64 = size_of::<BindColumn>() as u64;

impl Library {
    pub(crate) fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let storage = |label| GrowingBuffer::new(device, label, wgpu::BufferUsages::STORAGE);
        Ok(Self {
            residents: HashMap::new(),
            used: Extent::default(),
            keys: KeyTexture::new(device, 0)?,
            joints: storage("throng/joints"),
            bind_columns: storage("throng/inverse_binds"),
            tables: storage("throng/tables"),
        })
    }

    /// Where a resident model is.
    pub(crate) fn record(&self, model: &Arc<Model>) -> RunRecord {
        self.residents[&Arc::as_ptr(model).addr()].1
    }

    /// The first word of the raw buffer after the models' tables.
    pub(crate) fn frame_start(&self) -> u32 {
        self.used.words as u32
    }

    /// Makes `models` resident, with room for `frame_words` after them. Returns the bytes uploaded.
    pub(crate) fn prepare<'a>(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        models: impl Iterator<Item = &'a Arc<Model>>,
        frame_words: u64,
    ) -> Result<u64, GpuError> {
        let mut new: Vec<_> = models
            .filter(|model| !self.residents.contains_key(&Arc::as_ptr(model).addr()))
            .cloned()
            .collect();
        new.sort_by_key(Arc::as_ptr);
        new.dedup_by_key(|model| Arc::as_ptr(model));
        let total = |start: Extent, models: &[Arc<Model>]| {
            models.iter().fold(start, |sum, model| sum.with(model))
        };

        let resident_count = self.residents.len();
        self.residents
            .retain(|_, (model, _)| model.strong_count() > 0);
        let living = || {
            self.residents
                .values()
                .filter_map(|(model, _)| model.upgrade())
                .collect::<Vec<_>>()
        };
        let is_wasteful = self.residents.len() < resident_count
            && total(Extent::default(), &living()).bytes() < self.used.bytes() / 4 * 3;
        if is_wasteful || !self.has_room(total(self.used, &new), frame_words) {
            new.extend(living());
            self.start_again(device, total(Extent::default(), &new), frame_words)?;
        }
        let before = self.used.bytes();
        new.iter().for_each(|model| self.append(queue, model));
        Ok(self.used.bytes() - before)
    }

    fn has_room(&self, extent: Extent, frame_words: u64) -> bool {
        extent.key_rows <= self.keys.rows().into()
            && extent.joints * JOINT_BYTES <= self.joints.buffer.size()
            && extent.bind_columns * COLUMN_BYTES <= self.bind_columns.buffer.size()
            && (extent.words + frame_words) * 4 <= self.tables.buffer.size()
    }

    fn start_again(
        &mut self,
        device: &wgpu::Device,
        extent: Extent,
        frame_words: u64,
    ) -> Result<(), GpuError> {
        self.residents.clear();
        self.used = Extent::default();
        let rows = u32::try_from(extent.key_rows).unwrap_or(u32::MAX);
        self.keys = KeyTexture::new(device, rows.saturating_add(rows / 4))
            .or_else(|_| KeyTexture::new(device, rows))?;
        self.joints.fit(device, extent.joints * JOINT_BYTES)?;
        self.bind_columns
            .fit(device, extent.bind_columns * COLUMN_BYTES)?;
        self.tables
            .fit(device, (extent.words + frame_words) * 4)
            .map(drop)
    }

    fn append(&mut self, queue: &wgpu::Queue, model: &Arc<Model>) {
        let (rig, at) = (model.rig(), self.used);
        let mut words: Vec<u32> = rig
            .joints()
            .iter()
            .map(|joint| joint.parent.map_or(NONE, |parent| parent as u32))
            .collect();
        let mut texels = Vec::new();
        for clip in model.clips() {
            words.extend([
                at.key_rows as u32 * SIDE + texels.len() as u32,
                backend::row_stride(clip) as u32,
            ]);
            words.extend(backend::table(clip));
            texels.extend(backend::texels(clip).iter());
        }
        texels.resize(texels.len().next_multiple_of(SIDE as usize), [0; 2]);
        let columns = rig.binds().iter().flat_map(|bind| {
            let columns = bind
                .joint_from_bind
                .to_cols_array_2d()
                .into_iter()
                .zip([0.0, 0.0, 0.0, 1.0].map(f32::to_bits));
            columns.map(|(column, last_row)| BindColumn {
                column,
                joint_and_last_row: bind.joint as u32 | last_row,
            })
        });
        let (columns, (joints, rounds)) = (columns.collect::<Vec<_>>(), encode_joints(rig));

        self.keys.write(queue, at.key_rows as u32, &texels);
        queue.write_buffer(
            &self.joints.buffer,
            at.joints * JOINT_BYTES,
            cast_slice(&joints),
        );
        queue.write_buffer(
            &self.bind_columns.buffer,
            at.bind_columns * COLUMN_BYTES,
            cast_slice(&columns),
        );
        queue.write_buffer(&self.tables.buffer, at.words * 4, cast_slice(&words));
        let record = RunRecord {
            first_joint: 3 * at.joints as u32,
            first_column: at.bind_columns as u32,
            column_count: columns.len() as u32,
            model_tables: at.words as u32,
            rounds,
            ..RunRecord::default()
        };
        self.residents
            .insert(Arc::as_ptr(model).addr(), (Arc::downgrade(model), record));
        self.used = at.with(model);
    }
}

/// The joints, and the rounds of the hierarchy that they need.
fn encode_joints(rig: &Rig) -> (Vec<JointPart>, u32) {
    let (count, mut rounds) = (rig.joints().len(), 0);
    let mut parts = vec![
        JointPart {
            value: [0.0; 3],
            extra: 0
        };
        3 * count
    ];
    for (index, joint) in rig.joints().iter().enumerate() {
        // A larger rig takes the staged path, which follows parents instead.
        let chain: Vec<_> = rig
            .chain(index)
            .take(if count <= WORKGROUP_SIZE as usize {
                count
            } else {
                1
            })
            .collect();
        let depth = chain.len() - 1;
        rounds = rounds.max(usize::BITS - depth.leading_zeros());
        let back = |round: usize| {
            if depth >> round & 1 == 1 {
                (index - chain[depth % (1 << round) + 1]) as u8
            } else {
                0
            }
        };
        let (ancestors, rest) = (u64::from_le_bytes(std::array::from_fn(back)), joint.rest);
        parts[index] = JointPart {
            value: rest.translation.into(),
            extra: ancestors as u32,
        };
        parts[count + index] = JointPart {
            value: rest.rotation.xyz().into(),
            extra: rest.rotation.w.to_bits(),
        };
        parts[2 * count + index] = JointPart {
            value: rest.scale.into(),
            extra: (ancestors >> 32) as u32,
        };
    }
    (parts, rounds)
}
