//! How an admin finds a server, and proves who it is.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use modstep_game::{Problem, Problems};
use modstep_net::{Credentials, SecretKey};
use serde::{Deserialize, Serialize};

/// This is long because a server that is loading a large world answers late.
pub const HANDSHAKE_TIME: Duration = Duration::from_secs(30);

/// The file in the state folder that says where a running server listens for its admin.
#[derive(Serialize, Deserialize)]
pub struct Address {
    pub address: SocketAddr,
}

pub fn credentials(key_file: &Path) -> Result<Credentials, Problems> {
    let password = modstep_mods::read_text(key_file)?.text().trim().to_owned();
    #[cfg(unix)]
    if key_file.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0) {
        return Err(Problem::new("other users can read or change the admin's key")
            .with_kind(modstep_game::ProblemKind::NotAllowed)
            .in_file(key_file)
            .with_fix("run `chmod 600` on it; or delete the server's, and it makes a new one when it starts")
            .into());
    }
    Ok(Credentials { key: SecretKey::generate().map_err(Problem::new)?, password: Some(password) })
}
