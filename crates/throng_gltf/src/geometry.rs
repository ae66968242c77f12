//! Reads one glTF primitive into vertices that are ready to be skinned.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::Deserialize;

use crate::accessor::Accessors;
use crate::error::{Cause, Warning, Warnings, inconsistent};

/// What the indices of a [`Geometry`] draw. Strips, fans and loops become lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    /// One index to a point.
    Points,
    /// Two to a line.
    Lines,
    /// Three to a triangle.
    #[default]
    Triangles,
}

/// Indexed vertices. An attribute that the file lacks is empty.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Geometry {
    /// What the indices draw.
    pub topology: Topology,
    /// Never empty.
    pub indices: Vec<u32>,
    /// In the mesh's own space.
    pub positions: Vec<[f32; 3]>,
    /// Triangles always have them: flat ones, if the file has none.
    pub normals: Vec<[f32; 3]>,
    /// With the handedness in `w`.
    pub tangents: Vec<[f32; 4]>,
    /// The first two sets of texture coordinates.
    pub uvs: [Vec<[f32; 2]>; 2],
    /// Linear RGBA.
    pub colors: Vec<[f32; 4]>,
    /// Indices into the piece's range of the palette. All zero for a rigid mesh.
    pub joints: Vec<[u16; 4]>,
    /// They sum to 1.
    pub weights: Vec<[f32; 4]>,
    /// For each morph target and vertex, the change of position, normal and tangent.
    pub morphs: Vec<Vec<[[f32; 3]; 3]>>,
}

const MORPHED: [&str; 3] = ["POSITION", "NORMAL", "TANGENT"];

/// A primitive as the file has it. The `gltf` crate's own type drops attributes it does not know.
#[derive(Deserialize)]
pub(crate) struct Primitive {
    attributes: BTreeMap<String, usize>,
    indices: Option<usize>,
    pub(crate) material: Option<usize>,
    mode: Option<u32>,
    #[serde(default)]
    pub(crate) targets: Vec<BTreeMap<String, usize>>,
}

impl Primitive {
    pub(crate) fn has_skin(&self) -> bool {
        self.attributes.contains_key("JOINTS_0") && self.attributes.contains_key("WEIGHTS_0")
    }

    /// `None` where there is nothing to draw.
    pub(crate) fn read(
        &self,
        accessors: &Accessors,
        skinned: bool,
        warnings: &mut Warnings,
    ) -> Result<Option<Geometry>, Cause> {
        let Some(&positions) = self.attributes.get("POSITION") else {
            return Ok(None);
        };
        let positions = accessors.floats::<3>(positions)?;
        let vertices = Vertices {
            count: positions.len(),
            attributes: &self.attributes,
        };
        let mut geometry = Geometry {
            normals: vertices.read("NORMAL", |index| accessors.floats(index))?,
            tangents: vertices.read("TANGENT", |index| accessors.floats(index))?,
            uvs: [
                vertices.read("TEXCOORD_0", |index| accessors.floats(index))?,
                vertices.read("TEXCOORD_1", |index| accessors.floats(index))?,
            ],
            colors: vertices.read("COLOR_0", |index| match accessors.width(index)? {
                3 => Ok(accessors
                    .unit_floats(index)?
                    .into_iter()
                    .map(|[r, g, b]| [r, g, b, 1.0])
                    .collect()),
                _ => accessors.unit_floats(index),
            })?,
            joints: vec![[0; 4]; vertices.count],
            weights: vec![[1.0, 0.0, 0.0, 0.0]; vertices.count],
            positions,
            ..Geometry::default()
        };
        if skinned {
            geometry.read_influences(&vertices, accessors, warnings)?;
        }
        for attributes in &self.targets {
            accessors.charge(vertices.count as u64 * 36, || "a morph target".into())?;
            let mut deltas = vec![[[0.0; 3]; 3]; vertices.count];
            for (slot, name) in MORPHED.into_iter().enumerate() {
                let values = Vertices {
                    attributes,
                    ..vertices
                }
                .read(name, |index| accessors.floats(index))?;
                deltas
                    .iter_mut()
                    .zip(values)
                    .for_each(|(delta, value)| delta[slot] = value);
            }
            geometry.morphs.push(deltas);
        }
        let moved = geometry.morphs.iter().flatten().map(|delta| &delta[0]);
        if geometry
            .positions
            .iter()
            .chain(moved)
            .any(|position| !Vec3::from(*position).is_finite())
        {
            return Err(inconsistent!("a vertex position is NaN or infinite"));
        }
        for name in self.attributes.keys().filter(|name| !is_read(name)) {
            warnings.add(Warning::AttributeIgnored(name.clone()));
        }
        for name in self
            .targets
            .iter()
            .flat_map(BTreeMap::keys)
            .filter(|name| !MORPHED.contains(&name.as_str()))
        {
            warnings.add(Warning::AttributeIgnored(format!(
                "{name} of a morph target"
            )));
        }

        (geometry.topology, geometry.indices) = self.read_indices(accessors, vertices.count)?;
        if geometry.topology == Topology::Triangles && geometry.normals.is_empty() {
            accessors.charge(
                geometry.indices.len() as u64 * (96 + 36 * self.targets.len() as u64),
                || "a flat-shaded mesh".into(),
            )?;
            geometry.shade_flat();
        }
        Ok(Some(geometry).filter(|geometry| !geometry.indices.is_empty()))
    }

