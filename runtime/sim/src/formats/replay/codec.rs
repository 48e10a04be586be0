//! Commands as bytes. JSON is not used, because it cannot tell the number `007` from the text "007", and a
//! game can.

use std::io;

use modstep_core::Value;

use crate::Command;
use crate::formats::frame::{ReadError, damaged};

const DEPTH_MAX: usize = 128;

const NONE: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const NUMBER: u8 = 3;
const TEXT: u8 = 4;
const LIST: u8 = 5;
const RECORD: u8 = 6;

/// Seven bits a byte, lowest first.
fn put_number(mut number: u64, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

pub(super) fn put_text(text: &str, bytes: &mut Vec<u8>) {
    put_number(text.len() as u64, bytes);
    bytes.extend_from_slice(text.as_bytes());
}

pub(super) fn put_command(command: &Command, bytes: &mut Vec<u8>) -> io::Result<()> {
    put_number(command.seat.map_or(0, |seat| u64::from(seat) + 1), bytes);
    put_text(&command.name, bytes);
    put_value(&command.arguments, DEPTH_MAX, bytes)
}

fn put_value(value: &Value, depth_left: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
    let too_deep = || io::Error::other(format!("a command's values nest more than {DEPTH_MAX} deep"));
    let depth_left = depth_left.checked_sub(1).ok_or_else(too_deep)?;
    match value {
        Value::None => bytes.push(NONE),
        Value::Bool(flag) => bytes.push(if *flag { TRUE } else { FALSE }),
        Value::Number(text) | Value::Text(text) => {
            bytes.push(if matches!(value, Value::Number(_)) { NUMBER } else { TEXT });
            put_text(text, bytes);
        }
        Value::List(items) => {
            bytes.push(LIST);
            put_number(items.len() as u64, bytes);
            items.iter().try_for_each(|item| put_value(item, depth_left, bytes))?;
        }
        Value::Record(fields) => {
            bytes.push(RECORD);
            put_number(fields.len() as u64, bytes);
            for (name, value) in fields {
                put_text(name, bytes);
                put_value(value, depth_left, bytes)?;
            }
        }
    }
    Ok(())
}

/// What is left of a frame.
pub(super) struct Cursor<'a>(pub &'a [u8]);

fn malformed() -> ReadError {
    damaged("an entry is malformed")
}

impl Cursor<'_> {
    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N], ReadError> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or_else(malformed)?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn number(&mut self) -> Result<u64, ReadError> {
        let mut number = 0;
        for shift in (0..63).step_by(7) {
            let [byte] = self.bytes()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(malformed())
    }

    pub fn text(&mut self) -> Result<String, ReadError> {
        let length = usize::try_from(self.number()?).map_err(|_| malformed())?;
        let text = self.0.split_off(..length).ok_or_else(malformed)?;
        str::from_utf8(text).map(String::from).map_err(|_| malformed())
    }

    pub fn command(&mut self) -> Result<Command, ReadError> {
        let seat = self.number()?.checked_sub(1).map(u32::try_from).transpose().map_err(|_| malformed())?;
        Ok(Command { seat, name: self.text()?, arguments: self.value(DEPTH_MAX)? })
    }

    /// Reads one value. No memory is reserved in advance, so a false count cannot cause a large allocation.
    fn value(&mut self, depth_left: usize) -> Result<Value, ReadError> {
        let depth_left = depth_left.checked_sub(1).ok_or_else(malformed)?;
        Ok(match self.bytes()? {
            [NONE] => Value::None,
            [FALSE] => Value::Bool(false),
            [TRUE] => Value::Bool(true),
            [NUMBER] => Value::Number(self.text()?),
            [TEXT] => Value::Text(self.text()?),
            [LIST] => {
                Value::List((0..self.number()?).map(|_| self.value(depth_left)).collect::<Result<_, _>>()?)
            }
            [RECORD] => {
                let fields = (0..self.number()?).map(|_| Ok((self.text()?, self.value(depth_left)?)));
                Value::Record(fields.collect::<Result<_, ReadError>>()?)
            }
            _ => return Err(malformed()),
        })
    }
}
