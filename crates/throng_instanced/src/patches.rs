//! The changes that one thread has found in one frame.

use bytemuck::{cast, cast_slice};

use crate::layout::{Patch, Row, Unit, units_in};

const ROW_UNITS: usize = units_in::<Row>() as usize;

/// New values for scattered units of the rows and the catalog. In one frame, no two may be for the
/// same unit.
#[derive(Debug, Default)]
pub struct Patches {
    rows: Vec<Patch>,
    catalog: Vec<Patch>,
}

impl Patches {
    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.catalog.clear();
    }

    /// Changes the row with this index. Only the units that differ from `sent`, which is what the
    /// GPU has if that is known, are uploaded.
    #[inline]
    pub fn set_row(&mut self, index: u32, row: &Row, sent: Option<&Row>) {
        let units: [Unit; ROW_UNITS] = cast(*row);
        let sent_units: Option<&[Unit; ROW_UNITS]> = sent.map(bytemuck::cast_ref);
        for (place, words) in units.into_iter().enumerate() {
            if sent_units.is_none_or(|sent_units| sent_units[place] != words) {
                let address = index * ROW_UNITS as u32 + place as u32;
                self.rows.push(Patch { address, words });
            }
        }
    }

    /// Changes one unit of the catalog.
    #[inline]
    pub fn set_catalog_unit(&mut self, address: u32, words: Unit) {
        self.catalog.push(Patch { address, words });
    }

    pub(crate) fn row_bytes(&self) -> &[u8] {
        cast_slice(&self.rows)
    }

    pub(crate) fn catalog_bytes(&self) -> &[u8] {
        cast_slice(&self.catalog)
    }
}
