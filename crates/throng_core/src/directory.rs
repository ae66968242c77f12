//! Finds clips and bones by name, index or id.

use std::collections::HashMap;

use smol_str::SmolStr;

use crate::error::{AnimationError, Item};
use crate::id::{Key, Tag};

#[derive(Debug)]
pub(crate) struct Directory {
    file: SmolStr,
    item: Item,
    entries: Vec<(SmolStr, Tag)>,
    first_by_name: HashMap<SmolStr, usize>,
}

impl Directory {
    pub(crate) fn new<'a>(file: &str, item: Item, names: impl Iterator<Item = &'a str>) -> Self {
        let entries: Vec<_> = names
            .map(|name| (SmolStr::from(name), Tag::new(file, name)))
            .collect();
        let named = entries.iter().enumerate().rev();
        let first_by_name = named
            .filter(|(_, (name, _))| !name.is_empty())
            .map(|(index, (name, _))| (name.clone(), index))
            .collect();
        Self {
            file: file.into(),
            item,
            entries,
            first_by_name,
        }
    }

    pub(crate) fn tag(&self, index: usize) -> Tag {
        self.entries[index].1
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.first_by_name.get(name).copied()
    }

    pub(crate) fn find(&self, key: Key) -> Result<usize, AnimationError> {
        let (item, count) = (self.item, self.entries.len());
        match key {
            Key::Name(name) => self.position(name).ok_or_else(|| {
                let names = self.entries.iter().map(|(name, _)| name.as_str());
                AnimationError::unknown_name(&self.file, item, name, names)
            }),
            Key::Index(index) if index < count => Ok(index),
            Key::Index(index) => Err(AnimationError::UnknownIndex {
                file: self.file.clone(),
                item,
                index,
                count,
            }),
            Key::Id(index, tag) if index < count && self.tag(index) == tag => Ok(index),
            Key::Id(_, tag) => {
                (self.entries.iter().position(|entry| entry.1 == tag)).ok_or_else(|| {
                    AnimationError::ForeignId {
                        file: self.file.clone(),
                        item,
                    }
                })
            }
        }
    }
}
