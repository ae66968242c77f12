//! Runs the steps of an import in order, and holds its entry points and its result.
//!
//! The steps are: find the data in the buffers, make joints of the scene's nodes, make parts of its
//! meshes, build the rig from both, then read each animation and bake it for that rig.
//!
//! The *rig* is the skeleton, with the inverse bind matrices of its skins. To *bake* an animation
//! is to pack its keys into a [`Clip`], the compact form that playback reads.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use gltf::json;
use throng_core::{Clip, ClipCurves, Model, Rig, SpringChain, backend};

use crate::accessor::Accessors;
use crate::animation::{Animation, AnimationReader};
use crate::budget::Budget;
use crate::document::Document;
use crate::error::{Cause, ImportError};
use crate::geometry::Geometry;
use crate::hierarchy::Hierarchy;
use crate::materials::{check_images, read_texturings};
use crate::mesh::Mesh;
use crate::options::ImportOptions;
use crate::parts::{NodeExtensions, Part, PartSource, read_parts};
use crate::scene::{Scene, choose_scene};
use crate::source_file::SourceFile;
use crate::vrm::Avatar;
use crate::warning::{Warning, Warnings};
use crate::{compression, extensions};

/// What a clip is charged to the import's budget for each joint of the rig, animated or not.
const CLIP_BYTES_PER_JOINT: u64 = 32;

/// What each JSON object is charged. Parsed, even `{}` can take this much, as a node or a material.
const OBJECT_BYTES: u64 = 768;

/// All that a character needs from a file, except its materials.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported {
    /// The rig and the baked clips.
    pub model: Arc<Model>,
    /// For each joint, the index of its node in the file. Only a root that turns the model round
    /// has none: that of [`ImportOptions::face_negative_z`], or of VRM 0.x.
    pub nodes: Vec<Option<usize>>,
    /// What is drawn: a part for each visible node of the scene that has a mesh.
    pub parts: Vec<Part>,
    /// The vertices that the parts' pieces refer to.
    pub geometries: Vec<Geometry>,
    /// Each clip's keys as the file has them. Empty unless [`ImportOptions::keep_curves`] is set.
    pub curves: Vec<ClipCurves>,
    /// The spring bones of a VRM avatar.
    pub springs: Vec<SpringChain>,
    /// What was put right or left out, each once.
    pub warnings: Vec<Warning>,
    /// What is left of the memory that the file may unpack to. Its levels of detail must fit in it.
    #[doc(hidden)]
    pub spare_bytes: u64,
}

/// Imports a file from the file system, in any format that [`SourceFile`] takes.
pub fn load(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Imported, ImportError> {
    let path = path.as_ref();
    let file_name = path.display().to_string();
    let fail = |cause| ImportError::new(&file_name, cause);

    let bytes = read_ordinary_file(path).map_err(|error| fail(Cause::Unreadable(error)))?;
    let file = SourceFile::new(&file_name, &bytes)?;
    let document = file.document()?;

    let folder = path.with_file_name("");
    let mut external = Vec::new();
    for name in document.external_buffers() {
        let buffer = read_ordinary_file(&folder.join(&name))
            .map_err(|error| fail(Cause::UnreadableBuffer(name, error.to_string())))?;
        external.push(buffer);
    }
    document.import(&external, options)
}

/// Reads a file, but refuses devices and pipes. A glTF file could name one as a buffer, and reading
/// it might never end.
fn read_ordinary_file(path: &Path) -> std::io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(std::io::Error::other("it is not an ordinary file"));
    }
    // The kernel's files pass for ordinary ones of length zero, and some of them never end either.
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(metadata.len()).unwrap_or(usize::MAX))?;
    File::open(path)?
        .take(metadata.len())
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Document<'_> {
    /// Imports the file. `external` holds the bytes of each of [`Self::external_buffers`].
    pub fn import(
        &self,
        external: &[Vec<u8>],
        options: &ImportOptions,
    ) -> Result<Imported, ImportError> {
        import(self, external, options).map_err(|cause| ImportError::new(&self.file_name, cause))
    }
}

