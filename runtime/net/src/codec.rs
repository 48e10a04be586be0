//! The binary encoding of messages, turns and ledgers, on the wire and in files.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::limits::MESSAGE_BYTES_MAX;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every sequence here has a known length")
}

/// Time and memory are proportional to the length, because no type here is recursive or has elements of
/// size zero.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    if bytes.len() > MESSAGE_BYTES_MAX {
        return Err(format!("it is longer than {MESSAGE_BYTES_MAX} bytes"));
    }
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        Ok(_) => Err("it has bytes left over".into()),
        Err(error) => Err(error.to_string()),
    }
}
