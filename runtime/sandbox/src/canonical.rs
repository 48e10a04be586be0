//! The canonical ABI's lists, texts and options in a guest's memory, with the checks that it requires.

use std::borrow::Cow;
use std::ops::Range;

use wasmtime::Result;

use crate::abi::TextEncoding;
use crate::failure::Stop;

/// In the encoding `latin1+utf16`, this bit of a length means UTF-16.
const UTF16_FLAG: u32 = 1 << 31;

/// Checks that `count` items of this size are aligned and inside the memory.
#[inline]
fn locate(memory: &[u8], what: &str, address: u32, count: u64, size: u64) -> Result<Range<usize>> {
    let end = u64::from(address) + count * size;
    if end > memory.len() as u64 {
        return Err(Stop::bad_value(format_args!("{what} is out of bounds of its memory")));
    }
    if u64::from(address) % size != 0 {
        return Err(Stop::bad_value(format_args!("{what} is not aligned to {size} bytes")));
    }
    Ok(address as usize..end as usize)
}

/// A list of cells, where it lies.
#[inline]
pub(crate) fn cells(memory: &[u8], address: u32, length: u32) -> Result<&[i64]> {
    Ok(bytemuck::cast_slice(&memory[locate(memory, "a list", address, length.into(), 8)?]))
}

/// Copies an answer to `address`, and then puts that address and the length at `result`.
pub(crate) fn store_cells(memory: &mut [u8], address: u32, cells: &[i64], result: u32) -> Result<()> {
    let list = locate(memory, "the block from `cabi_realloc`", address, cells.len() as u64, 8)?;
    let result = locate(memory, "the place for a result", result, 2, 4)?;
    memory[list].copy_from_slice(bytemuck::cast_slice(cells));
    memory[result].copy_from_slice(bytemuck::cast_slice(&[address, cells.len() as u32]));
    Ok(())
}

/// The address and the length of the text that an export returned.
pub(crate) fn returned_text(memory: &[u8], result: u32) -> Result<[u32; 2]> {
    Ok(bytemuck::pod_read_unaligned(&memory[locate(memory, "a result", result, 2, 4)?]))
}

pub(crate) fn option(discriminant: u32, value: u64) -> Result<Option<u64>> {
    match discriminant {
        0 => Ok(None),
        1 => Ok(Some(value)),
        _ => Err(Stop::bad_value(format_args!("an option has the discriminant {discriminant}"))),
    }
}

/// A text that is inside the memory, and is not decoded yet.
pub(crate) enum Text<'a> {
    Utf8(&'a [u8]),
    Utf16(&'a [u8]),
    Latin1(&'a [u8]),
}

impl<'a> Text<'a> {
    pub fn at(memory: &'a [u8], address: u32, length: u32, encoding: u32) -> Result<Self> {
        let bytes = |count: u32, size| {
            locate(memory, "a text", address, count.into(), size).map(|range| &memory[range])
        };
        match TextEncoding::from_number(encoding) {
            TextEncoding::Utf8 => bytes(length, 1).map(Self::Utf8),
            TextEncoding::Utf16 => bytes(length, 2).map(Self::Utf16),
            TextEncoding::Latin1OrUtf16 if length & UTF16_FLAG != 0 => {
                bytes(length ^ UTF16_FLAG, 2).map(Self::Utf16)
            }
            // It must be aligned as if it were UTF-16.
            TextEncoding::Latin1OrUtf16 => bytes(0, 2).and_then(|_| bytes(length, 1)).map(Self::Latin1),
        }
    }

    pub fn encoded_bytes(&self) -> usize {
        let (Self::Utf8(bytes) | Self::Utf16(bytes) | Self::Latin1(bytes)) = self;
        bytes.len()
    }

    pub fn decode(self) -> Result<Cow<'a, str>> {
        match self {
            Self::Utf8(bytes) => str::from_utf8(bytes).map(Cow::Borrowed).map_err(Stop::bad_value),
            Self::Utf16(bytes) => {
                String::from_utf16(bytemuck::cast_slice(bytes)).map(Cow::Owned).map_err(Stop::bad_value)
            }
            Self::Latin1(bytes) => Ok(bytes.iter().copied().map(char::from).collect()),
        }
    }
}
