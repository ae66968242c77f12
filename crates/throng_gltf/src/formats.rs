//! Recognises other 3D formats, so that an error can say what a file is and how to convert it.

/// How much of a file's start is searched for a format's marks.
const HEAD_BYTES: usize = 4096;

const IMPORT_IN_BLENDER: &str = "Import it into Blender, and use File > Export > glTF 2.0.";
const OPEN_IN_BLENDER: &str = "Open it in Blender, and use File > Export > glTF 2.0.";
const CONVERT_WITH_ASSIMP: &str = "Convert it with `assimp export FILE out.glb`.";
const EXPORT_FROM_ITS_PROGRAM: &str = "Export it as glTF from the program that made it.";
const FBX_ADVICE: &str = if cfg!(feature = "fbx") {
    "It is damaged, or it was not loaded through `throng_gltf::SourceFile`."
} else {
    "Add the feature \"fbx\" to `bevy_throng` in Cargo.toml."
};
const UNPACK: &str = "Unpack it, and load the .gltf or .glb inside.";

struct Format {
    /// What completes "it is ...".
    description: &'static str,
    /// File name extensions, in lower case.
    extensions: &'static [&'static str],
    /// A file is of this format if one of its first lines starts with any of these.
    line_starts: &'static [&'static str],
    advice: &'static str,
}

const FORMATS: [Format; 11] = [
    Format {
        description: "a BVH file",
        extensions: &["bvh"],
        line_starts: &["HIERARCHY"],
        advice: IMPORT_IN_BLENDER,
    },
    Format {
        description: "an FBX file",
        extensions: &["fbx"],
        line_starts: &["Kaydara FBX", "; FBX", "FBXHeaderExtension"],
        advice: FBX_ADVICE,
    },
    Format {
        description: "a Blender file",
        extensions: &["blend", "blend1"],
        line_starts: &["BLENDER"],
        advice: OPEN_IN_BLENDER,
    },
    Format {
        description: "a USD file",
        extensions: &["usd", "usda", "usdc", "usdz"],
        line_starts: &["#usda", "PXR-USDC"],
        advice: IMPORT_IN_BLENDER,
    },
    Format {
        description: "a Collada file",
        extensions: &["dae"],
        line_starts: &["<COLLADA"],
        advice: CONVERT_WITH_ASSIMP,
    },
    Format {
        description: "a PLY file",
        extensions: &["ply"],
        line_starts: &["element vertex "],
        advice: IMPORT_IN_BLENDER,
    },
    Format {
        description: "an STL file",
        extensions: &["stl"],
        line_starts: &["facet normal "],
        advice: IMPORT_IN_BLENDER,
    },
    Format {
        description: "a Wavefront OBJ file",
        extensions: &["obj"],
        line_starts: &["mtllib ", "v "],
        advice: IMPORT_IN_BLENDER,
    },
    Format {
        description: "an Alembic file",
        extensions: &["abc"],
        line_starts: &["Ogawa"],
        advice: IMPORT_IN_BLENDER,
    },
    Format {
        description: "a Maya, 3ds Max or Cinema 4D file",
        extensions: &["ma", "mb", "max", "3ds", "c4d"],
        line_starts: &["//Maya ASCII"],
        advice: EXPORT_FROM_ITS_PROGRAM,
    },
    Format {
        description: "an archive",
        extensions: &["zip", "gz", "7z", "rar"],
        line_starts: &[],
        advice: UNPACK,
    },
];

/// Says what a file that is not JSON is, and how to convert it. Its contents are trusted over its
/// name, which is all there is to go by for binary STL and compressed formats.
pub(crate) fn describe_other_format(file_name: &str, bytes: &[u8]) -> Option<String> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]);
    // This is broken JSON, and the parser's own message says more.
    if head.trim_start().starts_with('{') {
        return None;
    }
    let (_stem, extension) = file_name.rsplit_once('.').unwrap_or_default();
    let extension = extension.to_lowercase();

    let by_contents = FORMATS.iter().find(|format| format.is_marked_in(&head));
    let has_extension = |format: &&Format| format.extensions.contains(&extension.as_str());
    let format = by_contents.or_else(|| FORMATS.iter().find(has_extension))?;
    Some(format!("it is {}. {}", format.description, format.advice))
}

impl Format {
    fn is_marked_in(&self, head: &str) -> bool {
        let mut lines = head.lines().map(str::trim_start);
        lines.any(|line| self.line_starts.iter().any(|start| line.starts_with(start)))
    }
}
