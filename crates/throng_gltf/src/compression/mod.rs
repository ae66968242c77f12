//! Unpacks compressed data into new buffers, and points the file's views and accessors at those. No
//! later step knows that the file was compressed.

mod draco;
mod meshopt;

use crate::accessor::Accessors;
use crate::document::Document;
use crate::error::Cause;
use crate::extensions::DRACO;

pub(crate) fn unpack(document: &Document, accessors: &mut Accessors) -> Result<(), Cause> {
    // Few files are compressed, and this spares the others a second reading of their sections.
    let mentions = |section: &str, word: &str| {
        document
            .section_text(section)
            .is_some_and(|text| text.contains(word))
    };
    if mentions("bufferViews", "_meshopt_compression") {
        meshopt::unpack_views(document, accessors)?;
    }
    if mentions("meshes", DRACO) {
        draco::unpack_primitives(document, accessors)?;
    }
    Ok(())
}
