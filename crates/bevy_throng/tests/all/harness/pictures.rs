//! Takes pictures of a drawing app, and compares them.
//!
//! There are no reference images, since drivers differ. A test compares two pictures that it has
//! just taken, and a comparison that fails saves both and prints where.

use std::path::Path;

use bevy::prelude::*;
use image::{Rgb, RgbImage};
use throng_stage::Offscreen;

use super::app::{PICTURE_HEIGHT, PICTURE_WIDTH, Test};

/// How far a channel, out of 255, can be off through rounding alone.
const CHANNEL_TOLERANCE: u8 = 8;

/// How many pixels can differ in two pictures of the same thing. Those on an edge can fall either
/// way.
const STRAY_PIXELS: usize = 12;

impl Test {
    /// The image that the camera draws to.
    pub fn offscreen(&self) -> Offscreen {
        self.world().resource::<Offscreen>().clone()
    }

    /// Gives the picture `factor` times as many pixels each way.
    pub fn enlarge_picture(&mut self, factor: u32) {
        let offscreen = Offscreen::new(
            self.world_mut(),
            PICTURE_WIDTH * factor,
            PICTURE_HEIGHT * factor,
        );
        let camera = self.camera;
        self.entity(camera).insert(offscreen.target());
    }

    /// Moves the camera.
    pub fn look_from(&mut self, position: Vec3, focus: Vec3) {
        let camera = self.camera;
        self.entity(camera)
            .insert(Transform::from_translation(position).looking_at(focus, Vec3::Y));
    }

    /// The picture of the very next frame. A few more frames run while it is read back.
    pub fn picture(&mut self) -> RgbImage {
        self.offscreen().picture(self)
    }

    /// A picture taken after three more frames, in which Bevy prepares new meshes and materials.
    pub fn settled_picture(&mut self) -> RgbImage {
        self.frames(3);
        self.picture()
    }
}

/// Whether no more than a few stray pixels differ.
pub fn look_the_same(first: &RgbImage, second: &RgbImage) -> bool {
    count_differing_pixels(first, second) <= STRAY_PIXELS
}

/// Whether far more pixels differ than could be strays. A near miss is neither this nor the same.
pub fn clearly_differ(first: &RgbImage, second: &RgbImage) -> bool {
    count_differing_pixels(first, second) > 3 * STRAY_PIXELS
}

#[track_caller]
pub fn assert_same(first: &RgbImage, second: &RgbImage, context: &str) {
    if !look_the_same(first, second) {
        fail_with_pictures(first, second, context);
    }
}

#[track_caller]
pub fn assert_differs(first: &RgbImage, second: &RgbImage, context: &str) {
    if !clearly_differ(first, second) {
        fail_with_pictures(first, second, context);
    }
}

/// Asserts that the squire is in a picture, which tells it from the green ground by its blue.
///
/// Two pictures with no character in them are the same too, so a test that only uses
/// [`assert_same`] needs this as well.
#[track_caller]
pub fn assert_shows_squire(picture: &RgbImage) {
    let has_blue = picture.pixels().any(|&Rgb([_, green, blue])| blue > green);
    assert!(has_blue, "the squire is not in the picture");
}

/// Saves both pictures under `name`. Returns a sentence on where they are and how much they differ.
pub fn save_pictures(first: &RgbImage, second: &RgbImage, name: &str) -> String {
    let stem = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace(':', "_"));
    first.save(stem.with_extension("a.png")).unwrap();
    second.save(stem.with_extension("b.png")).unwrap();
    format!(
        "{} pixels differ. The pictures are {}.a.png and .b.png",
        count_differing_pixels(first, second),
        stem.display()
    )
}

#[track_caller]
fn fail_with_pictures(first: &RgbImage, second: &RgbImage, context: &str) -> ! {
    // The test runner names each thread after its test.
    let thread = std::thread::current();
    let test_name = thread.name().unwrap_or("picture");
    let report = save_pictures(first, second, test_name);
    panic!("{context}: {report}");
}

pub fn count_differing_pixels(first: &RgbImage, second: &RgbImage) -> usize {
    let pairs = first.pixels().zip(second.pixels());
    pairs
        .filter(|(first, second)| pixels_differ(first, second))
        .count()
}

fn pixels_differ(first: &Rgb<u8>, second: &Rgb<u8>) -> bool {
    (0..3).any(|channel| first[channel].abs_diff(second[channel]) > CHANNEL_TOLERANCE)
}
