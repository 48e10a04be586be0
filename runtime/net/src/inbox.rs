//! The messages that have arrived during a step, and must wait for its end.

use std::collections::VecDeque;

use crate::limits::INBOX_BYTES_MAX;
use crate::{LinkId, Message};

/// The memory that an entry takes in addition to its message's bytes.
const ENTRY_BYTES: usize = size_of::<(LinkId, Message, usize)>();

#[derive(Default)]
pub struct Inbox {
    messages: VecDeque<(LinkId, Message, usize)>,
    bytes: usize,
}

impl Inbox {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    /// `bytes` is the message's encoded length. It returns false if there is no room.
    pub fn push(&mut self, link: LinkId, message: Message, bytes: usize) -> bool {
        let bytes = bytes + ENTRY_BYTES;
        let has_room = self.bytes + bytes <= INBOX_BYTES_MAX;
        if has_room {
            self.bytes += bytes;
            self.messages.push_back((link, message, bytes));
        }
        has_room
    }

    pub fn pop(&mut self) -> Option<(LinkId, Message)> {
        let (link, message, bytes) = self.messages.pop_front()?;
        self.bytes -= bytes;
        Some((link, message))
    }
}
