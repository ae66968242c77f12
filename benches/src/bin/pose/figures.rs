//! What is measured, and how it is printed.

use serde::Serialize;

/// The results of a run. The field names are the keys of `--json`.
#[derive(Default, Serialize)]
pub(crate) struct Figures {
    pub(crate) device: String,
    /// How many characters were posed.
    pub(crate) count: u32,
    /// How many joints each character has, counting every node that is evaluated.
    pub(crate) joints: usize,
    /// The median time to pose the whole crowd once.
    pub(crate) ms: f64,
    pub(crate) ns_per_joint: f64,
    /// On the GPU, the time of a kernel that only writes the same palette bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) floor_ms: Option<f64>,
    /// On the GPU with `--track`, the copy of the tracked bones out of their buffer. `ms` leaves
    /// it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) readback_ms: Option<f64>,
    /// On the CPU, a query of one bone of one character: the right hand, or else the last joint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) query_ns: Option<f64>,
    /// On the CPU, reading every bone of one character.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) whole_pose_ns: Option<f64>,
    /// `query_ns` with the rotation of every bone steered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) steered_query_ns: Option<f64>,
}

impl Figures {
    pub(crate) fn print(&self) {
        println!(
            "{} characters of {} joints on {}",
            self.count, self.joints, self.device
        );
        println!("{:.4} ms, {:.3} ns a joint", self.ms, self.ns_per_joint);
        if let Some(floor_ms) = self.floor_ms {
            let ratio = self.ms / floor_ms;
            println!("{floor_ms:.4} ms to write the same bytes, so {ratio:.2}x the floor");
        }
        if let Some(readback_ms) = self.readback_ms {
            println!("{readback_ms:.4} ms to copy the tracked bones out");
        }
        if let Some(query_ns) = self.query_ns {
            println!("{query_ns:.0} ns to query one bone");
        }
        if let Some(steered_query_ns) = self.steered_query_ns {
            println!("{steered_query_ns:.0} ns to do so with every bone steered");
        }
        if let Some(whole_pose_ns) = self.whole_pose_ns {
            println!("{whole_pose_ns:.0} ns to read the whole pose");
        }
    }
}
