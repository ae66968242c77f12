//! Ties the shader's constants for the format of a clip to what `throng_core` bakes, by decoding
//! baked clips with those constants. It needs no GPU.

use glam::{IVec3, Quat, Vec3, Vec3A, Vec4};
use throng_core::backend::{self, Texel};
use throng_core::{Clip, ClipCurves, Curve, Interpolation, Joint, Rig, Trs};
use throng_shaders::*;

const TIMES: [f32; 2] = [0.0, 1.0];
const START: Vec3A = Vec3A::new(0.1, -0.2, 0.3);
const END: Vec3A = Vec3A::new(-0.4, 0.5, 0.6);
const JOINT_COUNT: usize = 2;
/// An error bound that leaves every value at full precision.
const EXACT: f32 = 0.0;
/// An error bound that lets values be packed.
const LOOSE: f32 = 1e-2;

fn bake(curves: &ClipCurves, error_bound: f32) -> Clip {
    let above = Trs {
        translation: Vec3A::Y,
        ..Trs::IDENTITY
    };
    let joints: [Joint; JOINT_COUNT] = [
        Joint::new("root", None, Trs::IDENTITY),
        Joint::new("tip", Some(0), above),
    ];
    let rig = Rig::new(joints.into(), vec![], vec![]).unwrap();
    Clip::bake(&rig, curves, error_bound).unwrap()
}

/// Curves with only the root's translation, keyed at [`TIMES`].
fn translating(interpolation: Interpolation, values: &[Vec3A]) -> ClipCurves {
    let curve = Curve::new(interpolation, TIMES.into(), values.to_vec()).unwrap();
    let mut curves = ClipCurves::new("");
    curves.joints.entry(0).or_default().translation = Some(curve);
    curves
}

/// The header of one of the root's tracks.
fn root_track(clip: &Clip, channel: u32) -> u32 {
    backend::table(clip)[channel as usize * JOINT_COUNT]
}

fn offset_of(track: u32) -> u32 {
    track >> TRACK_OFFSET_SHIFT
}

fn full_value(clip: &Clip, first_texel: u32) -> Vec3A {
    let texels = &backend::texels(clip)[first_texel as usize..][..TEXELS_PER_FULL_VALUE as usize];
    Vec3A::from_slice(bytemuck::cast_slice(texels))
}

/// The three integers of a packed value, as `unpack_integers` in the shader finds them.
fn unpack_integers([low, high]: Texel, bits: u32) -> Vec3 {
    let spare_bits = u32::BITS - bits;
    let third = (low << bits) | ((high << bits) >> spare_bits);
    let integers = IVec3::new(low as i32, high as i32, third as i32) >> spare_bits;
    integers.as_vec3()
}

#[test]
fn each_kind_of_track_has_its_code() {
    let kind_of = |curves: ClipCurves| {
        root_track(&bake(&curves, EXACT), CHANNEL_TRANSLATION) & TRACK_KIND_MASK
    };
    use Interpolation::{Cubic, Linear, Step};
    assert_eq!(kind_of(ClipCurves::new("")), KIND_UNKEYED);
    assert_eq!(kind_of(translating(Linear, &[Vec3A::ZERO; 2])), KIND_REST);
    assert_eq!(kind_of(translating(Linear, &[START; 2])), KIND_CONSTANT);
    assert_eq!(kind_of(translating(Step, &[START, END])), KIND_STEP);
    assert_eq!(kind_of(translating(Linear, &[START, END])), KIND_LINEAR);
    assert_eq!(
        kind_of(translating(Cubic, &[[START; 3], [END; 3]].concat())),
        KIND_CUBIC
    );
}

