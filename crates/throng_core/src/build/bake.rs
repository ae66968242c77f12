//! Turns curves into a [`Clip`]: picks the cheapest encoding for each track, then lays them out.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::budget::Budget;
use super::curves::{ClipCurves, JointCurves};
use crate::clip::Clip;
use crate::clip::format::{Kind, Packable, Texel, Track};
use crate::curve::{Curve, Interpolation};
use crate::error::BuildError;
use crate::rig::Rig;
use crate::rig::Stretch;

/// A track whose encoding is chosen, but not yet its place.
struct Encoded {
    kind: Kind,
    packed: bool,
    /// The index of its times among the clip's distinct lists, if it moves.
    timeline: Option<usize>,
    texels: Vec<Texel>,
}

impl Encoded {
    fn still(kind: Kind, texels: &[Texel]) -> Self {
        Self {
            kind,
            packed: false,
            timeline: None,
            texels: texels.to_vec(),
        }
    }
}

impl Clip {
    /// Bakes `curves` for `rig`.
    ///
    /// No joint or vertex ends up further from where the curves put it than `error_bound` times
    /// [`Rig::size`]. A bound of zero keeps every key at full precision.
    pub fn bake(rig: &Rig, curves: &ClipCurves, error_bound: f32) -> Result<Self, BuildError> {
        let joint_count = rig.joints().len();
        let joint_outside = curves.joints.keys().find(|&&joint| joint >= joint_count);
        let morph_outside = curves
            .morphs
            .keys()
            .find(|&&morph| morph >= rig.morphs().len());
        if let Some(&index) = joint_outside.or(morph_outside) {
            return Err(BuildError::OutsideRig(index));
        }

        let mut encoder = Encoder {
            budget: Budget::new(rig, curves, error_bound),
            timelines: Vec::new(),
        };
        let mut channels: [Vec<Encoded>; 3] = Default::default();
        let unkeyed = JointCurves::default();
        for (index, joint) in rig.joints().iter().enumerate() {
            let keyed = curves.joints.get(&index).unwrap_or(&unkeyed);
            encoder.budget.enter(index, joint.parent);
            channels[0].push(encoder.encode(
                index,
                0,
                keyed.translation.as_ref(),
                joint.rest.translation,
            ));
            channels[1].push(encoder.encode(
                index,
                1,
                keyed.rotation.as_ref(),
                joint.rest.rotation,
            ));
            channels[2].push(encoder.encode(index, 2, keyed.scale.as_ref(), joint.rest.scale));
        }

        let joint_times = curves.joints.values().flat_map(JointCurves::key_times);
        let morph_times = curves
            .morphs
            .values()
            .flat_map(|curve| curve.times().last().copied());
        let mut hasher = DefaultHasher::new();
        channels
            .iter()
            .flatten()
            .for_each(|track| (track.kind == Kind::Unkeyed).hash(&mut hasher));
        curves
            .morphs
            .keys()
            .for_each(|morph| morph.hash(&mut hasher));
        let mut clip = Self {
            name: curves.name.clone(),
            duration: joint_times
                .chain(morph_times)
                .fold(curves.duration.max(0.0), f32::max),
            joint_count,
            table: vec![0; 3 * joint_count],
            texels: Arc::default(),
            row_times: Vec::new(),
            row_stride: 0,
            morphs: curves.morphs.clone(),
            keyed_channels: hasher.finish(),
            stretch: Stretch::of_curves(rig, curves),
            sorted: OnceLock::new(),
            bounds: OnceLock::new(),
        };
        clip.lay_out(
            &channels.into_iter().flatten().collect::<Vec<_>>(),
            &encoder.timelines,
        );
        if clip.texels.len().max(clip.table.len()) > Track::MAX_OFFSET {
            return Err(BuildError::ClipTooLarge);
        }
        Ok(clip)
    }

