//! Asking a host what it plays, and taking its mods.

use std::collections::BTreeSet;
use std::fmt::{Display, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use modstep_game::internal::{LoaderInternals, PackInternals, mod_info};
use modstep_mods::{Compare, Goal, LoadOptions, NoBuilder, Package, write_atomically};
use modstep_net::{Credentials, GameInfo, LobbyClient};

use crate::Key;
use crate::compatibility::Compatibility;
use crate::participant::resolve;
use crate::problems::unreachable;
use modstep_game::{ModInfo, Pack, Problem, Problems, printable};

const TIMEOUT: Duration = Duration::from_secs(10);
/// What one mod may make a joiner download, and what all of a host's together may unpack to.
const MOD_BYTES_MAX: u64 = 512 << 20;
const SYNC_BYTES_MAX: u64 = 2 << 30;

/// What a host says of its game. Anyone may ask, without joining and without the password.
pub struct Lobby {
    address: SocketAddr,
    game_info: GameInfo,
    compatibility: Compatibility,
}

impl Lobby {
    /// Asks the host at this address. It blocks until the answer is in, or 10 seconds have passed in silence.
    pub fn ask(address: impl ToSocketAddrs + Display) -> Result<Self, Problems> {
        let (credentials, mut problems) =
            (Credentials { key: Key::generate()?.0, password: None }, Problems::new());
        for address in resolve(address)? {
            match LobbyClient::open(address, credentials.clone(), TIMEOUT)
                .and_then(|mut client| client.request_info())
            {
                Ok(game_info) => {
                    return Ok(Self {
                        address,
                        compatibility: Compatibility::from_bytes(&game_info.identity)?,
                        game_info,
                    });
                }
                Err(error) => problems.push(unreachable(address, &error)),
            }
        }
        Err(problems)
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

    /// Fails with each difference for which the host would refuse this pack.
    pub fn compare(&self, pack: &Pack) -> Result<(), Problems> {
        Compatibility::of(pack).difference(&self.compatibility).or_ok(())
    }

    /// A pack with the host's mods, order, settings and quotas. What `pack` and the cache lack is fetched from
    /// the host, checked against its digest, and cached; no file of `pack` changes. It blocks.
    ///
    /// The host chooses what then runs in the sandbox, and with which quotas, so ask the player first.
    pub fn sync(&self, pack: &Pack, password: Option<&str>) -> Result<Pack, Problems> {
        if pack.mod_set_hash() == self.mod_set_hash() {
            return Ok(pack.clone());
        }
        let (loader, own) = (pack.loader(), pack.mod_set());
        let mut packages = self.collect_packages(pack, password)?;
        let options = LoadOptions { overrides: Vec::new(), ..loader.load_options() };
        let goal = Goal::new(self.compatibility.mod_set.clone(), Compare::Lobby);
        let count = packages.len();
        packages.extend(own.clients.iter().map(|one| one.package.clone()));
        // This peer's own client mods stay, if they go with the host's mods.
        let mut set = assemble(&packages, &goal, &options)
            .or_else(|_| assemble(&packages[..count], &goal, &options))?;
        (set.name, set.steps_per_second) = (own.name.clone(), own.steps_per_second);
        let synced = Pack::from_mod_set(loader.clone(), Arc::new(set))?;
        self.compare(&synced).map(|()| synced)
    }

    fn collect_packages(&self, pack: &Pack, password: Option<&str>) -> Result<Vec<Package>, Problems> {
        let (loader, mut packages, mut client) = (pack.loader(), Vec::new(), None);
        let (mut digests, mut bytes_left) = (BTreeSet::new(), SYNC_BYTES_MAX);
        let mut hold = |package: Package| {
            let bytes = package.files().into_iter().map(|(_, bytes)| bytes.len() as u64).sum();
            bytes_left = bytes_left.checked_sub(bytes).ok_or_else(|| {
                Problem::new(format!("the host's mods unpack to more than {SYNC_BYTES_MAX} bytes"))
                    .with_fix("install its pack from a .modpack instead")
            })?;
            packages.push(package);
            Ok::<_, Problem>(())
        };
        for (position, wanted) in (0..).zip(&self.compatibility.mod_set.mods).filter(|(_, one)| !one.native) {
            if !digests.insert(wanted.digest) {
                return Err(Problem::new("the host lists one mod twice").with_fix("tell its admin").into());
            }
            let file = loader.cache_path().join("synced").join(format!("{}.mod", wanted.digest));
            let is_wanted = |package: &Package| package.digest() == wanted.digest;
            let own = pack.mod_set().mods.iter().map(|one| &one.package).find(|package| is_wanted(package));
            if let Some(package) = own.cloned().or_else(|| Package::read(&file).ok().filter(is_wanted)) {
                hold(package)?;
                continue;
            }
            let label = printable(&format!("{}-{}.mod", wanted.name, wanted.version));
            if !self.shares_mods() {
                let problem =
                    Problem::new(format!("this peer lacks {label}, and the host does not share its mods"));
                return Err(problem
                    .with_fix("get it elsewhere, or ask the host to serve with --share-mods")
                    .into());
            }
            let credentials = Credentials { key: Key::generate()?.0, password: password.map(String::from) };
            let failed = |error| unreachable(self.address, &error);
            let client = match &mut client {
                Some(client) => client,
                None => client.insert(LobbyClient::open(self.address, credentials, TIMEOUT).map_err(failed)?),
            };
            let on_progress = |bytes, total_bytes| loader.tell_download(&label, bytes, total_bytes);
            let bytes = client.fetch(position, MOD_BYTES_MAX, on_progress).map_err(failed)?;
            let package = Package::from_archive(Path::new(&label), &bytes)?;
            if !is_wanted(&package) {
                let problem = Problem::new(format!(
                    "what the host sent as {label} has another digest than it announced"
                ));
                return Err(problem.with_fix("get the mod elsewhere").into());
            }
            hold(package)?;
            write_atomically(&file, &bytes)?;
        }
        Ok(packages)
    }
}

/// Goes through a pack's files, so that all is checked as for any other pack.
fn assemble(
    packages: &[Package],
    goal: &Goal,
    options: &LoadOptions,
) -> Result<modstep_mods::ModSet, Problems> {
    let folder = tempfile::tempdir()
        .map_err(|error| Problem::new(format!("cannot make a scratch folder: {error}")))?;
    let mut text = String::from("[pack]\nname = \"synced\"\n\n[mods]\n");
    for package in packages {
        package.write(&folder.path().join(package.file_name()))?;
        _ = writeln!(text, "{:?} = {{ path = {:?} }}", package.manifest().name, package.file_name());
    }
    write_atomically(&folder.path().join("pack.toml"), text.as_bytes())?;
    modstep_mods::sync_pack(folder.path(), Some(goal.clone()), options, &NoBuilder)?;
    modstep_mods::load_pack(folder.path(), options, &NoBuilder)
}
