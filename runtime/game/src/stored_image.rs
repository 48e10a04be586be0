//! The pages of a snapshot, which move to a temporary file if they would keep too much memory in use.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use modstep_sim::save::ImageSource;
use modstep_world::{Column, Page, PageId, TableId, World, WorldImage};

pub(crate) struct StoredImage {
    pub step: u64,
    content: RwLock<Content>,
    fingerprint: OnceLock<u64>,
    /// Whether something else holds its pages too, so that moving them would free nothing.
    is_lent: AtomicBool,
}

pub(crate) struct Content {
    /// It lacks the pages that are in the file.
    pub image: WorldImage,
    /// The bytes of the file that each of those takes.
    offsets: BTreeMap<PageId, Range<u64>>,
    /// It has no name, so it is gone with the snapshot, or with the process.
    file: Option<Mutex<File>>,
}

impl StoredImage {
    pub fn new(image: WorldImage, fingerprint: Option<u64>) -> Self {
        Self {
            step: image.step,
            content: RwLock::new(Content { image, offsets: BTreeMap::new(), file: None }),
            fingerprint: fingerprint.map_or_else(OnceLock::new, OnceLock::from),
            is_lent: AtomicBool::new(false),
        }
    }

    pub fn content(&self) -> RwLockReadGuard<'_, Content> {
        self.content.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// It is always known before any page moves to the file.
    pub fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| self.content().image.fingerprint())
    }

    /// Notes that its pages stay in memory for as long as it exists.
    pub fn mark_as_lent(&self) {
        self.is_lent.store(true, Relaxed);
    }

    /// The whole image, for a caller that keeps it for as long as this exists.
    pub fn lend(&self) -> io::Result<WorldImage> {
        self.mark_as_lent();
        let content = &mut *self.content.write().unwrap_or_else(PoisonError::into_inner);
        for (id, offset) in content.offsets.clone() {
            let cells = content.read_page(&offset)?;
            content.image.tables[id.table.0].stored_mut(id.column).swap_page(id.page, cells);
        }
        content.offsets.clear();
        content.file = None;
        Ok(content.image.clone())
    }

    /// Moves the pages that it does not share with `world` to a file in `folder`. After an error it is as before.
    pub fn spill(&self, world: &World, folder: &Path) -> io::Result<()> {
        if self.is_lent.load(Relaxed) {
            return Ok(());
        }
        self.fingerprint();
        let Content { image, offsets, file } =
            &mut *self.content.write().unwrap_or_else(PoisonError::into_inner);
        let file = match file {
            Some(file) => file,
            None => {
                std::fs::create_dir_all(folder)?;
                file.insert(Mutex::new(tempfile::tempfile_in(folder)?))
            }
        };
        let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0))?;
        let mut end = start;
        let mut written = Vec::new();
        let mut result = Ok(());
        image.visit_own_pages(world, None, |id, cells| {
            if result.is_ok() {
                result = file.write_all(bytemuck::cast_slice(cells));
                let first = end;
                end += 8 * cells.len() as u64;
                written.push((id, first..end));
            }
        });
        // What was written before a failure is of no use, and the disk may be full.
        result.inspect_err(|_| _ = file.set_len(start))?;
        for (id, offset) in written {
            image.release_page(id);
            offsets.insert(id, offset);
        }
        Ok(())
    }
}

impl Content {
    fn column(&self, table: TableId, column: usize) -> &Column {
        self.image.tables[table.0].stored().nth(column).expect("the table has this column")
    }

    fn read_page(&self, bytes: &Range<u64>) -> io::Result<Page> {
        let file = self.file.as_ref().expect("a page that has an offset is in the file");
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut page: Page = std::iter::repeat_n(0, ((bytes.end - bytes.start) / 8) as usize).collect();
        file.seek(SeekFrom::Start(bytes.start))?;
        file.read_exact(bytemuck::cast_slice_mut(page.make_mut()))?;
        Ok(page)
    }
}

/// A save holds only the pages of one block at a time, so the game can move the others while that is written.
impl ImageSource for StoredImage {
    fn with_outline<T>(&self, read: impl FnOnce(&WorldImage) -> T) -> T {
        read(&self.content().image)
    }

    fn pages(&self, table: TableId, column: usize, pages: Range<usize>) -> io::Result<Column> {
        let content = self.content();
        let mut part = content.column(table, column).share_pages(pages.clone());
        let id = |page| PageId { table, column, page };
        for (id, offset) in content.offsets.range(id(pages.start)..id(pages.end)) {
            part.swap_page(id.page, content.read_page(offset)?);
        }
        Ok(part)
    }
}
