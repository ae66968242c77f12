//! Finds a model's clips, or its bones, by name, index or id, and says what is wrong if it cannot.

use std::collections::HashMap;

use smol_str::SmolStr;

use crate::error::{AnimationError, Item};
use crate::id::{ItemRef, Tag};
use crate::suggestion::{NamesHash, nearest_name};

/// The names of all clips, or of all bones, of one model.
#[derive(Debug)]
pub(crate) struct NameIndex {
    /// The model's file, which errors name.
    file: SmolStr,
    /// What kind of thing is listed.
    item: Item,
    /// One entry for each item, in the model's order.
    entries: Vec<Entry>,
    /// The index of the first item with each name. The empty name is not listed.
    first_by_name: HashMap<SmolStr, usize>,
    names_hash: NamesHash,
}

#[derive(Debug)]
struct Entry {
    name: SmolStr,
    tag: Tag,
}

impl NameIndex {
    pub(crate) fn new<'a>(
        file: &str,
        item: Item,
        names: impl ExactSizeIterator<Item = &'a str>,
    ) -> Self {
        let mut entries = Vec::with_capacity(names.len());
        let mut first_by_name = HashMap::with_capacity(names.len());
        for (index, name) in names.enumerate() {
            let tag = Tag::new(file, name);
            let name = SmolStr::from(name);
            if !name.is_empty() {
                first_by_name.entry(name.clone()).or_insert(index);
            }
            entries.push(Entry { name, tag });
        }
        Self {
            file: file.into(),
            item,
            names_hash: NamesHash::new(entries.iter().map(|entry| entry.name.as_str())),
            entries,
            first_by_name,
        }
    }

    /// Lets the item at `index` be found by a second name, unless that is taken.
    pub(crate) fn add_alias(&mut self, alias: &SmolStr, index: usize) {
        self.first_by_name.entry(alias.clone()).or_insert(index);
    }

    /// The tag that an id of the item at `index` carries.
    pub(crate) fn tag(&self, index: usize) -> Tag {
        self.entries[index].tag
    }

    /// The index of the item that `item_ref` names.
    pub(crate) fn find(&self, item_ref: ItemRef) -> Result<usize, AnimationError> {
        match item_ref {
            ItemRef::Name(name) => self.find_name(name),
            ItemRef::Index(index) => self.check_index(index),
            ItemRef::Id { index, tag } => self.find_id(index, tag),
        }
    }

    fn find_name(&self, name: &str) -> Result<usize, AnimationError> {
        let index = self.first_by_name.get(name).copied();
        index.ok_or_else(|| self.unknown_name(name))
    }

    /// Like [`AnimationError::unknown_name`], but a repeated mistake does not read the names again.
    #[cold]
    fn unknown_name(&self, name: &str) -> AnimationError {
        let names = self.entries.iter().map(|entry| entry.name.as_str());
        let nearest_index = nearest_name(name, self.names_hash, names);
        let nearest = nearest_index.and_then(|index| self.entries.get(index));
        AnimationError::UnknownName {
            file: self.file.clone(),
            item: self.item,
            name: name.into(),
            nearest: nearest.map(|entry| entry.name.clone()),
            count: self.entries.len(),
        }
    }

    fn check_index(&self, index: usize) -> Result<usize, AnimationError> {
        if index < self.entries.len() {
            return Ok(index);
        }
        Err(AnimationError::UnknownIndex {
            file: self.file.clone(),
            item: self.item,
            index,
            count: self.entries.len(),
        })
    }

    fn find_id(&self, index: usize, tag: Tag) -> Result<usize, AnimationError> {
        let has_tag = |entry: &Entry| entry.tag == tag;
        if self.entries.get(index).is_some_and(has_tag) {
            return Ok(index);
        }
        // A reload may have moved the item.
        let new_index = self.entries.iter().position(has_tag);
        new_index.ok_or_else(|| AnimationError::ForeignId {
            file: self.file.clone(),
            item: self.item,
        })
    }
}
