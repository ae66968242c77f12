//! Turns the parts of a [`Program`] into the records that the shader reads.
//!
//! Programs differ in length, so their records are kept end to end as `u32` words, and refer to
//! each other by their offset among those words. `throng_shaders` describes each record.

use bytemuck::{Pod, cast_slice};
use glam::Vec3A;
use throng_core::backend::{self, Action, Op, Operand, Steering, SteeringKind};
use throng_core::{Program, Trs};
use throng_shaders::{
    self as shader, ExtrasHeader, LookAtArguments, NONE, OffsetArguments, OpRecord, ReachArguments,
    ReplaceArguments, Sample, SocketRecord, SteeringRecord, TrackedBoneRecord, TrsRecord, words_in,
};

use super::outputs::{BoneSlot, Socket};

/// The sample that stands for the rest pose.
pub(super) const REST_SAMPLE: Sample = Sample {
    clip: NONE,
    row: 0,
    fraction: 0.0,
    time: 0.0,
};

/// Only this many masks are remembered for reuse, which bounds the search for each.
const MAX_SHARED_MASKS: usize = 32;

/// What a character has beside its ops. Most have none of it.
pub(super) struct ProgramExtras<'a, 'model> {
    /// Only its steering is read.
    pub(super) program: &'a Program<'model>,
    pub(super) sockets: &'a [Socket],
    pub(super) tracked: &'a [(usize, BoneSlot)],
    /// The offset of its [`SpringStepRecord`](shader::SpringStepRecord), if it has spring bones.
    pub(super) springs: Option<u32>,
}

impl ProgramExtras<'_, '_> {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        let changes_pose = backend::is_steered(self.program) || self.springs.is_some();
        !changes_pose && self.sockets.is_empty() && self.tracked.is_empty()
    }
}

/// The words of all the programs in one list.
#[derive(Debug, Default)]
pub(super) struct ListWords {
    words: Vec<u32>,
    shared_masks: Vec<SharedMask>,
}

/// A mask that is already among the words, and that further ops can point to.
#[derive(Debug)]
struct SharedMask {
    /// Where the caller's copy was. Another mask may be there later, so a match is only a hint.
    address: usize,
    offset: u32,
}

impl ListWords {
    #[inline]
    pub(super) fn as_slice(&self) -> &[u32] {
        &self.words
    }

    pub(super) fn clear(&mut self) {
        self.words.clear();
        self.shared_masks.clear();
    }

    /// Appends the ops, then the extras if there are any, then the masks and frozen poses that the
    /// ops point to. Those come last because the shader expects the extras right after the ops.
    pub(super) fn push_program(&mut self, ops: &[Op], extras: &ProgramExtras) {
        let first_op = self.words.len();
        for op in ops {
            self.push_record(&encode_op(op));
        }
        if !extras.is_empty() {
            self.push_extras(extras);
        }
        for (index, op) in ops.iter().enumerate() {
            let record = first_op + index * words_in::<OpRecord>();
            if let Some(mask) = op.mask {
                let offset = self.push_mask(mask);
                self.record_at::<OpRecord>(record).mask = offset;
            }
            if let Operand::Frozen(pose) = op.operand {
                // A frozen pose keeps its offset where a clip keeps its index.
                let offset = self.push_all(pose.locals.iter().map(encode_trs));
                self.record_at::<OpRecord>(record).sample.clip = offset;
            }
        }
    }

    fn push_extras(&mut self, extras: &ProgramExtras) {
        let header_offset = self.words.len();
        let mut header = ExtrasHeader {
            steering_count: 0,
            socket_count: extras.sockets.len() as u32,
            tracked_count: extras.tracked.len() as u32,
            springs: extras.springs.unwrap_or(NONE),
        };
        self.push_record(&header);
        backend::for_each_steering(extras.program, |steering| {
            self.push_record(&encode_steering(steering));
            header.steering_count += 1;
        });
        *self.record_at(header_offset) = header;

        for socket in extras.sockets {
            self.push_record(&SocketRecord {
                joint: socket.joint as u32,
                slot: socket.slot.0,
                fresh: socket.fresh.into(),
                joint_from_socket: socket.joint_from_socket.to_cols_array_2d(),
            });
        }
        for &(joint, BoneSlot(slot)) in extras.tracked {
            let joint = joint as u32;
            self.push_record(&TrackedBoneRecord { joint, slot });
        }
    }

