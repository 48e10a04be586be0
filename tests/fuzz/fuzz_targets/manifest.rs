//! `mod.toml`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    modstep_fuzz::load_with("farm/mod.toml", input);
});
