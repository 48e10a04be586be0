//! Asking a host what it plays, and taking its mods.

use std::fmt::Display;
use std::net::ToSocketAddrs;
use std::time::Duration;

use modstep_game::internal::{LoaderInternals, PackInternals, mod_info};
use modstep_game::{CancelToken, ModInfo, Pack, Problem, ProblemKind, Problems, printable};
use modstep_net::{Address, Credentials, GameInfo, LobbyClient, PeerId};

use crate::compatibility::Compatibility;
use crate::problems::lobby_failed;
use crate::route::{Route, resolve};
use crate::sync::synced_pack;
use crate::{Endpoint, Key};

const TIMEOUT: Duration = Duration::from_secs(10);
/// The largest mod that is downloaded from a host.
const MOD_BYTES_MAX: u64 = 512 << 20;

/// A host's description of its game. Anyone may ask for it, without joining and without the password.
///
/// Asking and syncing block, so a game calls them on a thread of their own.
pub struct Lobby {
    route: Route,
    address: Address,
    game_info: GameInfo,
    compatibility: Compatibility,
}

/// Each part of the host's mod-set hash.
pub fn lobby_identity(lobby: &Lobby) -> &modstep_mods::Identity {
    &lobby.compatibility.mod_set
}

impl Lobby {
    /// Asks the host at this TCP address. It blocks until the answer is in, or 10 seconds have passed in silence.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::InvalidInput`] if the address is not a host and a port.
    /// - [`ProblemKind::Network`] if the host cannot be found or reached.
    /// - [`ProblemKind::RefusedByHost`] if the peer there is not the host.
    /// - [`ProblemKind::ModSetMismatch`] if it has a release that this one cannot talk to.
    pub fn ask(address: impl ToSocketAddrs + Display) -> Result<Self, Problems> {
        Self::ask_cancellable(address, &CancelToken::new())
    }

    /// The same as [`Lobby::ask`], but another thread can stop it. The look-up of a host name cannot be stopped.
    ///
    /// # Errors
    ///
    /// Those of [`Lobby::ask`], and [`ProblemKind::Cancelled`].
    pub fn ask_cancellable(
        address: impl ToSocketAddrs + Display,
        cancel: &CancelToken,
    ) -> Result<Self, Problems> {
        let mut problems = Problems::new();
        for address in resolve(address)? {
            match Self::ask_at(Route::Tcp { listen: None }, address.into(), cancel) {
                Ok(lobby) => return Ok(lobby),
                Err(failure) if failure.has(ProblemKind::Cancelled) => return Err(failure),
                Err(failure) => problems.extend(failure),
            }
        }
        Err(problems)
    }

    /// Asks a host over a game's transport. [`Lobby::sync`] then uses the same transport.
    ///
    /// # Errors
    ///
    /// The same as [`Lobby::ask_cancellable`].
    pub fn ask_over(endpoint: &Endpoint, host: PeerId, cancel: &CancelToken) -> Result<Self, Problems> {
        Self::ask_at(
            Route::Transport { endpoint: endpoint.clone(), listens: false },
            Address::Peer(host),
            cancel,
        )
    }

    fn ask_at(route: Route, address: Address, cancel: &CancelToken) -> Result<Self, Problems> {
        let is_cancelled = || cancel.is_cancelled();
        let mut client = connect(&route, address, None, &is_cancelled)?;
        let game_info = client.request_info().map_err(|error| lobby_failed(address, error))?;
        let compatibility = Compatibility::from_bytes(&game_info.identity)?;
        Ok(Self { route, address, game_info, compatibility })
    }

    /// The name of its pack, made printable.
    pub fn pack_name(&self) -> String {
        printable(&self.compatibility.pack)
    }

    /// Its release of modstep.
    pub fn release(&self) -> String {
        printable(&self.compatibility.engine)
    }

    /// Its mod-set hash, in hex.
    pub fn mod_set_hash(&self) -> String {
        self.compatibility.mod_set.hash().to_string()
    }

