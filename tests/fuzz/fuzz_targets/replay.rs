//! What can be read of a replay is written and read again as the same.

#![no_main]

use modstep_fuzz::sealing::seal;
use modstep_sim::replay::{Entry, FORMAT, Reader, Start, Writer};

fn read(bytes: &[u8]) -> Option<(Start, Vec<Entry>)> {
    let (start, mut reader) = Reader::open(bytes).ok()?;
    Some((start, std::iter::from_fn(|| reader.entry().ok().filter(|entry| *entry != Entry::End)).collect()))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    read(input);
    let Some((start, entries)) = read(&seal(&FORMAT, input, |_, content| content.to_vec())) else { return };
    let mut bytes = Vec::new();
    let mut writer = Writer::open(&mut bytes, &start).unwrap();
    for entry in &entries {
        match entry {
            Entry::Step(commands, fingerprint) => writer.step(commands, *fingerprint).unwrap(),
            Entry::Attachment(name, content) => writer.attach(name, content).unwrap(),
            Entry::End => {}
        }
    }
    assert_eq!(read(&bytes).unwrap().1, entries);
});
