//! Replays: a start, and a frame for each step after it. docs/formats/replay.md specifies them.

mod codec;

use std::io::{self, Read, Write};

use crate::Command;
use crate::formats::frame::{Format, FrameReader, FrameWriter, ReadError, damaged};
use codec::{Cursor, put_command, put_text};

pub const FORMAT: Format = Format { noun: "replay", signature: *b"\x89MODREP\n", version: 1 };

const PIECE: u8 = b'P';
const SET_UP: u8 = b'N';
const RESUME: u8 = b'R';
const STEP: u8 = b'S';
const CHECKED_STEP: u8 = b'C';
const ATTACHMENT: u8 = b'A';
const END: u8 = b'E';

/// The flag for [`Start::has_unmetered_mods`], in the frame that ends the start.
const UNMETERED_MODS: u8 = 1;

impl Command {
    /// As a replay holds it, which is also how it crosses the network. It fails past the limits of that format.
    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        put_command(self, &mut bytes).map(|()| bytes)
    }

    /// The command that [`Command::to_bytes`] gave, if these bytes are one. They need not be trusted.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut cursor = Cursor(bytes);
        cursor.command().ok().filter(|_| cursor.0.is_empty())
    }
}

const PIECE_BYTES: usize = 1 << 20;

/// Where a replay begins.
pub struct Start {
    /// The bytes of a save.
    pub save: Vec<u8>,
    /// Whether that is of a blank world, whose setup systems have yet to run.
    pub needs_setup: bool,
    /// Whether the game has native mods that it does not meter. Release 0.1.0 metered them.
    pub has_unmetered_mods: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A step's commands, and perhaps the fingerprint after it.
    Step(Vec<Command>, Option<u64>),
    /// A new value for an attachment.
    Attachment(String, Vec<u8>),
    End,
}

pub struct Writer<W>(FrameWriter<W>);

/// Cuts a save into frames as it is written.
struct Pieces<W> {
    frames: FrameWriter<W>,
    piece: Vec<u8>,
}

impl<W: Write> Write for Pieces<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.piece.len() == PIECE_BYTES {
            self.flush()?;
        }
        let taken = bytes.len().min(PIECE_BYTES - self.piece.len());
        self.piece.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.piece.is_empty() {
            self.frames.write(PIECE, &self.piece)?;
            self.piece.clear();
        }
        Ok(())
    }
}

impl<W: Write> Writer<W> {
    pub fn open(sink: W, start: &Start) -> io::Result<Self> {
        Self::open_with(sink, start, |pieces| pieces.write_all(&start.save))
    }

    /// The same, but `write_save` gives the save in place of `start`, so that it is never all in memory.
    pub fn open_with(
        sink: W,
        start: &Start,
        write_save: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let mut pieces = Pieces { frames: FrameWriter::open(sink, &FORMAT)?, piece: Vec::new() };
        write_save(&mut pieces)?;
        pieces.flush()?;
        let mut frames = pieces.frames;
        let flags: &[u8] = if start.has_unmetered_mods { &[UNMETERED_MODS] } else { &[] };
        frames.write(if start.needs_setup { SET_UP } else { RESUME }, flags)?;
        Ok(Self(frames))
    }

    pub fn step(&mut self, commands: &[Command], fingerprint: Option<u64>) -> io::Result<()> {
        let mut bytes: Vec<u8> = fingerprint.into_iter().flat_map(u64::to_le_bytes).collect();
        commands.iter().try_for_each(|command| put_command(command, &mut bytes))?;
        self.0.write(if fingerprint.is_some() { CHECKED_STEP } else { STEP }, &bytes)
    }

    pub fn attach(&mut self, name: &str, content: &[u8]) -> io::Result<()> {
        let mut bytes = Vec::new();
        put_text(name, &mut bytes);
        bytes.extend_from_slice(content);
        self.0.write(ATTACHMENT, &bytes)
    }

    pub fn end(&mut self) -> io::Result<()> {
        self.0.write(END, &[])
    }

    pub fn sink(&mut self) -> &mut W {
        &mut self.0.sink
    }
}

pub struct Reader<R>(FrameReader<R>);

impl<R: Read> Reader<R> {
    pub fn open(source: R) -> Result<(Start, Self), ReadError> {
        let mut frames = FrameReader::open(source, &FORMAT)?;
        let mut save = Vec::new();
        loop {
            match frames.read()? {
                (PIECE, piece) => save.extend(piece),
                (kind @ (SET_UP | RESUME), flags) => {
                    let has_unmetered_mods = flags.first().is_some_and(|flags| flags & UNMETERED_MODS != 0);
                    let start = Start { save, needs_setup: kind == SET_UP, has_unmetered_mods };
                    return Ok((start, Self(frames)));
                }
                _ => return Err(damaged("it has no start")),
            }
        }
    }

    /// Nothing follows [`Entry::End`] or an error.
    pub fn entry(&mut self) -> Result<Entry, ReadError> {
        let (kind, content) = self.0.read()?;
        let mut cursor = Cursor(&content);
        match kind {
            STEP | CHECKED_STEP => {
                let fingerprint = (kind == CHECKED_STEP).then(|| cursor.bytes()).transpose()?;
                let commands = std::iter::from_fn(|| (!cursor.0.is_empty()).then(|| cursor.command()));
                Ok(Entry::Step(commands.collect::<Result<_, _>>()?, fingerprint.map(u64::from_le_bytes)))
            }
            ATTACHMENT => Ok(Entry::Attachment(cursor.text()?, cursor.0.to_vec())),
            END => self.0.expect_end().map(|()| Entry::End),
            _ => Err(damaged("an entry is of no known kind")),
        }
    }
}
