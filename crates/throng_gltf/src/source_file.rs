//! The bytes of a file in any format that can be imported, as glTF.

use std::borrow::Cow;

use crate::document::Document;
use crate::error::ImportError;

/// A .gltf, .glb or .vrm as it is, or with the cargo feature `fbx`, an FBX file that has been converted.
///
/// ```no_run
/// # let bytes = Vec::new();
/// let file = throng_gltf::SourceFile::new("Knight.fbx", &bytes)?;
/// let knight = file.document()?.import(&[], &Default::default())?;
/// # Ok::<(), throng_gltf::ImportError>(())
/// ```
pub struct SourceFile<'a> {
    name: &'a str,
    gltf: Cow<'a, [u8]>,
    /// The length of the file itself, which is what its limit on memory goes by.
    length: usize,
}

impl<'a> SourceFile<'a> {
    /// The format is told by the bytes. `name` is what errors will call the file.
    pub fn new(name: &'a str, bytes: &'a [u8]) -> Result<Self, ImportError> {
        let length = bytes.len();
        let gltf = Cow::Borrowed(bytes);
        #[cfg(feature = "fbx")]
        let gltf = convert_fbx(gltf).map_err(|cause| ImportError::new(name, cause))?;
        Ok(Self { name, gltf, length })
    }

    /// Opens it, as [`Document::parse`] does.
    pub fn document(&self) -> Result<Document<'_>, ImportError> {
        let mut document = Document::parse(self.name, &self.gltf)?;
        document.file_bytes = self.length;
        Ok(document)
    }
}

#[cfg(feature = "fbx")]
fn convert_fbx(bytes: Cow<[u8]>) -> Result<Cow<[u8]>, crate::error::Cause> {
    use throng_fbx::FbxError;

    if !throng_fbx::is_fbx(&bytes) {
        return Ok(bytes);
    }
    // The file as it is read and the result are both in memory, so each may take half.
    let budget = crate::budget::Budget::for_input(bytes.len());
    match throng_fbx::to_glb(&bytes, budget.remaining() as usize / 2) {
        Ok(glb) => Ok(Cow::Owned(glb)),
        Err(FbxError::TooLarge) => Err(budget.exceeded_by("its FBX data".into())),
        Err(FbxError::Damaged(reason)) => Err(crate::error::Cause::DamagedFbx(reason)),
    }
}
