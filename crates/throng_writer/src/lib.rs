//! Writes small glTF files. Nothing is checked, so tests can write wrong ones too.

use serde_json::{Value, json};

/// A glTF file with one buffer and, to begin with, one scene.
#[derive(Clone, Debug)]
pub struct Gltf {
    /// The document.
    pub json: Value,
    /// The buffer.
    pub bin: Vec<u8>,
}

impl Default for Gltf {
    fn default() -> Self {
        Self {
            json: json!({"asset": {"version": "2.0", "generator": "bevy_throng"}, "scene": 0, "scenes": [{"nodes": []}]}),
            bin: Vec::new(),
        }
    }
}

fn append(list: &mut Value, item: Value) -> usize {
    if !list.is_array() {
        *list = json!([]);
    }
    list.as_array_mut().map_or(0, |items| {
        items.push(item);
        items.len() - 1
    })
}

fn type_name(width: usize) -> &'static str {
    match width {
        1 => "SCALAR",
        2 => "VEC2",
        3 => "VEC3",
        4 => "VEC4",
        _ => "MAT4",
    }
}

impl Gltf {
    /// Appends to a top-level list, and returns the item's index.
    pub fn push(&mut self, section: &str, item: Value) -> usize {
        append(&mut self.json[section], item)
    }

    /// Adds a node under `parent`, or as a root of the first scene.
    pub fn node(&mut self, parent: Option<usize>, node: Value) -> usize {
        let index = self.push("nodes", node);
        match parent {
            Some(parent) => append(&mut self.json["nodes"][parent]["children"], json!(index)),
            None => append(&mut self.json["scenes"][0]["nodes"], json!(index)),
        };
        index
    }

    /// Adds a buffer view of these values.
    pub fn view<T: bytemuck::Pod>(&mut self, values: &[T]) -> usize {
        let view =
            json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": size_of_val(values)});
        self.bin.extend(bytemuck::cast_slice(values));
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    /// Adds an accessor of floats, with the bounds that positions and times need.
    pub fn floats<const N: usize>(&mut self, values: &[[f32; N]]) -> usize {
        let view = self.view(values.as_flattened());
        let mut accessor = json!({"bufferView": view, "componentType": 5126, "count": values.len(), "type": type_name(N)});
        if N == 1 || N == 3 {
            let extreme = |pick: fn(f32, f32) -> f32| {
                (0..N)
                    .map(|lane| values.iter().map(|value| value[lane]).reduce(pick))
                    .collect::<Vec<_>>()
            };
            (accessor["min"], accessor["max"]) =
                (json!(extreme(f32::min)), json!(extreme(f32::max)));
        }
        self.push("accessors", accessor)
    }

    /// Adds an accessor of 16-bit integers.
    pub fn shorts<const N: usize>(&mut self, values: &[[u16; N]]) -> usize {
        let view = self.view(values.as_flattened());
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": 5123, "count": values.len(), "type": type_name(N)}),
        )
    }

    /// Adds a channel to an animation, from the accessors of its times and values.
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
        let sampler = append(
            &mut animation["samplers"],
            json!({"input": times, "output": values, "interpolation": interpolation}),
        );
        append(
            &mut animation["channels"],
            json!({"sampler": sampler, "target": {"node": node, "path": path}}),
        );
    }

    /// The text of a .gltf whose buffer is at `uri`.
    pub fn to_gltf(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.bin.len(), "uri": uri}]);
        format!("{json:#}")
    }

    /// The bytes of a .glb.
    pub fn to_glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.bin.len()}]);
        let mut text = json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let total = 28 + text.len() + self.bin.len();
        [
            &b"glTF"[..],
            &word(2),
            &word(total),
            &word(text.len()),
            b"JSON",
            &text,
            &word(self.bin.len()),
            b"BIN\0",
            &self.bin,
        ]
        .concat()
    }
}
