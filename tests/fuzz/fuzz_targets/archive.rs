//! A `.mod` file is refused, or else keeps its digest when it is packed again.

#![no_main]

use std::path::Path;

use modstep_mods::Package;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let read = |bytes: &[u8]| Package::from_archive(Path::new("a.mod"), bytes);
    if let Some(package) = modstep_fuzz::rendered(read(input)) {
        modstep_fuzz::rendered(package.check_files());
        assert_eq!(read(&package.to_archive().unwrap()).unwrap().digest(), package.digest());
    }
});