    /// Returns the offset of a mask, which is appended unless it is known to be there already.
    fn push_mask(&mut self, mask: &[f32]) -> u32 {
        let address = mask.as_ptr().addr();
        let mask_words: &[u32] = cast_slice(mask);
        for shared in &self.shared_masks {
            let is_same_mask = shared.address == address
                && self.words[shared.offset as usize..].starts_with(mask_words);
            if is_same_mask {
                return shared.offset;
            }
        }
        let offset = self.words.len() as u32;
        self.words.extend_from_slice(mask_words);
        if self.shared_masks.len() < MAX_SHARED_MASKS {
            self.shared_masks.push(SharedMask { address, offset });
        }
        offset
    }

    /// Appends records, and returns the offset of the first.
    pub(super) fn push_all(&mut self, records: impl IntoIterator<Item = impl Pod>) -> u32 {
        let offset = self.words.len() as u32;
        for record in records {
            self.push_record(&record);
        }
        offset
    }

    #[inline]
    fn push_record(&mut self, record: &impl Pod) {
        self.words.extend_from_slice(words_of(record));
    }

    fn record_at<Record: Pod>(&mut self, offset: usize) -> &mut Record {
        let words = &mut self.words[offset..offset + words_in::<Record>()];
        bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(words))
    }
}

#[inline]
fn words_of(record: &impl Pod) -> &[u32] {
    cast_slice(std::slice::from_ref(record))
}

/// The time in a clip, or [`REST_SAMPLE`] for an operand that is not a clip.
#[inline]
pub(super) fn encode_sample(operand: &Operand) -> Sample {
    match operand {
        Operand::Clip(sample) => Sample {
            clip: sample.clip,
            row: sample.row,
            fraction: sample.fraction,
            time: sample.time,
        },
        _ => REST_SAMPLE,
    }
}

/// An op that does not point to its mask or its frozen pose yet.
#[inline]
fn encode_op(op: &Op) -> OpRecord {
    let action = match op.action {
        Action::Push => shader::ACTION_PUSH,
        Action::Blend => shader::ACTION_BLEND,
        Action::Add => shader::ACTION_ADD,
        Action::Subtract => shader::ACTION_SUBTRACT,
        Action::Mix => shader::ACTION_MIX,
        Action::Sum => shader::ACTION_SUM,
    };
    let operand = match op.operand {
        Operand::Clip(_) | Operand::Rest => shader::OPERAND_CLIP,
        Operand::Frozen(_) => shader::OPERAND_FROZEN,
        Operand::Top => shader::OPERAND_TOP,
        Operand::Under => shader::OPERAND_UNDER,
    };
    OpRecord {
        code: action | (operand << shader::CODE_OPERAND_SHIFT),
        weight: op.weight,
        mask: NONE,
        sample: encode_sample(&op.operand),
    }
}

fn encode_steering(steering: &Steering) -> SteeringRecord {
    match steering.kind {
        SteeringKind::Replace { to, channels } => {
            let arguments = ReplaceArguments {
                to: encode_trs(&to),
                channels: channels.into(),
            };
            steering_record(steering, shader::STEER_REPLACE, &arguments)
        }
        SteeringKind::Offset(by) => {
            let arguments = OffsetArguments {
                by: encode_trs(&by),
            };
            steering_record(steering, shader::STEER_OFFSET, &arguments)
        }
        SteeringKind::LookAt {
            target,
            forward,
            half_limit,
        } => {
            let arguments = LookAtArguments {
                target: target.into(),
                forward: forward.into(),
                half_limit: half_limit.into(),
            };
            steering_record(steering, shader::STEER_LOOK_AT, &arguments)
        }
        SteeringKind::Reach { target, pole } => {
            let arguments = ReachArguments {
                target: target.into(),
                pole: pole.unwrap_or(Vec3A::ZERO).into(),
                has_pole: pole.is_some().into(),
            };
            steering_record(steering, shader::STEER_REACH, &arguments)
        }
    }
}

/// Pads the arguments with zeros, so that the records of all kinds have one length.
fn steering_record(steering: &Steering, kind: u32, arguments: &impl Pod) -> SteeringRecord {
    let mut record = SteeringRecord {
        kind,
        joint: steering.joint as u32,
        weight: steering.weight,
        arguments: Default::default(),
    };
    let words = words_of(arguments);
    record.arguments[..words.len()].copy_from_slice(words);
    record
}

fn encode_trs(local: &Trs) -> TrsRecord {
    TrsRecord {
        translation: local.translation.into(),
        rotation: local.rotation.into(),
        scale: local.scale.into(),
    }
}
