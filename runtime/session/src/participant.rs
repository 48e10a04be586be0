//! Hosting and joining.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use modstep_net::{Config, Credentials, Driver, Ledger, Peer, SeatRequest, Tcp};

use crate::adapter::Adapter;
use crate::attachment::attached_ledger;
use crate::compatibility::Compatibility;
use crate::running::check_condition;
use crate::{Key, PublicKey, Rules, Session};
use modstep_game::{Game, Pack, Problem, Problems, Snapshot, printable};

/// A peer that is about to host or join.
#[derive(Clone)]
#[must_use]
pub struct Participant {
    credentials: Credentials,
    config: Config,
    listen: Option<SocketAddr>,
    tells_turns: bool,
}

impl Participant {
    /// A player that takes its own seat if the game has one for this key, and else the lowest free one. A
    /// name has 1 to 32 characters.
    pub fn new(key: Key, name: impl Into<String>) -> Self {
        let config = Config::new(key.0.public(), name.into(), SeatRequest::Any, Vec::new());
        Self {
            credentials: Credentials { key: key.0, password: None },
            config,
            listen: None,
            tells_turns: false,
        }
    }

    /// Asks for this seat. If someone else was first, the join is refused.
    pub fn seat(mut self, seat: u32) -> Self {
        self.config.seat_request = SeatRequest::Seat(seat);
        self
    }

    /// Takes no seat, which makes a joiner an observer and a host a dedicated server.
    pub fn without_seat(mut self) -> Self {
        self.config.seat_request = SeatRequest::NoSeat;
        self
    }

    /// The password of the game.
    pub fn password(mut self, password: impl Into<String>) -> Self {
        (self.credentials.password, self.config.has_password) = (Some(password.into()), true);
        self
    }

    /// Where it takes connections. Otherwise a host takes them on loopback, at a free port. A joiner listens
    /// too, in case it has to take over: at a free port, on loopback if that is where the host is.
    pub fn listen(mut self, address: SocketAddr) -> Self {
        self.listen = Some(address);
        self
    }

