//! glTF sampling and the documented rules of blending, in `f64`. It uses nothing of the product.

use glam::{DMat4, DQuat, DVec3, DVec4};

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Step,
    Linear,
    Cubic,
}

#[derive(Clone)]
pub struct Keys {
    pub method: Method,
    pub times: Vec<f32>,
    pub values: Vec<[f32; 4]>,
}

/// Translation, rotation and scale.
pub type Local = (DVec3, DQuat, DVec3);
/// For each joint, the keys of those three.
pub type Clip = Vec<[Option<Keys>; 3]>;

pub struct Skeleton {
    pub parents: Vec<Option<usize>>,
    pub rest: Vec<Local>,
}

fn slerp(a: DQuat, b: DQuat, t: f64) -> DQuat {
    let step = a.inverse() * b;
    a * DQuat::from_scaled_axis(if step.w < 0.0 { -step } else { step }.to_scaled_axis() * t)
}

impl Keys {
    fn at(&self, time: f64, is_rotation: bool) -> DVec4 {
        let value = |index: usize| DVec4::from_array(self.values[index].map(f64::from));
        let later = self.times.iter().position(|&key| f64::from(key) > time);
        let (before, after) = later.map_or((self.times.len() - 1, self.times.len() - 1), |after| {
            (after.saturating_sub(1), after)
        });
        let span = f64::from(self.times[after]) - f64::from(self.times[before]);
        let t = if before == after {
            0.0
        } else {
            (time - f64::from(self.times[before])) / span
        };
        match self.method {
            Method::Step => value(before),
            Method::Linear if is_rotation => slerp(
                DQuat::from_vec4(value(before).normalize()),
                DQuat::from_vec4(value(after).normalize()),
                t,
            )
            .into(),
            Method::Linear => value(before).lerp(value(after), t),
            Method::Cubic => {
                let (square, cube) = (t * t, t * t * t);
                value(3 * before + 1) * (2.0 * cube - 3.0 * square + 1.0)
                    + value(3 * before + 2) * span * (cube - 2.0 * square + t)
                    + value(3 * after + 1) * (3.0 * square - 2.0 * cube)
                    + value(3 * after) * span * (cube - square)
            }
        }
    }
}

impl Skeleton {
    pub fn sample(&self, clip: &Clip, time: f64) -> Vec<Local> {
        let local = |([translation, rotation, scale], rest): (&[Option<Keys>; 3], &Local)| {
            (
                translation
                    .as_ref()
                    .map_or(rest.0, |keys| keys.at(time, false).truncate()),
                rotation.as_ref().map_or(rest.1, |keys| {
                    DQuat::from_vec4(keys.at(time, true).normalize())
                }),
                scale
                    .as_ref()
                    .map_or(rest.2, |keys| keys.at(time, false).truncate()),
            )
        };
        clip.iter().zip(&self.rest).map(local).collect()
    }

    pub fn matrices(&self, pose: &[Local]) -> Vec<DMat4> {
        let mut matrices: Vec<DMat4> = Vec::new();
        for (&(translation, rotation, scale), parent) in pose.iter().zip(&self.parents) {
            let above = parent.map_or(DMat4::IDENTITY, |parent| matrices[parent]);
            matrices
                .push(above * DMat4::from_scale_rotation_translation(scale, rotation, translation));
        }
        matrices
    }
}

pub fn duration(clip: &Clip) -> f64 {
    clip.iter()
        .flatten()
        .flatten()
        .flat_map(|keys| &keys.times)
        .fold(0.0, |last, &time| f64::max(last, time.into()))
}

fn each(a: &[Local], b: &[Local], combine: impl Fn(usize, Local, Local) -> Local) -> Vec<Local> {
    (0..a.len())
        .map(|joint| combine(joint, a[joint], b[joint]))
        .collect()
}

pub fn blend(a: &[Local], b: &[Local], weight: impl Fn(usize) -> f64) -> Vec<Local> {
    each(a, b, |joint, a, b| {
        (
            a.0.lerp(b.0, weight(joint)),
            slerp(a.1, b.1, weight(joint)),
            a.2.lerp(b.2, weight(joint)),
        )
    })
}

pub fn difference(pose: &[Local], reference: &[Local]) -> Vec<Local> {
    each(pose, reference, |_, pose, reference| {
        (
            pose.0 - reference.0,
            reference.1.inverse() * pose.1,
            pose.2 / reference.2,
        )
    })
}

pub fn add(pose: &[Local], difference: &[Local], weight: impl Fn(usize) -> f64) -> Vec<Local> {
    let scaled = blend(
        &vec![(DVec3::ZERO, DQuat::IDENTITY, DVec3::ONE); pose.len()],
        difference,
        weight,
    );
    each(pose, &scaled, |_, pose, by| {
        (pose.0 + by.0, pose.1 * by.1, pose.2 * by.2)
    })
}
