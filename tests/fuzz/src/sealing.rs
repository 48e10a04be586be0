//! Turns a fuzzer's bytes into a file with correct checksums and compression, which it would never guess.
//! This follows docs/formats/save.md, and shares no code with the reader.
//!
//! The input is frames, set apart by `~~`: each a kind, and its content before compression.

use modstep_sim::save::Format;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const SEPARATOR: &[u8] = b"~~";

/// `pack` gives a frame's content as it is stored.
pub fn seal(format: &Format, mut input: &[u8], pack: impl Fn(u8, &[u8]) -> Vec<u8>) -> Vec<u8> {
    let (mut file, mut chain) = ([&format.signature[..], &format.version.to_le_bytes()].concat(), 0);
    while let Some((&kind, rest)) = input.split_first() {
        let end = rest.windows(2).position(|pair| pair == SEPARATOR).unwrap_or(rest.len());
        let content = pack(kind, &rest[..end]);
        input = rest.get(end + 2..).unwrap_or_default();
        let word = content.len() as u64 | u64::from(kind) << 32;
        let head = word | xxh3_64_with_seed(&word.to_le_bytes(), chain) << 40;
        chain = xxh3_64_with_seed(&content, chain ^ head);
        file.extend([&head.to_le_bytes(), &content[..], &chain.to_le_bytes()].concat());
    }
    file
}

/// The input that [`seal`] turns into this sound file.
pub fn unseal(file: &[u8], unpack: impl Fn(u8, &[u8]) -> Vec<u8>) -> Vec<u8> {
    let (mut rest, mut frames) = (&file[12..], Vec::new());
    while let Some(&[a, b, c, d, kind, ..]) = rest.first_chunk::<8>() {
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        frames.push([vec![kind], unpack(kind, &rest[8..8 + length])].concat());
        rest = &rest[16 + length..];
    }
    frames.join(SEPARATOR)
}

pub fn pack_save_frame(kind: u8, content: &[u8]) -> Vec<u8> {
    let compress = |bytes| zstd::bulk::compress(bytes, 1).unwrap();
    match kind {
        b'V' if content.is_empty() => Vec::new(),
        b'H' | b'A' | b'V' => [&(content.len() as u64).to_le_bytes(), &compress(content)[..]].concat(),
        b'B' if content.len() > 2 => [&content[..2], &compress(&content[2..])].concat(),
        _ => content.to_vec(),
    }
}

pub fn unpack_save_frame(kind: u8, content: &[u8]) -> Vec<u8> {
    match kind {
        b'V' if content.is_empty() => Vec::new(),
        b'H' | b'A' | b'V' => zstd::decode_all(&content[8..]).unwrap(),
        b'B' if content.len() > 2 => [&content[..2], &zstd::decode_all(&content[2..]).unwrap()].concat(),
        _ => content.to_vec(),
    }
}
