//! The SDK's checked-in bindings are what wit-bindgen makes of the WIT.

use std::fs;
use std::path::Path;

use wit_bindgen_core::wit_parser::Resolve;
use wit_bindgen_core::{Files, WorldGenerator};

#[test]
fn the_sdks_bindings_follow_the_wit() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: &str| fs::read_to_string(root.join(path)).unwrap().replace("\r\n", "\n");
    let mut resolve = Resolve::default();
    let package = resolve.push_str("modstep.wit", &read("wit/modstep.wit")).unwrap();
    let world = resolve.select_world(&[package], None).unwrap();
    let options = wit_bindgen_rust::Opts {
        format: true,
        pub_export_macro: true,
        export_macro_name: Some("__export_simulation".into()),
        // A mod has no constructors, and the check for them would run in every call.
        disable_run_ctors_once_workaround: true,
        ..Default::default()
    };
    let mut files = Files::default();
    options.build().generate(&mut resolve, world, &mut files).unwrap();
    let (_, fresh) = files.iter().next().unwrap();

    let checked_in = "mod-sdk/src/host/bindings.rs";
    if read(checked_in).as_bytes() != fresh {
        let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bindings.rs");
        fs::write(&copy, fresh).unwrap();
        panic!("{checked_in} is out of date; replace it with {}", copy.display());
    }
}
