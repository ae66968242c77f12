//! The colours that the models' vertices are given.

/// An sRGB colour, as 0xRRGGBB.
pub(super) type Color = u32;

pub(super) const BLUE: Color = 0x2a7f9e;
pub(super) const DARK_BLUE: Color = 0x3b4160;
pub(super) const GREEN: Color = 0x6fcf5b;
pub(super) const RED: Color = 0xd8453a;

pub(super) const GOLD: Color = 0xf0b73c;
pub(super) const STEEL: Color = 0xc3ccd6;
pub(super) const LEATHER: Color = 0x6b4226;
pub(super) const LIGHT_LEATHER: Color = 0x8a5a36;
pub(super) const LINEN: Color = 0xefe6d2;

pub(super) const SKIN: Color = 0xf2bd94;
pub(super) const NOSE: Color = 0xeba67c;
pub(super) const LIPS: Color = 0x9c4a3c;
pub(super) const HAIR: Color = LEATHER;
pub(super) const EYES: Color = 0x1f1d2b;

/// Converts to the linear RGB that glTF stores, approximating sRGB's curve by a power.
pub(super) fn to_linear(color: Color) -> [f32; 3] {
    const GAMMA: f32 = 2.2;
    let [_, red, green, blue] = color.to_be_bytes();
    [red, green, blue].map(|channel| (f32::from(channel) / 255.0).powf(GAMMA))
}
