//! The container that saves and replays share: a signature, a version, and frames with checksums.

use std::fmt;
use std::io::{self, Read, Write};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A file format.
pub struct Format {
    pub noun: &'static str,
    pub signature: [u8; 8],
    pub version: u32,
}

/// Why a file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    /// It does not begin with the format's signature.
    OtherFormat,
    /// It has this version of the format, which is later than ours.
    Newer(u32),
    CutShort,
    Damaged(String),
    /// The file system failed.
    Unreadable(String),
}

pub(crate) fn damaged(cause: impl fmt::Display) -> ReadError {
    ReadError::Damaged(cause.to_string())
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutShort,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

/// What a frame adds to its content: eight bytes before it, and eight after.
pub(crate) const FRAME_OVERHEAD: u64 = 16;
const OPENING_BYTES: u64 = 12;

/// Each checksum is the seed of the next, so that no frame can be dropped, repeated or moved.
#[derive(Clone, Copy)]
struct Chain(u64);

impl Chain {
    /// The length and the kind have a check of their own, or a damaged length would look like a file cut short.
    fn head(self, kind: u8, length: u32) -> [u8; 8] {
        let word = u64::from(length) | u64::from(kind) << 32;
        (word | xxh3_64_with_seed(&word.to_le_bytes(), self.0) << 40).to_le_bytes()
    }

    fn advance(&mut self, head: [u8; 8], content: &[u8]) -> [u8; 8] {
        self.0 = xxh3_64_with_seed(content, self.0 ^ u64::from_le_bytes(head));
        self.0.to_le_bytes()
    }
}

pub struct FrameWriter<W> {
    pub sink: W,
    /// How many bytes have been written.
    pub position: u64,
    chain: Chain,
}

impl<W: Write> FrameWriter<W> {
    pub fn open(mut sink: W, format: &Format) -> io::Result<Self> {
        sink.write_all(&format.signature)?;
        sink.write_all(&format.version.to_le_bytes())?;
        Ok(Self { sink, position: OPENING_BYTES, chain: Chain(0) })
    }

    pub fn write(&mut self, kind: u8, content: &[u8]) -> io::Result<()> {
        let length = u32::try_from(content.len()).map_err(|_| io::Error::other("a part is over 4 GiB"))?;
        let head = self.chain.head(kind, length);
        let checksum = self.chain.advance(head, content);
        [&head[..], content, &checksum].into_iter().try_for_each(|bytes| self.sink.write_all(bytes))?;
        self.position += FRAME_OVERHEAD + u64::from(length);
        Ok(())
    }
}

pub struct FrameReader<R> {
    source: R,
    /// Where the next frame begins.
    pub position: u64,
    chain: Chain,
}

impl<R: Read> FrameReader<R> {
    pub fn open(mut source: R, format: &Format) -> Result<Self, ReadError> {
        let mut signature = Vec::new();
        let mut version = [0; 4];
        source.by_ref().take(8).read_to_end(&mut signature)?;
        if !format.signature.starts_with(&signature) {
            return Err(ReadError::OtherFormat);
        }
        source.read_exact(&mut version)?;
        match u32::from_le_bytes(version) {
            0 => Err(damaged("its version is zero")),
            version if version > format.version => Err(ReadError::Newer(version)),
            _ => Ok(Self { source, position: OPENING_BYTES, chain: Chain(0) }),
        }
    }

    /// The next frame's kind and content.
    pub fn read(&mut self) -> Result<(u8, Vec<u8>), ReadError> {
        let mut head = [0; 8];
        let mut checksum = [0; 8];
        self.source.read_exact(&mut head)?;
        let length = u64::from_le_bytes(head) as u32;
        let kind = head[4];
        if head != self.chain.head(kind, length) {
            return Err(self.mismatch(head));
        }
        // The length cannot be trusted, so at most 1 MiB is reserved, and the rest is allocated as the bytes
        // arrive.
        let mut content = Vec::with_capacity(length.min(1 << 20) as usize);
        self.source.by_ref().take(length.into()).read_to_end(&mut content)?;
        self.source.read_exact(&mut checksum)?;
        if checksum != self.chain.advance(head, &content) {
            return Err(self.mismatch(checksum));
        }
        self.position += FRAME_OVERHEAD + u64::from(length);
        Ok((kind, content))
    }

    /// After a power cut, a file system may show zeros for what it had not yet written.
    fn mismatch(&mut self, found: [u8; 8]) -> ReadError {
        let mut rest = io::BufReader::new(&mut self.source).bytes();
        if found.ends_with(&[0; 2]) && rest.all(|byte| byte.is_ok_and(|byte| byte == 0)) {
            return ReadError::CutShort;
        }
        damaged(format_args!("the checksum of the part at byte {} is wrong", self.position))
    }

    pub fn expect_end(&mut self) -> Result<(), ReadError> {
        match self.source.read(&mut [0])? {
            0 => Ok(()),
            _ => Err(damaged(format_args!("it goes on after its end, at byte {}", self.position))),
        }
    }
}