#[test]
fn a_cubic_key_is_its_value_between_its_tangents() {
    let keys = [Vec3A::ZERO, START, Vec3A::X, Vec3A::Y, END, Vec3A::ZERO];
    let clip = bake(&translating(Interpolation::Cubic, &keys), EXACT);
    assert_eq!(backend::row_stride(&clip), TEXELS_PER_CUBIC_KEY as usize);

    let first_key = offset_of(root_track(&clip, CHANNEL_TRANSLATION));
    let second_key = first_key + TEXELS_PER_CUBIC_KEY;
    assert_eq!(full_value(&clip, first_key + CUBIC_VALUE), START);
    assert_eq!(full_value(&clip, first_key + CUBIC_OUT_TANGENT), Vec3A::X);
    assert_eq!(full_value(&clip, second_key + CUBIC_IN_TANGENT), Vec3A::Y);
}

#[test]
fn a_track_with_its_own_times_has_a_record() {
    // Two translations share the rows, so the root's scale is the odd one out.
    let mut curves = translating(Interpolation::Linear, &[START, END]);
    curves.joints.insert(1, curves.joints[&0].clone());
    let times = [0.25, 0.5, 0.75];
    let scale = Curve::new(Interpolation::Linear, times.into(), vec![START, START, END]);
    curves.joints.entry(0).or_default().scale = Some(scale.unwrap());
    let clip = bake(&curves, EXACT);

    let flags = TRACK_OWN_TIMES | TRACK_PACKED;
    assert_eq!(root_track(&clip, CHANNEL_TRANSLATION) & flags, 0);
    let track = root_track(&clip, CHANNEL_SCALE);
    assert_eq!(track & flags, TRACK_OWN_TIMES);

    let table = backend::table(&clip);
    let words = &table[offset_of(track) as usize..][..words_in::<TrackRecord>()];
    let record: TrackRecord = bytemuck::cast_slice(words)[0];
    let stored_times = &table[record.first_time as usize..][..record.key_count as usize];
    assert_eq!(stored_times, times.map(f32::to_bits));
    assert_eq!(
        full_value(&clip, record.first_texel + 2 * TEXELS_PER_FULL_VALUE),
        END
    );
}

#[test]
fn a_packed_vector_is_three_integers_and_an_exponent() {
    let clip = bake(&translating(Interpolation::Linear, &[START, END]), LOOSE);
    let track = root_track(&clip, CHANNEL_TRANSLATION);
    assert_ne!(track & TRACK_PACKED, 0);
    assert_eq!(backend::row_stride(&clip), TEXELS_PER_PACKED_VALUE as usize);

    let texel = backend::texels(&clip)[offset_of(track) as usize];
    let exponent = (texel[1] & PACKED_EXPONENT_MASK) + PACKED_MIN_EXPONENT;
    let unit = f32::from_bits(exponent << (f32::MANTISSA_DIGITS - 1));
    let unpacked = unpack_integers(texel, PACKED_VECTOR_BITS) * unit;
    assert!(unpacked.abs_diff_eq(START.into(), 1e-5), "{unpacked}");
}

#[test]
fn a_packed_rotation_is_its_three_smaller_components() {
    let rotation = Quat::from_vec4(Vec4::new(0.1, -0.2, 0.3, 1.0).normalize());
    let curve = Curve::new(
        Interpolation::Linear,
        TIMES.into(),
        vec![rotation, Quat::IDENTITY],
    );
    let mut curves = ClipCurves::new("");
    curves.joints.entry(0).or_default().rotation = Some(curve.unwrap());
    let clip = bake(&curves, LOOSE);
    let track = root_track(&clip, CHANNEL_ROTATION);
    assert_ne!(track & TRACK_PACKED, 0);

    let texel = backend::texels(&clip)[offset_of(track) as usize];
    let max_integer = (1 << (PACKED_ROTATION_BITS - 1)) - 1;
    let unit = std::f32::consts::FRAC_1_SQRT_2 / max_integer as f32;
    let unpacked = unpack_integers(texel, PACKED_ROTATION_BITS) * unit;
    assert!(unpacked.abs_diff_eq(rotation.xyz(), 1e-5), "{unpacked}");
}
