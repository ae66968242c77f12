//! Puts the steps of an import in order.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use gltf::json;
use serde::de::IgnoredAny;
use throng_core::{Clip, ClipCurves, Model, Rig};

use crate::accessor::Accessors;
use crate::animation::{Animation, Reader};
use crate::document::Document;
use crate::error::{Cause, ImportError, Warning, Warnings};
use crate::geometry::Geometry;
use crate::hierarchy::{Hierarchy, Scene, scene_roots};
use crate::options::ImportOptions;
use crate::parts::{Mesh, Part, Parts, Source};

/// All that a character needs from a file, bar its materials.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported {
    /// The rig and the baked clips.
    pub model: Arc<Model>,
    /// For each joint, the index of its node in the file.
    pub nodes: Vec<Option<usize>>,
    /// What is drawn.
    pub parts: Vec<Part>,
    /// The vertices that the parts' pieces refer to.
    pub geometries: Vec<Geometry>,
    /// Each clip's keys as the file has them, if [`ImportOptions::keep_curves`] is set.
    pub curves: Vec<ClipCurves>,
    /// What was put right or left out, each once.
    pub warnings: Vec<Warning>,
}

/// Imports a .gltf or .glb from the file system.
pub fn load(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Imported, ImportError> {
    let (path, file) = (path.as_ref(), path.as_ref().display().to_string());
    let bytes =
        read_file(path).map_err(|error| ImportError::new(&file, Cause::Unreadable(error)))?;
    let document = Document::parse(&file, &bytes)?;
    let external = document.external_buffers().into_iter().map(|name| {
        read_file(&path.with_file_name("").join(&name)).map_err(|error| {
            ImportError::new(&file, Cause::UnreadableBuffer(name, error.to_string()))
        })
    });
    document.import(&external.collect::<Result<Vec<_>, _>>()?, options)
}

/// Refuses devices and pipes, which a file could name as a buffer and which may never end.
fn read_file(path: &Path) -> std::io::Result<Vec<u8>> {
    if path.metadata()?.is_file() {
        std::fs::read(path)
    } else {
        Err(std::io::Error::other("it is not an ordinary file"))
    }
}

impl Document<'_> {
    /// Imports the file. `external` holds the bytes of each of [`Self::external_buffers`].
    pub fn import(
        &self,
        external: &[Vec<u8>],
        options: &ImportOptions,
    ) -> Result<Imported, ImportError> {
        self.try_import(external, options)
            .map_err(|cause| ImportError::new(&self.file, cause))
    }

    fn try_import(&self, external: &[Vec<u8>], options: &ImportOptions) -> Result<Imported, Cause> {
        let input_bytes = self.size + external.iter().map(Vec::len).sum::<usize>();
        let accessors = Accessors::new(
            self.section("accessors")?,
            self.section("bufferViews")?,
            self.buffers(external)?,
            input_bytes,
        );
        accessors.check_images(&self.section::<Vec<_>>("images")?)?;
        let nodes: Vec<json::Node> = self.section("nodes")?;
        let skins: Vec<json::Skin> = self.section("skins")?;
        let meshes: Vec<Mesh> = self.section("meshes")?;
        let scenes: Vec<Scene> = self.section("scenes")?;
        let mut warnings = Warnings::default();

        let roots = scene_roots(&scenes, self.section("scene")?, &options.scene)?;
        let wholly_skinned: Vec<_> = meshes.iter().map(Mesh::is_wholly_skinned).collect();
        let only_holds_skin = |node: &json::Node| {
            node.skin.is_some()
                && node
                    .mesh
                    .is_some_and(|mesh| wholly_skinned.get(mesh.value()) == Some(&true))
        };
        let hierarchy = Hierarchy::new(&nodes, &skins, roots, options, only_holds_skin)?;
        let material_count = self.section::<Vec<IgnoredAny>>("materials")?.len();
        let source = Source {
            nodes: &nodes,
            meshes: &meshes,
            skins: &skins,
            material_count,
            hierarchy: &hierarchy,
            accessors: &accessors,
        };
        let parts = Parts::read(&source, &mut warnings)?;
        let rig = Rig::new(hierarchy.joints, parts.binds, parts.morphs)
            .map_err(|error| Cause::Unusable("its scene".into(), error))?;

        let mut reader = Reader {
            accessors: &accessors,
            joint_of: &hierarchy.joint_of,
            node_morphs: &parts.node_morphs,
            times: HashMap::new(),
        };
        let (mut clips, mut curves, mut names) = (Vec::new(), Vec::new(), HashSet::new());
        for (index, animation) in self
            .section::<Vec<Animation>>("animations")?
            .iter()
            .enumerate()
        {
            accessors.charge(rig.joints().len() as u64 * 32, || format!("clip {index}"))?;
            let read = reader.read(index, animation, &mut warnings)?;
            if !read.name.is_empty() && !names.insert(read.name.clone()) {
                warnings.add(Warning::DuplicateClipName(read.name.clone()));
            }
            let clip = Clip::bake(&rig, &read, options.error_bound);
            clips.push(Arc::new(clip.map_err(|error| {
                Cause::Unusable(format!("clip {index} {:?}", read.name), error)
            })?));
            curves.extend(options.keep_curves.then_some(read));
        }
        Ok(Imported {
            model: Arc::new(Model::new(&self.file, Arc::new(rig), clips)),
            nodes: hierarchy.nodes,
            parts: parts.parts,
            geometries: parts.geometries,
            curves,
            warnings: warnings.0,
        })
    }
}
