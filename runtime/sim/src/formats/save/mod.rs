//! Saves. docs/formats/save.md specifies them byte for byte.

mod block;
mod header;
mod threads;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use modstep_world::{Column, PAGE_ROWS, TableId, TableImage, World, WorldImage};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::frame::{FRAME_OVERHEAD, damaged};
pub use super::frame::{Format, FrameReader, FrameWriter, ReadError};
use block::{Packer, Span, Unpacker, heap_footprint, split_length};
pub use header::{EXPANSION_MAX, FREE_BYTES};
use header::{HEADER_WEIGHT, Header, TableHeader};
use threads::parallel_map;

pub const FORMAT: Format = Format { noun: "save", signature: *b"\x89MODSAV\n", version: 2 };

const HEADER: u8 = b'H';
const ATTACHMENT: u8 = b'A';
const BLOCK: u8 = b'B';
const HEAP_BLOCK: u8 = b'V';
const END: u8 = b'E';

/// How many cells are compressed before any is written, which bounds the writer's memory.
const BATCH_CELLS: usize = 4 << 20;
/// What a page of a heap column counts as in a batch. Its size is not known while it may be in a file.
const HEAP_PAGE_CELLS: usize = BATCH_CELLS / 16;

/// Bytes by name, which the runtime keeps with a world and does not look into.
pub type Attachments = BTreeMap<String, Arc<[u8]>>;

/// What a save holds. `About` is whatever its writer says of the mods.
pub struct Save<About, State> {
    pub about: About,
    pub world: State,
    pub fingerprint: u64,
    pub attachments: Attachments,
}

/// A world that is being saved. Its pages need not all be in memory at once.
pub trait ImageSource: Sync {
    /// Lends the image, which may lack any of its pages.
    fn with_outline<T>(&self, read: impl FnOnce(&WorldImage) -> T) -> T;

    /// One of a table's stored columns, with these of its pages.
    fn pages(&self, table: TableId, column: usize, pages: Range<usize>) -> io::Result<Column>;
}

impl ImageSource for WorldImage {
    fn with_outline<T>(&self, read: impl FnOnce(&WorldImage) -> T) -> T {
        read(self)
    }

    fn pages(&self, table: TableId, column: usize, pages: Range<usize>) -> io::Result<Column> {
        Ok(self.tables[table.0].stored().nth(column).expect("the table has this column").share_pages(pages))
    }
}

/// The same world always gives the same bytes, on any number of threads.
pub fn write(
    save: &Save<impl Serialize, &impl ImageSource>,
    threads: usize,
    sink: impl Write,
) -> io::Result<()> {
    let Save { about, world, fingerprint, attachments } = save;
    let header = world.with_outline(|world| Header {
        about,
        seed: world.seed,
        step: world.step,
        fingerprint: *fingerprint,
        tables: world.tables.iter().map(TableHeader::of).collect(),
        attachments: attachments.keys().cloned().collect(),
    });
    let text = serde_json::to_vec(&header)?;
    let mut packer = Packer::default();
    let mut frames = FrameWriter::open(sink, &Format { version: header.format_version(), ..FORMAT })?;
    frames.write(HEADER, &packer.pack_bytes(&text)?)?;
    attachments.values().try_for_each(|bytes| frames.write(ATTACHMENT, &packer.pack_bytes(bytes)?))?;

    let mut batch = Vec::new();
    let mut batch_cells = 0;
    let mut heap_bytes = 0;
    let mut blocks = header.blocks().peekable();
    while let Some((table, column, width, span)) = blocks.next() {
        batch.push((table, column, span, width.is_none()));
        batch_cells += width.map_or(HEAP_PAGE_CELLS, |width| width * span.pages().len() * PAGE_ROWS);
        if batch_cells >= BATCH_CELLS || blocks.peek().is_none() {
            let packed = parallel_map(&batch, threads, |packer: &mut Packer, &(table, column, span, _)| {
                packer.pack(&world.pages(table, column, span.pages())?, span)
            });
            for (block, (.., is_heap)) in packed.into_iter().zip(batch.drain(..)) {
                let block = block?;
                heap_bytes += if is_heap { heap_footprint(&block) } else { 0 };
                frames.write(if is_heap { HEAP_BLOCK } else { BLOCK }, &block)?;
            }
            batch_cells = 0;
        }
    }

    // A very regular world compresses so well that the reader would refuse it as a decompression bomb.
    // Padding prevents that.
    let attached: u64 = attachments.values().map(|bytes| bytes.len() as u64).sum();
    let footprint = text.len() as u64 * HEADER_WEIGHT + attached + header.footprint() + heap_bytes;
    let bytes_min = footprint.saturating_sub(FREE_BYTES).div_ceil(EXPANSION_MAX);
    frames.write(END, &vec![0; bytes_min.saturating_sub(frames.position + FRAME_OVERHEAD) as usize])?;
    frames.sink.flush()
}