    /// How long another peer may be silent, or make no progress, before it counts as dropped: 10 seconds
    /// at first, and from 0.2 to 3,600. All peers should have the same, and each must poll well within it.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.config.timeout = timeout.clamp(Duration::from_millis(200), Duration::from_secs(3600));
        self
    }

    /// How long it looks for a host that it has lost: 10 minutes at first.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.config.patience = patience;
        self
    }

    /// Whether, as the host, it sends its mods to those who [ask](crate::Lobby::sync).
    pub fn share_mods(mut self, shares: bool) -> Self {
        self.config.shares_mods = shares;
        self
    }

    /// As the host it admits only these keys.
    pub fn allow_only(mut self, keys: impl IntoIterator<Item = PublicKey>) -> Self {
        self.config.allowed = Some(keys.into_iter().map(|key| key.0).collect::<BTreeSet<_>>());
        self
    }

    /// Switches `Event::Turn` on.
    #[doc(hidden)]
    pub fn tell_turns(mut self) -> Self {
        self.tells_turns = true;
        self
    }

    /// Hosts a new session of this game.
    pub fn host(self, game: Game, rules: &Rules) -> Result<Session, Problems> {
        let ledger = new_ledger(&game)?;
        self.open(game, ledger, Vec::new(), rules)
    }

    /// Hosts a saved game. If that is a [`Session::snapshot`], its players keep their seats and its bans
    /// stand; and if this is the key that hosted it, its clients come back by themselves.
    pub fn resume(self, pack: &Pack, save: &Snapshot, rules: &Rules) -> Result<Session, Problems> {
        let game = pack.resume(save)?;
        let mut ledger = attached_ledger(save)?.map_or_else(|| new_ledger(&game), Ok)?;
        // The world may have been played on or migrated since, so no client's log may seem to fit.
        (ledger.step, ledger.chain) = (save.step(), random()?);
        self.open(game, ledger, Vec::new(), rules)
    }

    /// Goes on with the very log that a [`Session::snapshot`] is of, after running the turns sealed since.
    #[doc(hidden)]
    pub fn recover(
        self,
        pack: &Pack,
        save: &Snapshot,
        turns: Vec<Vec<u8>>,
        rules: &Rules,
    ) -> Result<Session, Problems> {
        let ledger = attached_ledger(save)?.filter(|ledger| ledger.step == save.step());
        let ledger = ledger.ok_or_else(|| Problem::new("this save was not written by a session"))?;
        self.open(pack.resume(save)?, ledger, turns, rules)
    }

    fn open(
        mut self,
        game: Game,
        ledger: Ledger,
        turns: Vec<Vec<u8>>,
        rules: &Rules,
    ) -> Result<Session, Problems> {
        check_condition(&game, rules)?;
        let tcp = self.bind(game.pack(), Ipv4Addr::LOCALHOST.into())?;
        let rules = rules.to_net(self.config.seat_request != SeatRequest::NoSeat);
        let peer =
            Peer::host(self.config, Adapter::new(game.pack().clone(), Some(game)), ledger, turns, rules);
        let peer = peer.map_err(|cause| Problem::new(format!("cannot host: {cause}")))?;
        Ok(Session::new(Driver::new(peer, tcp), self.tells_turns))
    }

    /// Begins to join the game at an address, which may be the host's or any player's. It returns once the
    /// address is looked up; [`Event::Admitted`](crate::Event::Admitted) or a refusal comes later.
    pub fn join(mut self, pack: &Pack, address: impl ToSocketAddrs + Display) -> Result<Session, Problems> {
        let addresses = resolve(address)?;
        let tcp = match addresses[0].ip() {
            _ if self.config.seat_request == SeatRequest::NoSeat && self.listen.is_none() => {
                self.connect(pack, None)?
            }
            ip if ip.is_loopback() => {
                self.bind(pack, if ip.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { ip })?
            }
            IpAddr::V4(_) => self.bind(pack, Ipv4Addr::UNSPECIFIED.into())?,
            IpAddr::V6(_) => self.bind(pack, Ipv6Addr::UNSPECIFIED.into())?,
        };
        let peer = Peer::join(self.config, Adapter::new(pack.clone(), None), addresses);
        Ok(Session::new(Driver::new(peer, tcp), self.tells_turns))
    }

    fn bind(&mut self, pack: &Pack, default_ip: IpAddr) -> Result<Tcp, Problems> {
        self.connect(pack, Some(self.listen.unwrap_or(SocketAddr::new(default_ip, 0))))
    }

    fn connect(&mut self, pack: &Pack, listen: Option<SocketAddr>) -> Result<Tcp, Problems> {
        let tcp = Tcp::new(self.credentials.clone(), listen, self.config.timeout / 2).map_err(|error| {
            let what = listen.map_or("use the network".into(), |address| format!("listen on {address}"));
            Problem::new(format!("cannot {what}: {error}"))
                .with_fix("name a free port, at an address of this computer")
        })?;
        self.config.identity = Compatibility::to_bytes(pack)?;
        self.config.port = tcp.address().map(|address| address.port());
        Ok(tcp)
    }
}

fn random() -> Result<u64, Problems> {
    Ok(Key::generate()?.0.0[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

fn new_ledger(game: &Game) -> Result<Ledger, Problems> {
    Ok(Ledger::new(random()?, game.world().step()))
}

/// At least one address, those of IPv4 first.
pub(crate) fn resolve(address: impl ToSocketAddrs + Display) -> Result<Vec<SocketAddr>, Problem> {
    let found = address.to_socket_addrs().map_err(|error| error.to_string()).and_then(|found| {
        let mut found: Vec<_> = found.take(8).collect();
        found.sort_by_key(SocketAddr::is_ipv6);
        if found.is_empty() { Err("it has no address".into()) } else { Ok(found) }
    });
    found.map_err(|cause| {
        Problem::new(format!("cannot find `{}`: {cause}", printable(&address.to_string())))
            .with_fix("write a host and a port, like localhost:7777")
    })
}
