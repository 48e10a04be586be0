//! The checked-in bindings are what wit-bindgen makes of the WIT.

use std::fs;

use wit_bindgen_core::wit_parser::Resolve;
use wit_bindgen_core::{Files, WorldGenerator};

use crate::support::repository;

/// `checked_in` gives the place of each file that is generated.
fn check(generator: &mut dyn WorldGenerator, checked_in: impl Fn(&str) -> String) {
    let read = |path: &str| fs::read_to_string(repository(path)).unwrap().replace("\r\n", "\n");
    let mut resolve = Resolve::default();
    let package = resolve.push_str("modstep.wit", &read("wit/modstep.wit")).unwrap();
    let world = resolve.select_world(&[package], None).unwrap();
    let mut files = Files::default();
    generator.generate(&mut resolve, world, &mut files).unwrap();
    assert!(files.iter().count() > 0);
    for (name, fresh) in files.iter().filter(|(name, fresh)| read(&checked_in(name)).as_bytes() != *fresh) {
        let path = checked_in(name);
        assert!(
            std::env::var_os("WRITE_BINDINGS").is_some(),
            "{path} is out of date; test again with WRITE_BINDINGS=1"
        );
        fs::write(repository(&path), fresh).unwrap();
    }
}

#[test]
fn the_sdks_bindings_follow_the_wit() {
    let options = wit_bindgen_rust::Opts {
        format: true,
        pub_export_macro: true,
        export_macro_name: Some("__export_simulation".into()),
        // A mod has no constructors, and the check for them would run in every call.
        disable_run_ctors_once_workaround: true,
        ..Default::default()
    };
    check(&mut options.build(), |_| "mod-sdk/src/host/bindings.rs".into());
}

#[test]
fn the_c_mods_bindings_follow_the_wit() {
    let options = wit_bindgen_c::Opts { no_object_file: true, ..Default::default() };
    check(&mut *options.build(), |name| format!("example-mods/shoals-c/bindings/{name}"));
}
