//! The characters of one frame, encoded for the kernel. This needs no device.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Zeroable, cast};
use glam::{Affine3A, Mat4, Vec3A};
use throng_core::backend::{self, Action, Op, Operand, Steering, SteeringKind};
use throng_core::{Model, Program, Trs};
use throng_shaders::{FRESH, HAS_EXTRAS, Instance, NONE, STEER_WORDS, Sample, State};

use crate::plan::Path;

/// The index of a matrix in the palette buffer, counted from [`Targets::palette_base`](crate::Targets::palette_base).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PaletteSlot(pub u32);

/// The index of a matrix in the buffer of tracked bones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BoneSlot(pub u32);

/// A tracked bone as its buffer holds it: the three rows of its world matrix, a `mat3x4<f32>` in WGSL.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct BoneRows([[f32; 4]; 3]);

impl BoneRows {
    /// Its size in bytes.
    pub const BYTES: u64 = size_of::<Self>() as u64;
}

impl From<Affine3A> for BoneRows {
    #[inline]
    fn from(matrix: Affine3A) -> Self {
        Self(rows(matrix))
    }
}

impl From<BoneRows> for Mat4 {
    #[inline]
    fn from(BoneRows([x, y, z]): BoneRows) -> Self {
        Self::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose()
    }
}

/// One more palette matrix, for something that is fixed to a joint.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Socket {
    /// The joint's index in the rig.
    pub joint: usize,
    /// Where the thing sits on the joint.
    pub joint_from_socket: Affine3A,
    /// Where its matrix goes.
    pub slot: PaletteSlot,
    /// As [`Outputs::fresh`], for this matrix alone.
    pub fresh: bool,
}

impl Socket {
    /// A socket that is not fresh.
    pub fn new(joint: usize, joint_from_socket: Affine3A, slot: PaletteSlot) -> Self {
        Self {
            joint,
            joint_from_socket,
            slot,
            fresh: false,
        }
    }
}

/// What is written for one character.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Outputs<'a> {
    /// Where its palette starts, if it is drawn.
    pub palette: Option<PaletteSlot>,
    /// Writes the previous frame's palette too, for a character that has none there.
    pub fresh: bool,
    /// Further palette matrices.
    pub sockets: &'a [Socket],
    /// Joints, by their index in the rig, whose world matrices go to the buffer of tracked bones.
    pub tracked: &'a [(usize, BoneSlot)],
}

/// Characters to evaluate. Threads can each fill a list, and one dispatch takes them all.
#[derive(Debug, Default)]
pub struct PoseList {
    pub(crate) runs: Vec<Run>,
    /// Ops, masks and everything else of varying length, addressed from the list's start.
    pub(crate) words: Vec<u32>,
    run_by_model: HashMap<(usize, Path), usize>,
    last_run: usize,
    /// The address and offset of recent masks. Each is checked by value before it is reused.
    masks: Vec<(usize, u32)>,
}

/// Characters that share a model and a variant of the kernel.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) model: Arc<Model>,
    pub(crate) path: Path,
    pub(crate) instances: Vec<Instance>,
    pub(crate) most_ops: u32,
}

impl Run {
    fn key(&self) -> (usize, Path) {
        (Arc::as_ptr(&self.model).addr(), self.path)
    }
}

impl PoseList {
    /// Empties the list, and keeps its memory.
    pub fn clear(&mut self) {
        if self.runs.iter().any(|run| run.instances.is_empty()) {
            self.runs.retain(|run| !run.instances.is_empty());
            self.run_by_model.clear();
            self.run_by_model.extend(
                self.runs
                    .iter()
                    .enumerate()
                    .map(|(index, run)| (run.key(), index)),
            );
        }
        for run in &mut self.runs {
            run.instances.clear();
            run.most_ops = 0;
        }
        self.words.clear();
        self.masks.clear();
    }

