//! Tells saves and replays from other files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use modstep_sim::save::Format;

pub fn is_save(path: &Path) -> bool {
    is_of(&modstep_sim::save::FORMAT, path)
}

pub fn is_replay(path: &Path) -> bool {
    is_of(&modstep_sim::replay::FORMAT, path)
}

/// The name counts too, so that a file whose first bytes are damaged gets the right message.
fn is_of(format: &Format, path: &Path) -> bool {
    let mut start = [0; 8];
    let is_readable =
        path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    if is_readable && start.starts_with(&format.signature[..4]) {
        return start == format.signature;
    }
    !path.is_dir() && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(format.noun))
}
