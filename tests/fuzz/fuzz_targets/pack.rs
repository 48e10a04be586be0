//! `pack.toml`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // A repository could be anywhere on the network, and an escape could spell its key.
    let text = String::from_utf8_lossy(input);
    if !text.contains("repositories") && !text.contains('\\') {
        modstep_fuzz::load_with("pack.toml", input);
    }
});