    fn lay_out(&mut self, tracks: &[Encoded], timelines: &[Arc<[f32]>]) {
        let texels = Arc::make_mut(&mut self.texels);
        let mut users = vec![0; timelines.len()];
        tracks
            .iter()
            .flat_map(|track| track.timeline)
            .for_each(|timeline| users[timeline] += 1);
        let main = (0..timelines.len()).max_by_key(|&timeline| users[timeline]);

        let mut stored_times = vec![None; timelines.len()];
        let mut in_rows = Vec::new();
        for (slot, track) in tracks.iter().enumerate() {
            let mut offset = texels.len();
            match track.timeline {
                None => {}
                Some(_) if track.timeline == main => {
                    in_rows.push((slot, track));
                    continue;
                }
                Some(timeline) => {
                    let times = &timelines[timeline];
                    let times_at = *stored_times[timeline].get_or_insert_with(|| {
                        self.table.extend(times.iter().map(|time| time.to_bits()));
                        self.table.len() - times.len()
                    });
                    let record = [offset, times.len(), times_at];
                    offset = self.table.len();
                    self.table.extend(record.map(|word| word as u32));
                }
            }
            self.table[slot] =
                Track::new(track.kind, track.packed, track.timeline.is_some(), offset).0;
            texels.extend(&track.texels);
        }

        let Some(main) = main else { return };
        self.row_times = timelines[main].to_vec();
        let rows = self.row_times.len();
        for &(slot, track) in &in_rows {
            self.table[slot] = Track::new(
                track.kind,
                track.packed,
                false,
                texels.len() + self.row_stride,
            )
            .0;
            self.row_stride += track.texels.len() / rows;
        }
        texels.reserve_exact(rows * self.row_stride);
        for row in 0..rows {
            for (_, track) in &in_rows {
                let width = track.texels.len() / rows;
                texels.extend(&track.texels[row * width..][..width]);
            }
        }
    }
}

struct Encoder {
    budget: Budget,
    timelines: Vec<Arc<[f32]>>,
}

impl Encoder {
    fn encode<T: Packable>(
        &mut self,
        joint: usize,
        channel: usize,
        curve: Option<&Curve<T>>,
        rest: T,
    ) -> Encoded {
        let Some(curve) = curve else {
            return Encoded::still(Kind::Unkeyed, &[]);
        };
        let mut affords = |error| self.budget.try_spend(joint, channel, error);
        let cubic = curve.interpolation == Interpolation::Cubic;
        // A cubic rotation swings round between keys of opposite sign, so there the sign counts.
        let spread = |around: T| {
            let apart = |value: T| {
                if cubic {
                    2.23 * value.widen().distance(around.widen())
                } else {
                    value.distance(around)
                }
            };
            curve.hull().map(apart).fold(0.0, f32::max)
        };
        if affords(spread(rest)) {
            return Encoded::still(Kind::Rest, &[]);
        }
        let first = curve.sample(f32::MIN);
        if curve.times.len() == 1 || affords(spread(first)) {
            return Encoded::still(Kind::Constant, &first.full());
        }

        let (kind, packed, texels) = if cubic {
            (Kind::Cubic, false, cubic_texels(curve))
        } else {
            let kind = if curve.interpolation == Interpolation::Step {
                Kind::Step
            } else {
                Kind::Linear
            };
            let texels: Vec<Texel> = curve.values.iter().map(|value| value.pack()).collect();
            let errors = texels
                .iter()
                .zip(&curve.values)
                .map(|(&texel, &value)| T::unpack(texel).distance(value));
            let half_turn = curve
                .values
                .windows(2)
                .any(|pair| pair[0].is_half_turn_from(pair[1]));
            if !half_turn && affords(errors.fold(0.0, f32::max)) {
                (kind, true, texels)
            } else {
                (
                    kind,
                    false,
                    curve.values.iter().flat_map(|value| value.full()).collect(),
                )
            }
        };
        Encoded {
            kind,
            packed,
            timeline: Some(self.timeline(&curve.times)),
            texels,
        }
    }

    fn timeline(&mut self, times: &Arc<[f32]>) -> usize {
        let known = self
            .timelines
            .iter()
            .position(|known| Arc::ptr_eq(known, times) || known == times);
        known.unwrap_or_else(|| {
            self.timelines.push(times.clone());
            self.timelines.len() - 1
        })
    }
}

fn cubic_texels<T: Packable>(curve: &Curve<T>) -> Vec<Texel> {
    let times = &curve.times;
    let keys = curve
        .values
        .chunks_exact(3)
        .enumerate()
        .flat_map(|(key, values)| {
            let before = times[key] - times[key.saturating_sub(1)];
            let after = times[(key + 1).min(times.len() - 1)] - times[key];
            [values[0] * before, values[1], values[2] * after]
        });
    keys.flat_map(Packable::full).collect()
}

impl Stretch {
    pub(crate) fn of_curves(rig: &Rig, curves: &ClipCurves) -> Self {
        Self::of_chains(rig.joints(), &rig.reach.scales, |joint| {
            let curves = curves.joints.get(&joint);
            let translations = curves
                .iter()
                .flat_map(|curves| &curves.translation)
                .flat_map(|curve| curve.hull());
            let scales = curves
                .iter()
                .flat_map(|curves| &curves.scale)
                .flat_map(|curve| curve.hull());
            Self::of_joint(&rig.rest[joint], translations, scales)
        })
    }
}
