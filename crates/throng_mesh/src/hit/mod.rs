//! What a character can be hit on: capsules that are fitted to its skin, and the triangles themselves.
//!
//! Each vertex belongs to the joint that has most weight on it. A joint with little skin, such as a
//! finger's, hands that to an ancestor, and those that are left are the *main* joints. Each part then
//! gets a capsule for each main joint that it has skin on, so hiding a part can take its capsules away.

mod exact;
mod outline;

use std::collections::BTreeMap;

use glam::Vec3;
use throng_core::{Bind, Capsule, Model, backend};
use throng_gltf::{Geometry, Topology};

use crate::levels::{LodMeshes, LodPiece};
use crate::skinning::vertex_matrices;
pub use exact::{MeshPose, TriangleHit};
use outline::Outline;

/// A main joint has at least this much skin, as a share of the square of the model's size. On a
/// person that is about half a hand.
const MIN_MAIN_AREA: f32 = 0.0025;
/// A part gets no capsule on a joint where it has less than this share of its own skin, and less
/// than this share of [`MIN_MAIN_AREA`].
const NEGLIGIBLE_SHARE: f32 = 0.1;

/// The capsules of one file.
#[derive(Debug, Default)]
pub struct FittedShapes {
    shapes: Vec<FittedShape>,
    /// For each joint, the main joint that has its skin.
    main_joints: Vec<usize>,
    overhang: f32,
}

/// One part's skin on one main joint.
#[derive(Clone, Copy, Debug)]
pub struct FittedShape {
    /// An index into [`LodMeshes::part_names`].
    pub part: usize,
    /// The joint's index in the rig.
    pub joint: usize,
    /// In the joint's space.
    pub capsule: Capsule,
}

impl FittedShapes {
    /// Fits capsules to the rest pose. `model` must have the rig of `meshes`.
    pub fn new(model: &Model, meshes: &LodMeshes) -> Self {
        let rig = model.rig();
        let surfaces = meshes.triangle_pieces();
        let surfaces: Vec<Surface> = surfaces.map(|piece| Surface::new(model, piece)).collect();
        let min_main_area = MIN_MAIN_AREA * rig.size() * rig.size();
        let main_joints = find_main_joints(model, &surfaces, min_main_area);

        let mut outlines: BTreeMap<PartOnJoint, Outline> = BTreeMap::new();
        for surface in &surfaces {
            surface.add_to(&mut outlines, &main_joints);
        }
        let mut part_areas = vec![0.0; meshes.part_names.len()];
        for (key, outline) in &outlines {
            part_areas[key.part] += outline.area;
        }

        let mut fitted = Self {
            main_joints,
            ..Self::default()
        };
        for (PartOnJoint { joint, part }, outline) in outlines {
            let in_model_space = outline.fit_capsule();
            let capsule = in_model_space.transformed(rig.rest_pose()[joint].inverse());
            let min_area = NEGLIGIBLE_SHARE * min_main_area.min(part_areas[part]);
            if outline.area > min_area && capsule.reach().is_finite() {
                fitted.overhang = fitted.overhang.max(outline.overhang_of(&in_model_space));
                fitted.shapes.push(FittedShape {
                    part,
                    joint,
                    capsule,
                });
            }
        }
        fitted
    }

    /// The capsules, in the order of their joints.
    #[inline]
    pub fn shapes(&self) -> &[FittedShape] {
        &self.shapes
    }

    /// The main joint that has a joint's skin.
    pub fn main_joint(&self, joint: usize) -> usize {
        self.main_joints[joint]
    }

