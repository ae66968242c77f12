//! The stages of a frame, under the names that every profiler shows.

use std::fmt;

/// Defines [`Stage`]. It is a macro because `tracing` needs each span's name as a literal.
macro_rules! stages {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A step of a frame. Its [`name`](Self::name) is the same in `tracing` spans, GPU debug
        /// groups, diagnostics, traces and the docs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Stage {
            $($(#[$doc])* $variant,)*
        }

        impl Stage {
            /// `throng/` and the stage's name in lower case.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// A `tracing` span with the stage's name.
            #[doc(hidden)]
            pub fn span(self) -> tracing::Span {
                match self {
                    $(Self::$variant => tracing::info_span!($name),)*
                }
            }
        }
    };
}

stages! {
    /// Moves clocks on, and makes events and root motion.
    Advance = "throng/advance",
    /// Works out bounds, morph weights and detail levels. For instanced characters, the GPU does the
    /// culling and chooses the levels.
    Cull = "throng/cull",
    /// Compiles the program of each character that is needed.
    Extract = "throng/extract",
    /// Sends programs, or the CPU's palettes, to the GPU.
    Upload = "throng/upload",
    /// The next five stages together, as a normal frame runs them.
    Evaluate = "throng/evaluate",
    /// Reads local transforms from clips.
    Sample = "throng/sample",
    /// Combines the sampled transforms.
    Blend = "throng/blend",
    /// Applies overrides, look-at and IK.
    Steer = "throng/steer",
    /// Multiplies local transforms down the hierarchy.
    Hierarchy = "throng/hierarchy",
    /// Writes skinning matrices.
    Palette = "throng/palette",
    /// Copies tracked bones back to the CPU.
    Readback = "throng/readback",
    /// Finds what has changed about each instanced character, and on the GPU writes that to its row.
    Rows = "throng/rows",
    /// Writes the palettes and the lists of draws of the instanced characters that are meshes.
    Meshes = "throng/meshes",
    /// Draws distant instanced characters as points.
    Points = "throng/points",
    /// Sends the changes of each crowd's members. On the GPU it moves them on, tracks their bones,
    /// and answers rays and spheres.
    Members = "throng/members",
}

impl Stage {
    /// Every stage, in the order of a frame.
    pub const ALL: &[Self] = &[
        Self::Advance,
        Self::Cull,
        Self::Rows,
        Self::Members,
        Self::Extract,
        Self::Upload,
        Self::Evaluate,
        Self::Sample,
        Self::Blend,
        Self::Steer,
        Self::Hierarchy,
        Self::Palette,
        Self::Meshes,
        Self::Points,
        Self::Readback,
    ];
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}