    /// The number of characters.
    pub fn len(&self) -> usize {
        self.runs.iter().map(|run| run.instances.len()).sum()
    }

    /// Whether it has no characters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a character.
    ///
    /// # Panics
    ///
    /// If `program` is not for `model`.
    #[inline]
    pub fn push(&mut self, model: &Arc<Model>, program: &Program, outputs: &Outputs) {
        assert!(
            std::ptr::eq(&**model, program.model()),
            "the program is for another model"
        );
        let (ops, steering) = (backend::ops(program), backend::steering(program));
        let (first, ops) = match ops.split_first() {
            Some((first, others)) if is_sampled(first) && first.action == Action::Push => {
                (encode_sample(model, &first.operand), others)
            }
            _ => (encode_sample(model, &Operand::Rest), ops),
        };
        let has_extras =
            !(steering.is_empty() && outputs.sockets.is_empty() && outputs.tracked.is_empty());
        let words = self.words.len();
        if !ops.is_empty() || has_extras {
            self.push_words(model, ops, has_extras.then_some((steering, outputs)));
        }
        let state = State {
            palette: outputs.palette.map_or(NONE, |slot| slot.0),
            flags: (u32::from(outputs.fresh) * FRESH) | (u32::from(has_extras) * HAS_EXTRAS),
            op_count: ops.len() as u32,
            words: words as u32,
        };
        let general = !steering.is_empty()
            || ops
                .iter()
                .any(|op| op.action != Action::Blend || !is_sampled(op));
        let path = if general { Path::General } else { Path::Flat };
        let run = self.run(
            model,
            if backend::is_graph(program) {
                Path::Graph
            } else {
                path
            },
        );
        run.most_ops = run.most_ops.max(state.op_count);
        run.instances.push(Instance {
            world_from_model: rows(program.world_from_model()),
            first,
            state,
        });
    }

    /// Adds a character that keeps the last frame's pose, moved by `now_from_before`. This reads
    /// [`Targets::previous_palettes`](crate::Targets::previous_palettes) in place of any clip.
    pub fn push_carried(
        &mut self,
        model: &Arc<Model>,
        palette: PaletteSlot,
        now_from_before: Affine3A,
    ) {
        let state = State {
            palette: palette.0,
            ..Zeroable::zeroed()
        };
        let instance = Instance {
            world_from_model: rows(now_from_before),
            state,
            ..Zeroable::zeroed()
        };
        self.run(model, Path::Carry).instances.push(instance);
    }

    #[inline]
    fn run(&mut self, model: &Arc<Model>, path: Path) -> &mut Run {
        let key = (Arc::as_ptr(model).addr(), path);
        if self
            .runs
            .get(self.last_run)
            .is_none_or(|run| run.key() != key)
        {
            self.last_run = *self.run_by_model.entry(key).or_insert_with(|| {
                self.runs.push(Run {
                    model: model.clone(),
                    path,
                    instances: Vec::new(),
                    most_ops: 0,
                });
                self.runs.len() - 1
            });
        }
        &mut self.runs[self.last_run]
    }

    /// Writes the ops, then the extras, then the masks and frozen poses that the ops point to.
    fn push_words(&mut self, model: &Model, ops: &[Op], extras: Option<(&[Steering], &Outputs)>) {
        const MASK_WORD: usize = 2;
        const POSE_WORD: usize = 3;
        let first_op = self.words.len();
        for op in ops {
            let operand = match op.operand {
                Operand::Clip(_) | Operand::Rest => 0,
                Operand::Frozen(_) => 1,
                Operand::Top => 2,
                Operand::Under => 3,
            };
            self.words
                .extend([op.action as u32 | operand << 8, op.weight.to_bits(), NONE]);
            self.words
                .extend(cast::<_, [u32; 4]>(encode_sample(model, &op.operand)));
        }
        if let Some((steering, outputs)) = extras {
            self.push_extras(steering, outputs);
        }
        for (index, op) in ops.iter().enumerate() {
            let record = first_op + index * throng_shaders::OP_WORDS as usize;
            if let Some(mask) = op.mask {
                self.words[record + MASK_WORD] = self.push_mask(mask);
            }
            if let Operand::Frozen(pose) = op.operand {
                self.words[record + POSE_WORD] = self.words.len() as u32;
                self.words.extend(pose.locals.iter().flat_map(trs_words));
            }
        }
    }

