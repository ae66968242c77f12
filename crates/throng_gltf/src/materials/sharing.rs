//! Merges equal textures, and drops those that are not wanted.
//!
//! Bevy's loader decodes an image once for each texture that names it, and exporters often write a
//! texture for each material that uses one atlas.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};

use super::file::MaterialFile;
use super::slots::{remove_slots, slots_of};

/// Two textures are the same to a loader if these are.
#[derive(PartialEq, Eq, Hash)]
struct TextureKey {
    /// The index of the first image with the same data.
    image: usize,
    sampler: Option<u64>,
    /// The slots that use it, which decide whether it is read as colour.
    slot_names: BTreeSet<String>,
}

impl MaterialFile<'_> {
    /// Keeps only the distinct textures and images that some material uses. A slot whose image is
    /// in `left_out`, which holds indices from before this call, is removed.
    ///
    /// If a texture or an image is not there at all, nothing changes, and the loader reports it.
    pub fn share_textures(&mut self, left_out: &[usize]) {
        let left_out: BTreeSet<usize> = left_out.iter().copied().collect();
        let first_equal_images = first_equal_images(self.items("images"));

        // List the textures and images that stay, and find the new index of each old texture.
        let mut textures = Vec::new();
        let mut images = Vec::new();
        let mut index_of_key = HashMap::new();
        let mut index_of_image = HashMap::new();
        let mut new_indices = BTreeMap::new();
        for (old_index, slot_names) in self.slot_names_by_texture() {
            let Some(texture) = self.items("textures").get(old_index) else {
                return;
            };
            let Some(source) =
                index_in(&texture["source"]).filter(|&source| source < first_equal_images.len())
            else {
                return;
            };
            if left_out.contains(&source) {
                continue;
            }
            let image = first_equal_images[source];
            let key = TextureKey {
                image,
                sampler: texture["sampler"].as_u64(),
                slot_names,
            };
            let next_texture = textures.len();
            let new_index = *index_of_key.entry(key).or_insert(next_texture);
            if new_index == next_texture {
                let next_image = images.len();
                let new_source = *index_of_image.entry(image).or_insert(next_image);
                if new_source == next_image {
                    images.push(self.items("images")[image].clone());
                }
                textures.push(json!({"source": new_source, "sampler": texture["sampler"]}));
            }
            new_indices.insert(old_index, new_index);
        }

        // Point the materials at them.
        for material in self.items_mut("materials") {
            let new_index_of = |info: &Value| new_indices.get(&index_in(&info["index"])?).copied();
            remove_slots(material, &|info| new_index_of(info).is_none());
            for slot in slots_of(material) {
                slot.info["index"] = new_index_of(slot.info).into();
            }
        }
        self.set_items("textures", textures);
        self.set_items("images", images);
    }

    /// For each texture that some material uses, the names of the slots that it is in.
    fn slot_names_by_texture(&mut self) -> BTreeMap<usize, BTreeSet<String>> {
        let mut names: BTreeMap<usize, BTreeSet<String>> = BTreeMap::new();
        for slot in self.items_mut("materials").iter_mut().flat_map(slots_of) {
            // A malformed index becomes one that no texture has.
            let texture = index_in(&slot.info["index"]).unwrap_or(usize::MAX);
            names
                .entry(texture)
                .or_default()
                .insert(slot.name.to_owned());
        }
        names
    }
}

/// For each image, the index of the first that has the same URI or buffer view.
fn first_equal_images(images: &[Value]) -> Vec<usize> {
    let mut first_with_data = HashMap::new();
    let mut firsts = Vec::with_capacity(images.len());
    for (index, image) in images.iter().enumerate() {
        let data = (image["uri"].as_str(), image["bufferView"].as_u64());
        firsts.push(*first_with_data.entry(data).or_insert(index));
    }
    firsts
}

/// Reads a JSON number as an index.
pub(super) fn index_in(value: &Value) -> Option<usize> {
    usize::try_from(value.as_u64()?).ok()
}
