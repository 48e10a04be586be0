//! The header of each message on a transport. docs/formats/protocol.md specifies it.

pub const HEADER_BYTES: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The first bytes of a new stream.
    Open,
    Data,
    /// The sender has closed the stream, or does not know it.
    Close,
}

#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub kind: Kind,
    /// Whether the sender opened the stream. Each side numbers the streams that it opens.
    pub is_from_dialer: bool,
    pub stream: u32,
    /// Counts the sender's packets in this stream, and wraps around.
    pub sequence: u16,
}

impl Header {
    pub fn write(self, packet: &mut Vec<u8>) {
        packet.push(match (self.kind, self.is_from_dialer) {
            (Kind::Open, _) => 1,
            (Kind::Data, true) => 2,
            (Kind::Data, false) => 3,
            (Kind::Close, true) => 4,
            (Kind::Close, false) => 5,
        });
        packet.extend(self.stream.to_le_bytes());
        packet.extend(self.sequence.to_le_bytes());
    }

    /// Splits a packet into its header and its payload. It returns `None` if the packet is not one of ours.
    pub fn read(packet: &[u8]) -> Option<(Self, &[u8])> {
        let (code, rest) = packet.split_first()?;
        let (stream, rest) = rest.split_first_chunk()?;
        let (sequence, payload) = rest.split_first_chunk()?;
        let (kind, is_from_dialer) = match code {
            1 => (Kind::Open, true),
            2 => (Kind::Data, true),
            3 => (Kind::Data, false),
            4 => (Kind::Close, true),
            5 => (Kind::Close, false),
            _ => return None,
        };
        let header = Self {
            kind,
            is_from_dialer,
            stream: u32::from_le_bytes(*stream),
            sequence: u16::from_le_bytes(*sequence),
        };
        Some((header, payload))
    }
}