    fn push_extras(&mut self, steering: &[Steering], outputs: &Outputs) {
        self.words.extend(
            [steering.len(), outputs.sockets.len(), outputs.tracked.len()]
                .map(|count| count as u32),
        );
        for &Steering {
            joint,
            weight,
            kind,
        } in steering
        {
            let record = self.words.len();
            self.words.extend([0, joint as u32, weight.to_bits()]);
            self.words[record] = match kind {
                SteeringKind::Replace { to, channels } => {
                    self.words.extend(
                        trs_words(&to)
                            .into_iter()
                            .chain(vector_words(channels.into())),
                    );
                    0
                }
                SteeringKind::Offset(by) => {
                    self.words.extend(trs_words(&by));
                    1
                }
                SteeringKind::LookAt {
                    target,
                    forward,
                    half_limit,
                } => {
                    self.words.extend(
                        [target, forward, half_limit.extend(0.0).into()]
                            .map(vector_words)
                            .as_flattened(),
                    );
                    2
                }
                SteeringKind::Reach { target, pole } => {
                    let has_pole = Vec3A::splat(pole.is_some().into());
                    self.words.extend(
                        [target, pole.unwrap_or(Vec3A::ZERO), has_pole]
                            .map(vector_words)
                            .as_flattened(),
                    );
                    3
                }
            };
            self.words.resize(record + STEER_WORDS as usize, 0);
        }
        for socket in outputs.sockets {
            self.words
                .extend([socket.joint as u32, socket.slot.0, socket.fresh.into()]);
            self.words
                .extend(socket.joint_from_socket.to_cols_array().map(f32::to_bits));
        }
        self.words.extend(
            outputs
                .tracked
                .iter()
                .flat_map(|&(joint, slot)| [joint as u32, slot.0]),
        );
    }

    fn push_mask(&mut self, mask: &[f32]) -> u32 {
        const REMEMBERED: usize = 32;
        let (address, bits) = (mask.as_ptr().addr(), bytemuck::cast_slice(mask));
        let is_there = |&&(known, offset): &&(usize, u32)| {
            known == address && self.words[offset as usize..].starts_with(bits)
        };
        if let Some(&(_, offset)) = self.masks.iter().find(is_there) {
            return offset;
        }
        let offset = self.words.len() as u32;
        self.words.extend(bits);
        if self.masks.len() < REMEMBERED {
            self.masks.push((address, offset));
        }
        offset
    }
}

#[inline]
fn rows(matrix: Affine3A) -> [[f32; 4]; 3] {
    let rows = Mat4::from(matrix).transpose();
    [rows.x_axis, rows.y_axis, rows.z_axis].map(Into::into)
}

fn is_sampled(op: &Op) -> bool {
    matches!(op.operand, Operand::Clip(_) | Operand::Rest)
}

#[inline]
fn encode_sample(model: &Model, operand: &Operand) -> Sample {
    match *operand {
        Operand::Clip(at) => Sample {
            clip: crate::library::clip_header(model, at.clip),
            key: at.key,
            fraction: at.fraction,
            time: at.time,
        },
        _ => Sample {
            clip: NONE,
            key: 0,
            fraction: 0.0,
            time: 0.0,
        },
    }
}

fn vector_words(vector: Vec3A) -> [u32; 3] {
    cast(vector.to_array())
}

fn trs_words(local: &Trs) -> [u32; 10] {
    let (t, r, s) = (local.translation, local.rotation, local.scale);
    cast([t.x, t.y, t.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z])
}
