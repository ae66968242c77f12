//! Lists the morph targets of a whole character, as its rig holds them.
//!
//! glTF animates morph weights by node, so two nodes that share a mesh each get their own range of
//! the list.

use std::collections::HashMap;
use std::ops::Range;

use throng_core::Morph;

use super::source::PartSource;
use crate::error::{Cause, inconsistent};
use crate::mesh::Mesh;

/// The most morph targets on one mesh, which is Bevy's limit too.
pub(super) const MAX_MORPH_TARGETS: usize = 256;

/// About how much memory one [`Morph`] takes, unless its name is long.
const MORPH_BYTES: u64 = 128;

#[derive(Default)]
pub(crate) struct MorphList {
    pub(crate) morphs: Vec<Morph>,
    /// The range of `morphs` that belongs to each node. It is empty or absent if the node has none.
    pub(crate) range_of_node: HashMap<usize, Range<usize>>,
}

impl MorphList {
    /// Appends the morph targets of `mesh`, as `node` uses it, and returns the index of the first.
    pub(super) fn add_node(
        &mut self,
        source: &PartSource,
        node: usize,
        mesh: &Mesh,
    ) -> Result<usize, Cause> {
        let start = self.morphs.len();
        // A node without a joint has no morph targets, since the hierarchy keeps every node that
        // has some.
        let Some(joint) = source.hierarchy.joint_of_node[node] else {
            return Ok(start);
        };
        let count = mesh.morph_target_count();
        if count > MAX_MORPH_TARGETS {
            return Err(inconsistent!(
                "the mesh of node {node} has {count} morph targets, and the most is {MAX_MORPH_TARGETS}"
            ));
        }
        let budget = &source.accessors.budget;
        budget.charge(count as u64 * MORPH_BYTES, || "its morph targets".into())?;

        let node_weights = source.nodes[node].weights.as_deref();
        let rest_weights = node_weights.or(mesh.weights.as_deref()).unwrap_or_default();
        let names = mesh.morph_target_names();
        for target in 0..count {
            let rest_weight = match rest_weights.get(target) {
                Some(&weight) if weight.is_finite() => weight,
                _ => 0.0,
            };
            let name = match names.get(target).and_then(|name| name.as_str()) {
                Some(name) => budget.copy_name(name, node)?,
                None => target.to_string(),
            };
            self.morphs.push(Morph::new(name, joint, rest_weight));
        }
        self.range_of_node.insert(node, start..self.morphs.len());
        Ok(start)
    }
}
