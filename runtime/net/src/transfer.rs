//! The transfer of a save or a mod in pieces.

use crate::limits::{DOWNLOAD_BYTES_MAX, PIECE_BYTES, WINDOW_BYTES};
use crate::links::Links;
use crate::{LinkId, Message, Pending};

/// The sending end. Uploads of the same file share its bytes.
pub struct Upload {
    bytes: Pending<Vec<u8>>,
    /// `None` until the bytes are there.
    sent: Option<usize>,
    acknowledged: usize,
}

impl Upload {
    pub fn new(bytes: Pending<Vec<u8>>) -> Self {
        Self { bytes, sent: None, acknowledged: 0 }
    }

    /// Whether the bytes are still being made, so that the receiver has nothing to acknowledge.
    pub fn is_preparing(&self) -> bool {
        self.sent.is_none()
    }

    pub fn is_done(&self) -> bool {
        matches!(self.bytes.get(), Some(Ok(bytes)) if self.sent.is_some() && self.acknowledged == bytes.len())
    }

    /// Records an acknowledgement, and says whether it is progress. Only whole pieces and the end count, so that
    /// a receiver cannot keep its link open by acknowledging one byte at a time.
    pub fn acknowledge(&mut self, bytes: u64) -> bool {
        let bytes = usize::try_from(bytes).unwrap_or(usize::MAX);
        let sent = self.sent.unwrap_or(0);
        let is_progress =
            self.acknowledged < bytes && (bytes == sent || bytes < sent && bytes % PIECE_BYTES == 0);
        if is_progress {
            self.acknowledged = bytes;
        }
        is_progress
    }

    /// Sends what the window allows. It fails if the bytes could not be made.
    pub fn pump(&mut self, links: &mut Links, link: LinkId) -> Result<(), String> {
        let Some(bytes) = self.bytes.get() else { return Ok(()) };
        let bytes = bytes.as_ref()?;
        let sent = self.sent.get_or_insert_with(|| {
            links.send(link, &Message::Begin(bytes.len() as u64));
            0
        });
        while *sent < bytes.len() && ((*sent - self.acknowledged) as u64) < WINDOW_BYTES {
            let piece = &bytes[*sent..bytes.len().min(*sent + PIECE_BYTES)];
            links.send(link, &Message::Piece(piece.into()));
            *sent += piece.len();
        }
        Ok(())
    }
}

/// The receiving end. It allocates memory only for the bytes that have arrived, whatever size is announced.
#[derive(Default)]
pub struct Download {
    pub bytes: Vec<u8>,
    pub total_bytes: u64,
}

impl Download {
    /// Takes a `Begin` or a `Piece`, and returns the file once it is complete.
    pub fn handle(&mut self, message: Message) -> Result<Option<Vec<u8>>, String> {
        match message {
            Message::Begin(_) if self.total_bytes != 0 => return Err("it begins twice".into()),
            Message::Begin(total_bytes) if total_bytes <= DOWNLOAD_BYTES_MAX => {
                *self = Self { bytes: Vec::new(), total_bytes };
            }
            Message::Begin(_) => return Err(format!("it is larger than {DOWNLOAD_BYTES_MAX} bytes")),
            Message::Piece(piece) if piece.len() as u64 == self.bytes_left().min(PIECE_BYTES as u64) => {
                self.bytes.extend(piece);
            }
            _ => return Err("a piece of it is out of place".into()),
        }
        Ok((self.bytes_left() == 0).then(|| std::mem::take(&mut self.bytes)))
    }

    fn bytes_left(&self) -> u64 {
        self.total_bytes - self.bytes.len() as u64
    }

    /// How many bytes have arrived. `is_done` says that the complete file has been taken out.
    pub fn received_bytes(&self, is_done: bool) -> u64 {
        if is_done { self.total_bytes } else { self.bytes.len() as u64 }
    }

    /// The acknowledgement of the message that was last handled.
    pub fn receipt(&self, is_done: bool) -> Message {
        Message::Received(self.received_bytes(is_done))
    }
}
