//! A data file, with its patches.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some(set) = modstep_fuzz::load_with("farm/data/a.toml", input) {
        modstep_fuzz::rendered(set.prototypes());
    }
});