fn import(
    document: &Document,
    external: &[Vec<u8>],
    options: &ImportOptions,
) -> Result<Imported, Cause> {
    let accessors = open_accessors(document, external)?;
    let mut warnings = Warnings::default();
    for list in ["extensionsUsed", "extensionsRequired"] {
        extensions::warn_of_ignored(document.section(list)?, &mut warnings);
    }

    // Make joints of the scene's nodes.
    let nodes: Vec<json::Node> = document.section("nodes")?;
    let skins: Vec<json::Skin> = document.section("skins")?;
    let meshes: Vec<Mesh> = document.section("meshes")?;
    let scenes: Vec<Scene> = document.section("scenes")?;
    let default_scene: Option<usize> = document.section("scene")?;
    let scene = choose_scene(&scenes, default_scene, &options.scene)?;
    let avatar = Avatar::of(document);
    let is_turned_round = options.face_negative_z != avatar.faces_negative_z;
    let hierarchy = Hierarchy::new(&nodes, &skins, &meshes, scene, is_turned_round)?;

    // Make parts of its meshes. They give the rig its palette and its morph targets.
    let texturings = read_texturings(document)?;
    let node_extensions: Vec<NodeExtensions> = document.section("nodes")?;
    let source = PartSource {
        nodes: &nodes,
        node_extensions: &node_extensions,
        meshes: &meshes,
        skins: &skins,
        texturings: &texturings,
        hierarchy: &hierarchy,
        accessors: &accessors,
    };
    let scene_parts = read_parts(&source, &mut warnings)?;
    let morph_list = scene_parts.morph_list;
    let rig = Rig::new(hierarchy.joints, scene_parts.binds, morph_list.morphs)
        .map_err(|error| Cause::Unusable("its scene".into(), error))?
        .with_roles(avatar.roles(&hierarchy.joint_of_node));
    let springs = avatar.springs(&rig, &hierarchy.joint_of_node, &mut warnings);

    // Bake the animations for that rig.
    let animations: Vec<Animation> = document.section("animations")?;
    let reader = AnimationReader::new(
        &accessors,
        &hierarchy.joint_of_node,
        &morph_list.range_of_node,
    );
    let budget = &accessors.budget;
    let mut baked = bake_clips(&animations, reader, &rig, options, budget, &mut warnings)?;
    backend::name_by_file(&mut baked.clips, &document.file_name);

    let clips = baked.clips.into_iter().map(Arc::new).collect();
    let model = Model::new(&document.file_name, Arc::new(rig), clips);
    Ok(Imported {
        model: Arc::new(model),
        nodes: hierarchy.node_of_joint,
        parts: scene_parts.parts,
        geometries: scene_parts.geometries,
        curves: baked.kept_curves,
        springs,
        warnings: warnings.into_vec(),
        spare_bytes: budget.remaining(),
    })
}

/// Gathers the file's binary data, with a budget that is in proportion to its size.
fn open_accessors<'a>(
    document: &'a Document,
    external: &'a [Vec<u8>],
) -> Result<Accessors<'a>, Cause> {
    let external_bytes: usize = external.iter().map(Vec::len).sum();
    let budget = Budget::for_input(document.file_bytes + external_bytes);
    let object_count = document.max_object_count();
    budget.charge(object_count as u64 * OBJECT_BYTES, || {
        format!("its JSON, with {object_count} objects,")
    })?;

    let mut accessors = Accessors {
        accessors: document.section("accessors")?,
        views: document.section("bufferViews")?,
        buffers: document.buffers.contents(document.binary_chunk, external)?,
        budget,
    };
    compression::unpack(document, &mut accessors)?;
    check_images(document, &accessors)?;
    Ok(accessors)
}

#[derive(Default)]
struct BakedClips {
    clips: Vec<Clip>,
    /// The curves that each clip was baked from, if the options ask for them.
    kept_curves: Vec<ClipCurves>,
}

/// Reads and bakes one animation at a time, so that the curves of all are not in memory at once.
fn bake_clips(
    animations: &[Animation],
    mut reader: AnimationReader,
    rig: &Rig,
    options: &ImportOptions,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<BakedClips, Cause> {
    let bytes_per_clip = rig.joints().len() as u64 * CLIP_BYTES_PER_JOINT;
    let mut baked = BakedClips::default();
    let mut names = HashSet::new();
    for (index, animation) in animations.iter().enumerate() {
        budget.charge(bytes_per_clip, || format!("clip {index}"))?;
        let curves = reader.read(index, animation, warnings)?;

        let is_new_name = names.insert(curves.name.clone());
        if !is_new_name && !curves.name.is_empty() {
            warnings.add(Warning::DuplicateClipName(curves.name.clone()));
        }

        let clip = Clip::bake(rig, &curves, options.error_bound)
            .map_err(|error| Cause::Unusable(format!("clip {index} {:?}", curves.name), error))?;
        baked.clips.push(clip);
        if options.keep_curves {
            baked.kept_curves.push(curves);
        }
    }
    Ok(baked)
}