    fn read_indices(
        &self,
        accessors: &Accessors,
        vertices: usize,
    ) -> Result<(Topology, Vec<u32>), Cause> {
        let mut all = match self.indices {
            Some(accessor) => accessors.integers::<1>(accessor)?.into_flattened(),
            None => (0..vertices as u32).collect(),
        };
        if let Some(index) = all.iter().find(|&&index| index as usize >= vertices) {
            return Err(inconsistent!(
                "a mesh draws vertex {index}, but has only {vertices}"
            ));
        }
        if self.mode == Some(2) {
            all.extend(all.first().copied());
        }
        let strip =
            |(place, run): (usize, &[u32])| [run[0], run[1 + place % 2], run[2 - place % 2]];
        Ok(match self.mode.unwrap_or(4) {
            0 => (Topology::Points, all),
            1 => (Topology::Lines, all.as_chunks::<2>().0.concat()),
            2 | 3 => (Topology::Lines, all.windows(2).flatten().copied().collect()),
            4 => (Topology::Triangles, all.as_chunks::<3>().0.concat()),
            5 => (
                Topology::Triangles,
                all.windows(3).enumerate().flat_map(strip).collect(),
            ),
            6 => (
                Topology::Triangles,
                all.windows(2)
                    .skip(1)
                    .flat_map(|edge| [edge[0], edge[1], all[0]])
                    .collect(),
            ),
            mode => return Err(inconsistent!("a mesh has the unknown mode {mode}")),
        })
    }
}

fn is_read(attribute: &str) -> bool {
    [
        "POSITION",
        "NORMAL",
        "TANGENT",
        "TEXCOORD_0",
        "TEXCOORD_1",
        "COLOR_0",
    ]
    .contains(&attribute)
        || attribute.starts_with("JOINTS_")
        || attribute.starts_with("WEIGHTS_")
}

struct Vertices<'a> {
    count: usize,
    attributes: &'a BTreeMap<String, usize>,
}

impl Vertices<'_> {
    fn read<T>(
        &self,
        name: &str,
        read: impl FnOnce(usize) -> Result<Vec<T>, Cause>,
    ) -> Result<Vec<T>, Cause> {
        let Some(&accessor) = self.attributes.get(name) else {
            return Ok(Vec::new());
        };
        let values = read(accessor)?;
        if values.len() != self.count {
            return Err(inconsistent!(
                "a mesh has {} values of {name} for {} vertices",
                values.len(),
                self.count
            ));
        }
        Ok(values)
    }
}

impl Geometry {
    /// Keeps each vertex's four largest influences, and makes them sum to exactly 1. Palettes are
    /// in world space, so any other sum would pull a vertex towards the world's origin.
    fn read_influences(
        &mut self,
        vertices: &Vertices,
        accessors: &Accessors,
        warnings: &mut Warnings,
    ) -> Result<(), Cause> {
        let mut sets = Vec::new();
        loop {
            let joints = vertices.read(&format!("JOINTS_{}", sets.len()), |index| {
                accessors.integers::<4>(index)
            })?;
            let weights = vertices.read(&format!("WEIGHTS_{}", sets.len()), |index| {
                accessors.unit_floats::<4>(index)
            })?;
            if joints.is_empty() || weights.is_empty() {
                break;
            }
            sets.push((joints, weights));
        }
        let mut influences = Vec::new();
        for vertex in 0..vertices.count {
            influences.clear();
            influences.extend(
                sets.iter()
                    .flat_map(|(joints, weights)| joints[vertex].into_iter().zip(weights[vertex])),
            );
            if influences.iter().any(|(_, weight)| !weight.is_finite()) {
                return Err(inconsistent!("a skin weight is NaN or infinite"));
            }
            let sum = |influences: &[(u32, f32)]| {
                influences
                    .iter()
                    .map(|(_, weight)| f64::from(*weight))
                    .sum::<f64>()
            };
            if (sum(&influences) - 1.0).abs() > 0.01 {
                warnings.add(Warning::UnnormalisedWeights);
            }
            influences.retain(|(_, weight)| *weight > 0.0);
            if influences.len() > 4 {
                warnings.add(Warning::ManyInfluences);
                influences.sort_by(|a, b| b.1.total_cmp(&a.1));
                influences.truncate(4);
            }
            let total = sum(&influences);
            for (slot, &(joint, weight)) in influences.iter().enumerate() {
                self.joints[vertex][slot] = joint.try_into().unwrap_or(u16::MAX);
                self.weights[vertex][slot] = (f64::from(weight) / total) as f32;
            }
        }
        Ok(())
    }

    /// The geometry of just these vertices, in this order, with no indices.
    #[must_use]
    #[doc(hidden)]
    pub fn gather(&self, vertices: &[u32]) -> Self {
        fn gather<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
            vertices
                .iter()
                .filter_map(|&vertex| values.get(vertex as usize).copied())
                .collect()
        }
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
            morphs: self
                .morphs
                .iter()
                .map(|deltas| gather(deltas, vertices))
                .collect(),
        }
    }

    fn shade_flat(&mut self) {
        *self = Self {
            indices: (0..self.indices.len() as u32).collect(),
            ..self.gather(&self.indices)
        };
        // The specification says so: they were made for other normals.
        self.tangents.clear();
        let faces = self
            .positions
            .as_chunks()
            .0
            .iter()
            .map(|corners: &[_; 3]| corners.map(Vec3::from));
        self.normals = faces
            .flat_map(|[a, b, c]| [(b - a).cross(c - a).normalize_or_zero().to_array(); 3])
            .collect();
    }

    /// Turns each face round, for a mesh that its joints mirror.
    pub(crate) fn mirrored(mut self) -> Self {
        if self.topology == Topology::Triangles {
            self.indices
                .chunks_exact_mut(3)
                .for_each(|triangle| triangle.swap(1, 2));
        }
        self.tangents
            .iter_mut()
            .for_each(|tangent| tangent[3] = -tangent[3]);
        self
    }
}
