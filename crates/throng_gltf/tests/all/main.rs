//! Files of the kinds that exporters write, whole and broken.

mod borrowed;
mod bounds;
mod broken;
mod unusual;

use glam::{Mat4, Vec3};
use throng_core::{Evaluator, Program};
use throng_gltf::{Document, ImportError, Imported};
use throng_writer::Gltf;

fn import(file: &Gltf) -> Result<Imported, ImportError> {
    Document::parse("test.glb", &file.to_glb())?.import(&[], &Default::default())
}

fn load(path: impl AsRef<std::path::Path>) -> Imported {
    throng_gltf::load(path, &Default::default()).unwrap()
}

/// Every vertex after morphing and skinning, as a vertex shader would put it.
fn vertices(imported: &Imported, program: &Program, morph_weights: &[f32]) -> Vec<Vec3> {
    let (mut palette, mut vertices) = (Vec::<Mat4>::new(), Vec::new());
    Evaluator::default()
        .evaluate(program)
        .append_palette(&mut palette);
    for piece in imported.parts.iter().flat_map(|part| &part.pieces) {
        let geometry = &imported.geometries[piece.geometry];
        for (vertex, &position) in geometry.positions.iter().enumerate() {
            let morphs = geometry
                .morphs
                .iter()
                .zip(&morph_weights[piece.morphs.clone()]);
            let position = Vec3::from(position)
                + morphs
                    .map(|(deltas, weight)| Vec3::from(deltas[vertex][0]) * weight)
                    .sum::<Vec3>();
            let influences = geometry.joints[vertex]
                .into_iter()
                .zip(geometry.weights[vertex]);
            let matrix: Mat4 = influences
                .map(|(joint, weight)| palette[piece.palette.start + usize::from(joint)] * weight)
                .sum();
            vertices.push((matrix * position.extend(1.0)).truncate());
        }
    }
    vertices
}

fn at(imported: &Imported, clip: usize, time: f32) -> Program<'_> {
    Program::clip(&imported.model, imported.model.clip_id(clip).unwrap(), time).unwrap()
}
