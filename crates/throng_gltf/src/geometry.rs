//! The vertices and indices that an import returns, and the edits that are made to them.
//!
//! Nothing here depends on how glTF stores a mesh. The `mesh` module reads the file into a
//! [`Geometry`].

use glam::Vec3;

/// What the indices of a [`Geometry`] draw. Strips, fans and loops become lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    /// Each index is a point.
    Points,
    /// Each two indices are a line.
    Lines,
    /// Each three indices are a triangle.
    #[default]
    Triangles,
}

/// Indexed vertices. An attribute has a value for each vertex, or is empty if the file lacks it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Geometry {
    /// What the indices draw.
    pub topology: Topology,
    /// The vertices to draw, in order. An import never leaves this empty.
    pub indices: Vec<u32>,
    /// Positions in the mesh's own space.
    pub positions: Vec<[f32; 3]>,
    /// Normals. Triangles always have them: flat ones, if the file has none.
    pub normals: Vec<[f32; 3]>,
    /// Tangents, with the handedness in `w`.
    pub tangents: Vec<[f32; 4]>,
    /// The first two sets of texture coordinates.
    pub uvs: [Vec<[f32; 2]>; 2],
    /// Colours, as linear RGBA.
    pub colors: Vec<[f32; 4]>,
    /// The joints that move each vertex, as indices into the range
    /// [`Piece::palette`](crate::Piece::palette). All are zero for a rigid mesh.
    pub joints: Vec<[u16; 4]>,
    /// The weight of each of those joints. A vertex's weights sum to 1.
    pub weights: Vec<[f32; 4]>,
    /// For each morph target and vertex, the change of position, normal and tangent.
    pub morphs: Vec<Vec<MorphDelta>>,
}

/// What a morph target at weight 1 adds to a vertex's position, normal and tangent, in that order.
pub(crate) type MorphDelta = [[f32; 3]; 3];

/// The part of a morph delta that is added to the position.
pub(crate) fn position_delta(delta: &MorphDelta) -> Vec3 {
    let [position, _normal, _tangent] = *delta;
    Vec3::from(position)
}

impl Geometry {
    /// Returns the geometry of just these vertices, in this order, with no indices.
    #[must_use]
    #[doc(hidden)]
    pub fn gather(&self, vertices: &[u32]) -> Self {
        let morphs = self.morphs.iter().map(|deltas| gather(deltas, vertices));
        Self {
            topology: self.topology,
            indices: Vec::new(),
            positions: gather(&self.positions, vertices),
            normals: gather(&self.normals, vertices),
            tangents: gather(&self.tangents, vertices),
            uvs: self.uvs.each_ref().map(|uvs| gather(uvs, vertices)),
            colors: gather(&self.colors, vertices),
            joints: gather(&self.joints, vertices),
            weights: gather(&self.weights, vertices),
            morphs: morphs.collect(),
        }
    }

    /// The memory that it takes.
    #[doc(hidden)]
    pub fn bytes(&self) -> u64 {
        let delta_count = self.morphs.len() * self.positions.len();
        let bytes = delta_count * size_of::<MorphDelta>()
            + size_of_val(self.indices.as_slice())
            + size_of_val(self.positions.as_slice())
            + size_of_val(self.normals.as_slice())
            + size_of_val(self.tangents.as_slice())
            + size_of_val(self.uvs[0].as_slice())
            + size_of_val(self.uvs[1].as_slice())
            + size_of_val(self.colors.as_slice())
            + size_of_val(self.joints.as_slice())
            + size_of_val(self.weights.as_slice());
        bytes as u64
    }

    /// Returns a copy in which each triangle has three vertices of its own, with its face's normal.
    pub(crate) fn flat_shaded(&self) -> Self {
        let mut flat = self.gather(&self.indices);
        flat.indices = (0..self.indices.len() as u32).collect();

        // glTF requires that tangents be ignored here, as they were made for other normals.
        flat.tangents.clear();

        let (triangles, _) = flat.positions.as_chunks::<3>();
        flat.normals = Vec::with_capacity(flat.positions.len());
        for corners in triangles {
            let [first, second, third] = corners.map(Vec3::from);
            let normal = (second - first).cross(third - first).normalize_or_zero();
            flat.normals.extend([normal.to_array(); 3]);
        }
        flat
    }

    /// Returns a copy with the winding of its triangles and the handedness of its tangents
    /// reversed. A transform that mirrors a mesh reverses both, and this cancels that out.
    pub(crate) fn with_reversed_winding(&self) -> Self {
        let mut reversed = self.clone();
        if reversed.topology == Topology::Triangles {
            for triangle in reversed.indices.chunks_exact_mut(3) {
                triangle.swap(1, 2);
            }
        }
        for [.., handedness] in &mut reversed.tangents {
            *handedness = -*handedness;
        }
        reversed
    }
}

/// Picks the values of these vertices from one attribute. An empty attribute stays empty.
fn gather<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
    vertices
        .iter()
        .filter_map(|&vertex| values.get(vertex as usize).copied())
        .collect()
}
