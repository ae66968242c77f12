//! The glTF file that is being written, its nodes, and the limit on its size.

use serde_json::json;
use throng_writer::Gltf;

use crate::error::FbxError;

/// What each JSON object of the result is taken to cost while it is being built.
pub(crate) const OBJECT_BYTES: usize = 1024;

pub(crate) fn allocator(max_bytes: usize) -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts {
        // Zero would mean no limit.
        memory_limit: max_bytes.max(1),
        ..Default::default()
    }
}

/// The glTF file so far.
pub(crate) struct Output {
    pub(crate) file: Gltf,
    /// For each node of the FBX file, its index in the glTF file. FBX's implicit root has none.
    node_indices: Vec<Option<usize>>,
    /// What is left of the limit on memory.
    pub(crate) spare_bytes: usize,
}

impl Output {
    pub(crate) fn new(scene: &ufbx::Scene, max_bytes: usize) -> Self {
        Self {
            file: Gltf::default(),
            node_indices: vec![None; scene.nodes.len()],
            spare_bytes: max_bytes,
        }
    }

    /// Takes the memory of `count` items from the limit, or fails if too little is left. Call this
    /// before making anything whose size the file decides.
    pub(crate) fn charge(&mut self, count: usize, bytes_each: usize) -> Result<(), FbxError> {
        let spare = self
            .spare_bytes
            .checked_sub(count.saturating_mul(bytes_each));
        self.spare_bytes = spare.ok_or(FbxError::TooLarge)?;
        Ok(())
    }

    /// The glTF node that was written for an FBX node.
    pub(crate) fn index_of(&self, node: &ufbx::Node) -> Option<usize> {
        self.node_indices[node.element.typed_id as usize]
    }

    /// Writes every node but the root. `ufbx` lists each after its parent, so one pass is enough.
    pub(crate) fn add_nodes(&mut self, scene: &ufbx::Scene) -> Result<(), FbxError> {
        self.charge(scene.nodes.len(), OBJECT_BYTES)?;
        for node in scene.nodes.iter().filter(|node| !node.is_root) {
            let local = &node.local_transform;
            let description = json!({
                "name": &*node.element.name,
                "translation": vector(local.translation),
                "rotation": quaternion(local.rotation),
                "scale": vector(local.scale),
            });
            let parent = node
                .parent
                .as_ref()
                .and_then(|parent| self.index_of(parent));
            let index = self.file.node(parent, description);
            self.node_indices[node.element.typed_id as usize] = Some(index);
        }
        Ok(())
    }
}

pub(crate) fn vector(value: ufbx::Vec3) -> [f32; 3] {
    [value.x, value.y, value.z].map(|component| component as f32)
}

pub(crate) fn quaternion(value: ufbx::Quat) -> [f32; 4] {
    [value.x, value.y, value.z, value.w].map(|component| component as f32)
}
