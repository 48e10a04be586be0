//! A number that parses prints as text that parses to the same bits.

#![no_main]

use modstep_core::Fx;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(number) = Fx::parse(text) {
        assert_eq!(Fx::parse(&number.to_string()).ok(), Some(number));
    }
});