/// Reads a whole save, and checks all of it: checksums, sizes, each value, and the fingerprint.
pub fn read<About: DeserializeOwned>(
    source: impl Read,
    threads: usize,
) -> Result<Save<About, World>, ReadError> {
    let mut save = read_unproven(source, threads)?;
    if save.world.fingerprint() != save.fingerprint {
        return Err(damaged("its world does not have the fingerprint that it was saved with"));
    }
    Ok(save)
}

/// Like [`read`], but without the comparison of fingerprints, which no fuzzer's input would pass.
pub fn read_unproven<About: DeserializeOwned>(
    source: impl Read,
    threads: usize,
) -> Result<Save<About, World>, ReadError> {
    let (parts, size) = read_frames(source)?;
    let mut allowance = Allowance { left: FREE_BYTES + size * EXPANSION_MAX, size };
    let mut parts = parts.iter();
    let mut unpacker = Unpacker::default();
    let mut next = |wanted: u8| match parts.next() {
        Some((kind, content)) if *kind == wanted => Ok(&content[..]),
        _ => Err(damaged("its parts do not match its header")),
    };
    let mut unpack = |packed: &[u8], weight: u64| {
        allowance.take(split_length(packed)?.0.saturating_mul(weight))?;
        unpacker.unpack_bytes(packed)
    };
    let header: Header<About> = serde_json::from_slice(&unpack(next(HEADER)?, HEADER_WEIGHT)?)
        .map_err(|error| damaged(format_args!("its header is wrong: {error}")))?;
    let attachments =
        header.attachments.iter().map(|name| Ok((name.clone(), unpack(next(ATTACHMENT)?, 1)?.into())));
    let attachments = attachments.collect::<Result<_, ReadError>>()?;
    allowance.take(header.footprint())?;

    let creators = header.creators();
    let Header { about, seed, step, fingerprint, tables, .. } = header;
    let mut tables = tables.into_iter().map(blank_table).collect::<Result<Vec<_>, _>>()?;
    let mut blocks = Vec::new();
    for (position, table) in tables.iter().enumerate() {
        for (column, cells) in table.stored().enumerate() {
            for span in Span::all(table.extent, cells.is_heap()) {
                let block = next(if cells.is_heap() { HEAP_BLOCK } else { BLOCK })?;
                allowance.take(if cells.is_heap() { heap_footprint(block) } else { 0 })?;
                blocks.push(((position, column), block, cells, span));
            }
        }
    }
    next(END)?;
    let unpacked =
        parallel_map(&blocks, threads, |unpacker: &mut Unpacker, &(place, block, column, span)| {
            unpacker.unpack(block, column, span).map(|pages| (place, pages))
        });
    for block in unpacked {
        let ((table, column), pages) = block?;
        let column = tables[table].stored_mut(column);
        for (page, cells) in pages {
            column.swap_page(page, cells);
        }
    }
    let world = World::restore(WorldImage { seed, step, tables }, creators).map_err(ReadError::Damaged)?;
    Ok(Save { about, world, fingerprint, attachments })
}

type Frames = Vec<(u8, Vec<u8>)>;

/// Every frame, and the size of the file.
fn read_frames(source: impl Read) -> Result<(Frames, u64), ReadError> {
    let mut reader = FrameReader::open(source, &FORMAT)?;
    let mut frames = Frames::new();
    while frames.last().is_none_or(|(kind, _)| *kind != END) {
        frames.push(reader.read()?);
    }
    reader.expect_end()?;
    Ok((frames, reader.position))
}

/// The memory that a file of some size may still ask for.
struct Allowance {
    left: u64,
    size: u64,
}

impl Allowance {
    fn take(&mut self, bytes: u64) -> Result<(), ReadError> {
        let refusal =
            || damaged(format_args!("it asks for more memory than a save of {} bytes may", self.size));
        self.left = self.left.checked_sub(bytes).ok_or_else(refusal)?;
        Ok(())
    }
}

fn blank_table(TableHeader { schema, names, extent, peaks }: TableHeader) -> Result<TableImage, ReadError> {
    schema
        .verify()
        .map_err(|cause| damaged(format_args!("table `{}`: {cause}", schema.name.escape_debug())))?;
    Ok(TableImage {
        names: names.into(),
        extent,
        peaks,
        life: Column::new(&[0]),
        sleep: Column::new(&[0]),
        columns: schema.columns.iter().map(Column::of).collect(),
        schema: Arc::new(schema),
    })
}
