//! Writes glTF files, for the FBX converter, the tests and the generator of the project's own models.
//! This crate is internal to `bevy_throng`.
//!
//! A [`Gltf`] is the file's JSON and its one buffer. Its methods add the things that refer to each
//! other by index, and return that index. Anything else is set through [`Gltf::json`]. Nothing is
//! checked, so tests can write wrong files too.

use serde_json::{Value, json};

/// glTF's codes for the types of an accessor's numbers.
const UNSIGNED_SHORT: u32 = 5123;
const FLOAT: u32 = 5126;

/// Buffer views, and the chunks of a .glb, start at multiples of this many bytes.
const ALIGNMENT: usize = 4;

const GLB_VERSION: u32 = 2;
const GLB_HEADER_BYTES: usize = 12;
const GLB_CHUNK_HEADER_BYTES: usize = 8;

/// A glTF file with one buffer and, to begin with, one empty scene.
#[derive(Clone, Debug)]
pub struct Gltf {
    /// The document. Its `buffers` are filled in when the file is written.
    pub json: Value,
    /// The bytes of the buffer.
    pub bin: Vec<u8>,
}

impl Default for Gltf {
    fn default() -> Self {
        let json = json!({
            "asset": {"version": "2.0", "generator": "bevy_throng"},
            "scene": 0,
            "scenes": [{"nodes": []}],
        });
        Self {
            json,
            bin: Vec::new(),
        }
    }
}

impl Gltf {
    /// Appends to a top-level list, such as `meshes`, and returns the item's index.
    pub fn push(&mut self, section: &str, item: Value) -> usize {
        append(&mut self.json[section], item)
    }

    /// Adds a node under `parent`, or as a root of the first scene, and returns its index.
    pub fn node(&mut self, parent: Option<usize>, node: Value) -> usize {
        let index = self.push("nodes", node);
        let siblings = match parent {
            Some(parent) => &mut self.json["nodes"][parent]["children"],
            None => &mut self.json["scenes"][0]["nodes"],
        };
        append(siblings, json!(index));
        index
    }

    /// Adds these values to the buffer, and returns the index of a buffer view of them.
    pub fn view<T: bytemuck::Pod>(&mut self, values: &[T]) -> usize {
        let view = json!({
            "buffer": 0,
            "byteOffset": self.bin.len(),
            "byteLength": size_of_val(values),
        });
        self.bin.extend(bytemuck::cast_slice(values));
        pad(&mut self.bin, 0);
        self.push("bufferViews", view)
    }

    /// Adds an accessor whose elements are `N` floats, and returns its index.
    pub fn floats<const N: usize>(&mut self, values: &[[f32; N]]) -> usize {
        let mut accessor = self.accessor_of(values, FLOAT);
        // glTF requires bounds on key times and on positions, so all scalars and VEC3s get them.
        if N == 1 || N == 3 {
            accessor["min"] = json!(reduce_components(values, f32::min));
            accessor["max"] = json!(reduce_components(values, f32::max));
        }
        self.push("accessors", accessor)
    }

    /// Adds an accessor whose elements are `N` 16-bit integers, and returns its index.
    pub fn shorts<const N: usize>(&mut self, values: &[[u16; N]]) -> usize {
        let accessor = self.accessor_of(values, UNSIGNED_SHORT);
        self.push("accessors", accessor)
    }

    /// Adds the values to the buffer, and returns the JSON of an accessor for them.
    fn accessor_of<T: bytemuck::Pod, const N: usize>(
        &mut self,
        values: &[[T; N]],
        component_type: u32,
    ) -> Value {
        let view = self.view(values.as_flattened());
        let element_type = match N {
            1 => "SCALAR",
            2 => "VEC2",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        json!({
            "bufferView": view,
            "componentType": component_type,
            "count": values.len(),
            "type": element_type,
        })
    }

    /// Adds a channel, with a sampler of its own, to the animation at index `animation`.
    ///
    /// `path` and `interpolation` are glTF's words, such as `rotation` and `LINEAR`. `times` and
    /// `values` are the indices of accessors.
    pub fn channel(
        &mut self,
        animation: usize,
        node: usize,
        path: &str,
        interpolation: &str,
        times: usize,
        values: usize,
    ) {
        let animation = &mut self.json["animations"][animation];
        let sampler = json!({"input": times, "output": values, "interpolation": interpolation});
        let sampler_index = append(&mut animation["samplers"], sampler);
        let channel = json!({"sampler": sampler_index, "target": {"node": node, "path": path}});
        append(&mut animation["channels"], channel);
    }

    /// Returns the text of a .gltf whose buffer is at `uri`. The caller writes [`Self::bin`] there.
    pub fn to_gltf(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.bin.len(), "uri": uri}]);
        format!("{json:#}")
    }

    /// Returns the bytes of a .glb: a header, a chunk of JSON, and a chunk that is the buffer.
    pub fn to_glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        // A file that was read back may list further buffers, as one that meshopt has compressed does.
        match json["buffers"].get_mut(0) {
            Some(first) => *first = json!({"byteLength": self.bin.len()}),
            None => json["buffers"] = json!([{"byteLength": self.bin.len()}]),
        }
        let mut text = json.to_string().into_bytes();
        pad(&mut text, b' ');

        let length = GLB_HEADER_BYTES + 2 * GLB_CHUNK_HEADER_BYTES + text.len() + self.bin.len();
        let mut glb = Vec::with_capacity(length);
        glb.extend(b"glTF");
        glb.extend(GLB_VERSION.to_le_bytes());
        glb.extend((length as u32).to_le_bytes());
        append_chunk(&mut glb, b"JSON", &text);
        append_chunk(&mut glb, b"BIN\0", &self.bin);
        glb
    }
}

/// Appends to a JSON list and returns the item's index. A value that is not a list, such as the
/// null of a missing member, is replaced by one.
fn append(list: &mut Value, item: Value) -> usize {
    if let Value::Array(items) = list {
        items.push(item);
        items.len() - 1
    } else {
        *list = json!([item]);
        0
    }
}

/// Combines each component over all elements. Each result is `None` if there are no elements.
fn reduce_components<const N: usize>(
    elements: &[[f32; N]],
    combine: fn(f32, f32) -> f32,
) -> Vec<Option<f32>> {
    let mut results = Vec::with_capacity(N);
    for component in 0..N {
        let values = elements.iter().map(|element| element[component]);
        results.push(values.reduce(combine));
    }
    results
}

/// Pads `bytes` to a multiple of [`ALIGNMENT`].
fn pad(bytes: &mut Vec<u8>, filler: u8) {
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), filler);
}

fn append_chunk(glb: &mut Vec<u8>, chunk_type: &[u8; 4], contents: &[u8]) {
    glb.extend((contents.len() as u32).to_le_bytes());
    glb.extend(chunk_type);
    glb.extend(contents);
}
