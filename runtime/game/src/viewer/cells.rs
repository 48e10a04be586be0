//! Reading the cells that a panel or a view gave `ui.output`. Nothing in them is trusted.

use modstep_core::FaultKind;

/// The most bytes in one text of a mod's.
pub(super) const TEXT_BYTES_MAX: usize = 4096;

/// Why a mod's output is dropped.
pub(super) type BadOutput = (FaultKind, String);

#[cold]
pub(super) fn invalid(reason: impl Into<String>) -> BadOutput {
    (FaultKind::InvalidCall, reason.into())
}

#[cold]
pub(super) fn too_many(what: &str, max: usize) -> BadOutput {
    (FaultKind::QuotaExceeded, format!("it passed the limit of {max} {what}"))
}

/// The cells that have not been read yet.
pub(super) struct Cells<'a>(pub &'a [i64]);

impl<'a> Cells<'a> {
    /// The number of the next instruction, and its cells.
    #[inline]
    pub fn instruction(&mut self) -> Result<Option<(i64, Self)>, BadOutput> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let [number, length] = self.array()?;
        Ok(Some((number, Self(self.take(length)?))))
    }

    #[inline]
    pub fn cell(&mut self) -> Result<i64, BadOutput> {
        self.array().map(|[cell]| cell)
    }

    #[inline]
    pub fn array<const COUNT: usize>(&mut self) -> Result<[i64; COUNT], BadOutput> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*first)
    }

    #[inline]
    pub fn text(&mut self) -> Result<&'a str, BadOutput> {
        let length = usize::try_from(self.cell()?).ok().filter(|length| *length <= TEXT_BYTES_MAX);
        let length = length.ok_or_else(|| too_many("bytes in one text", TEXT_BYTES_MAX))?;
        let bytes: &[u8] = bytemuck::cast_slice(self.take(length.div_ceil(8) as i64)?);
        str::from_utf8(&bytes[..length]).map_err(|_| invalid("a text in its output is not UTF-8"))
    }

    pub fn rest(&mut self) -> &'a [i64] {
        std::mem::take(&mut self.0)
    }

    #[inline]
    pub fn finish(self, number: i64) -> Result<(), BadOutput> {
        match self.0.len() {
            0 => Ok(()),
            extra => Err(invalid(format!("instruction {number} in its output has {extra} cells too many"))),
        }
    }

    #[inline]
    fn take(&mut self, count: i64) -> Result<&'a [i64], BadOutput> {
        let count = usize::try_from(count).ok();
        count.and_then(|count| self.0.split_off(..count)).ok_or_else(cut_short)
    }
}

#[cold]
fn cut_short() -> BadOutput {
    invalid("an instruction in its output is cut short")
}
