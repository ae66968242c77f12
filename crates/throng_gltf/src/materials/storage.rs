//! Finds the part of a file's binary data that its images need.

use std::collections::{HashMap, HashSet};

use gltf::json;
use serde_json::{Value, json};

use crate::buffers::BufferSource;
use crate::document::Document;

/// The JSON of the buffers and buffer views that a file's images are stored in.
///
/// Buffers are most of a file, and a loader reads every one that is listed. So only those that hold
/// an image are kept, and each source only once.
#[derive(Default)]
pub(super) struct ImageStorage {
    pub(super) buffers: Vec<Value>,
    /// Every view keeps its index, since the images refer to it.
    pub(super) views: Vec<Value>,
    pub(super) uses_binary_chunk: bool,
}

impl ImageStorage {
    pub(super) fn new(document: &Document) -> Self {
        let images: Vec<json::Image> = document.section("images").unwrap_or_default();
        let image_views: HashSet<usize> = images
            .iter()
            .filter_map(|image| Some(image.buffer_view?.value()))
            .collect();
        let views: Vec<json::buffer::View> = document.section("bufferViews").unwrap_or_default();

        let mut storage = Self::default();
        let mut index_of_source = HashMap::new();
        for (view_index, view) in views.iter().enumerate() {
            let buffer = document.buffers.list.get(view.buffer.value());
            let Some(buffer) = buffer.filter(|_| image_views.contains(&view_index)) else {
                // This stands in for a view that holds no image.
                storage.views.push(json!({"buffer": 0, "byteLength": 1}));
                continue;
            };

            let next_index = storage.buffers.len();
            let buffer_index = *index_of_source.entry(buffer.source).or_insert(next_index);
            if buffer_index == next_index {
                let mut kept = json!({"byteLength": buffer.declared_length});
                if let Some(uri) = &buffer.uri {
                    kept["uri"] = json!(uri);
                }
                storage.buffers.push(kept);
                storage.uses_binary_chunk |= buffer.source == BufferSource::BinaryChunk;
            }
            let kept_view = json!({
                "buffer": buffer_index,
                "byteOffset": view.byte_offset.map_or(0, |offset| offset.0),
                "byteLength": view.byte_length.0,
            });
            storage.views.push(kept_view);
        }
        storage
    }
}