    /// Its mods, in load order.
    pub fn mods(&self) -> Vec<ModInfo> {
        self.compatibility.mod_set.mods.iter().map(mod_info).collect()
    }

    /// How many steps have run.
    pub fn step(&self) -> u64 {
        self.game_info.step
    }

    /// How many players are there.
    pub fn players(&self) -> u32 {
        self.game_info.players
    }

    /// Whether the game has started.
    pub fn is_started(&self) -> bool {
        self.game_info.is_started
    }

    /// Whether joining takes a password.
    pub fn has_password(&self) -> bool {
        self.game_info.has_password
    }

    /// Whether the host sends its mods to those who lack them.
    pub fn shares_mods(&self) -> bool {
        self.game_info.shares_mods
    }

    /// Checks whether the host would accept this pack.
    ///
    /// # Errors
    ///
    /// A [`ProblemKind::ModSetMismatch`] for each difference.
    pub fn compare(&self, pack: &Pack) -> Result<(), Problems> {
        Compatibility::of(pack).difference(&self.compatibility).or_ok(())
    }

    /// A pack with the host's mods, order, settings and quotas. What `pack` and the cache lack is fetched from
    /// the host, checked against its digest, and cached; no file of `pack` changes. It blocks.
    ///
    /// The host chooses what then runs in the sandbox, and with which quotas, so ask the player first.
    ///
    /// The loader of `pack` reports the progress, and its [`CancelToken`] stops the work. Mods that were
    /// downloaded whole stay in the cache.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::RefusedByHost`] if the password is wrong or missing, or the host does not share its mods.
    /// - [`ProblemKind::Network`] if the host cannot be reached.
    /// - [`ProblemKind::Damaged`] or [`ProblemKind::TooLarge`] if its mods are not what it announced, or pass a limit.
    /// - [`ProblemKind::ModSetMismatch`] if a difference remains, such as the release or a built-in mod.
    /// - [`ProblemKind::Cancelled`], and the other errors of [`Loader::load`](modstep_game::Loader::load).
    pub fn sync(&self, pack: &Pack, password: Option<&str>) -> Result<Pack, Problems> {
        if pack.mod_set_hash() == self.mod_set_hash() {
            return Ok(pack.clone());
        }
        let loader = pack.loader();
        let cancel = loader.load_options().cancel;
        let is_cancelled = || cancel.is_cancelled();
        // The connection is opened only if a mod is missing.
        let mut client = None;
        let synced = synced_pack(pack, &self.compatibility.mod_set, |position, file| {
            if !self.shares_mods() {
                return Err(not_shared(file).into());
            }
            let client = match &mut client {
                Some(client) => client,
                None => client.insert(connect(&self.route, self.address, password, &is_cancelled)?),
            };
            let on_progress = |bytes, total_bytes| loader.tell_download(file, bytes, total_bytes);
            Ok(client
                .fetch(position, MOD_BYTES_MAX, on_progress)
                .map_err(|error| lobby_failed(self.address, error))?)
        })?;
        self.compare(&synced)?;
        Ok(synced)
    }
}

/// Connects with a new key, since the host does not need to know who asks.
fn connect<'a>(
    route: &Route,
    address: Address,
    password: Option<&str>,
    is_cancelled: &'a dyn Fn() -> bool,
) -> Result<LobbyClient<'a>, Problems> {
    let credentials = Credentials { key: Key::generate()?.0, password: password.map(String::from) };
    let connections = route.open(credentials, TIMEOUT)?;
    Ok(LobbyClient::open(connections, address, TIMEOUT, is_cancelled)
        .map_err(|error| lobby_failed(address, error))?)
}

fn not_shared(file: &str) -> Problem {
    Problem::new(format!("this peer lacks {file}, and the host does not share its mods"))
        .with_kind(ProblemKind::RefusedByHost)
        .with_fix("get it elsewhere, or ask the host to share its mods")
        .with_command_fix(|_| "get it elsewhere, or ask the host to serve with --share-mods".into())
}