    /// The furthest that any capsule sticks out past its skin, in model units.
    #[inline]
    pub fn overhang(&self) -> f32 {
        self.overhang
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PartOnJoint {
    joint: usize,
    part: usize,
}

impl LodMeshes {
    /// Points and lines cannot be hit.
    fn triangle_pieces(&self) -> impl Iterator<Item = &LodPiece> {
        let pieces = self.pieces.iter();
        pieces.filter(|piece| piece.levels[0].geometry.topology == Topology::Triangles)
    }
}

/// The joint that has most weight on a vertex.
fn heaviest_joint(geometry: &Geometry, binds: &[Bind], vertex: usize) -> usize {
    let heaviest = glam::Vec4::from(geometry.weights[vertex]).max_position();
    binds[usize::from(geometry.joints[vertex][heaviest])].joint
}

/// One piece at rest, in model space.
struct Surface<'a> {
    part: usize,
    triangles: &'a [[u32; 3]],
    positions: Vec<Vec3>,
    /// The heaviest joint of each vertex.
    joints: Vec<usize>,
    /// Each vertex's third of the triangles around it.
    areas: Vec<f32>,
}

impl<'a> Surface<'a> {
    fn new(model: &Model, piece: &'a LodPiece) -> Self {
        let full = &piece.levels[0];
        let geometry = &*full.geometry;
        let binds = &model.rig().binds()[full.palette.clone()];
        let matrices = vertex_matrices(model.rig().rest_pose(), binds, geometry);
        let skinned = matrices.iter().zip(&geometry.positions);
        let positions: Vec<Vec3> = skinned
            .map(|(matrix, &position)| matrix.transform_point3(position.into()))
            .collect();

        let (triangles, _) = geometry.indices.as_chunks::<3>();
        let mut areas = vec![0.0; positions.len()];
        for triangle in triangles {
            let [first, second, third] = triangle.map(|vertex| positions[vertex as usize]);
            let area = 0.5 * (second - first).cross(third - first).length();
            for &vertex in triangle {
                areas[vertex as usize] += area / 3.0;
            }
        }
        let joint_of = |vertex| heaviest_joint(geometry, binds, vertex);
        Self {
            part: piece.part,
            triangles,
            joints: (0..positions.len()).map(joint_of).collect(),
            positions,
            areas,
        }
    }

    fn add_to(&self, outlines: &mut BTreeMap<PartOnJoint, Outline>, main_joints: &[usize]) {
        let key_of = |vertex: usize| PartOnJoint {
            joint: main_joints[self.joints[vertex]],
            part: self.part,
        };
        for (vertex, &position) in self.positions.iter().enumerate() {
            let outline = outlines.entry(key_of(vertex)).or_default();
            outline.add_point(position);
            outline.area += self.areas[vertex];
        }

        // Two joints meet halfway along an edge, which may be long in a coarse mesh.
        for &[first, second, third] in self.triangles {
            for edge in [[first, second], [second, third], [third, first]] {
                let [start, end] = edge.map(|vertex| vertex as usize);
                if key_of(start) != key_of(end) {
                    let middle = self.positions[start].midpoint(self.positions[end]);
                    outlines.entry(key_of(start)).or_default().add_point(middle);
                    outlines.entry(key_of(end)).or_default().add_point(middle);
                }
            }
        }
    }
}

/// For each joint, the main joint that has its skin.
fn find_main_joints(model: &Model, surfaces: &[Surface], min_main_area: f32) -> Vec<usize> {
    let rig = model.rig();
    let mut areas = vec![0.0f32; rig.joints().len()];
    for surface in surfaces {
        for (&joint, area) in surface.joints.iter().zip(&surface.areas) {
            areas[joint] += area;
        }
    }

    // A helmet is hit as the head that it is fixed to, and not as a node of its own.
    let mut main_joints: Vec<usize> = (0..areas.len()).collect();
    for (joint, parent) in backend::fixed_mesh_nodes(model) {
        main_joints[joint] = parent;
        areas[parent] += std::mem::take(&mut areas[joint]);
    }

    // For each joint, its nearest ancestor that has skin.
    let mut skinned_ancestors: Vec<Option<usize>> = Vec::with_capacity(areas.len());
    for joint in rig.joints() {
        skinned_ancestors.push(match joint.parent {
            Some(parent) if areas[parent] > 0.0 => Some(parent),
            Some(parent) => skinned_ancestors[parent],
            None => None,
        });
    }

    // Children come after their parents, so small bones gather from the tips inwards.
    for joint in (0..areas.len()).rev() {
        if let Some(ancestor) = skinned_ancestors[joint]
            && main_joints[joint] == joint
            && areas[joint] < min_main_area
        {
            main_joints[joint] = ancestor;
            areas[ancestor] += areas[joint];
        }
    }

    // That ancestor may have handed its skin on in turn. It comes first, so its entry is final.
    for joint in 0..main_joints.len() {
        main_joints[joint] = main_joints[main_joints[joint]];
    }
    main_joints
}
