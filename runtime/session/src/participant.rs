//! Hosting and joining.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use modstep_net::{
    Address, Config, Connections, Credentials, Driver, HostAction, Ledger, Peer, PeerId, SeatRequest,
};

use crate::adapter::Adapter;
use crate::attachment::attached_ledger;
use crate::compatibility::Compatibility;
use crate::problems::request_failed;
use crate::route::{Route, resolve};
use crate::running::check_condition;
use crate::{Endpoint, Key, PublicKey, Rules, Session};
use modstep_game::{Game, Pack, Problem, ProblemKind, Problems, Snapshot};

/// A peer that is about to host or join.
///
/// [`host`](Self::host), [`resume`](Self::resume) and [`join`](Self::join) use TCP. The methods whose names end in
/// `_over` do the same over a game's own [`Transport`](crate::Transport).
#[derive(Clone)]
#[must_use]
pub struct Participant {
    credentials: Credentials,
    config: Config,
    listen: Option<SocketAddr>,
    tells_turns: bool,
    block_max: Duration,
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
            block_max: Duration::MAX,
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
        self.credentials.password = Some(password.into());
        self.config.has_password = true;
        self
    }

    /// The address on which it accepts TCP connections. Without this a host listens on loopback, at a free port.
    /// A joiner listens too, in case it has to take over: at a free port, and on loopback if the host is there.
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

    /// How long [`Session::poll`] waits for a step before it lets the step go on in the background. Without this it
    /// waits for the whole step, so a slow mod holds up the frame.
    ///
    /// While a step goes on in the background, [`Session::game`] is `None` and polls give no events. Draw the last
    /// frame again, or keep a [`Snapshot`] to draw from. Choose a time that ordinary steps stay below.
    pub fn block_at_most(mut self, time: Duration) -> Self {
        self.block_max = time;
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
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::Busy`] if the port is in use, and [`ProblemKind::Network`] or [`ProblemKind::NotAllowed`] if
    ///   this process cannot listen at the address.
    /// - [`ProblemKind::InvalidInput`] if the name, the seat or a rule is not valid.
    /// - [`ProblemKind::TooLarge`] if the list of the pack's mods and settings is over 512 KiB.
    pub fn host(self, game: Game, rules: &Rules) -> Result<Session, Problems> {
        let route = self.tcp_route(Ipv4Addr::LOCALHOST.into());
        let ledger = new_ledger(&game)?;
        self.open(&route, game, ledger, Vec::new(), rules)
    }

    /// Hosts a new session of this game over a game's transport.
    ///
    /// # Errors
    ///
    /// The same as [`Participant::host`]. It is [`ProblemKind::Busy`] if another session is listening on the
    /// endpoint. A session stops listening when it ends or is dropped.
    pub fn host_over(self, endpoint: &Endpoint, game: Game, rules: &Rules) -> Result<Session, Problems> {
        let ledger = new_ledger(&game)?;
        self.open(
            &Route::Transport { endpoint: endpoint.clone(), listens: true },
            game,
            ledger,
            Vec::new(),
            rules,
        )
    }

    /// Hosts a saved game. If the save is a [`Session::snapshot`], its players keep their seats and its bans stay in
    /// force. If this key also hosted that session, its clients come back by themselves.
    ///
    /// # Errors
    ///
    /// Those of [`Participant::host`] and of [`Pack::resume`]. It is [`ProblemKind::Damaged`] or
    /// [`ProblemKind::NewerFormat`] if the save's list of players cannot be read.
    pub fn resume(self, pack: &Pack, save: &Snapshot, rules: &Rules) -> Result<Session, Problems> {
        let route = self.tcp_route(Ipv4Addr::LOCALHOST.into());
        self.resume_on(&route, pack, save, rules)
    }

    /// Hosts a saved game over a game's transport. The save may be from a session over TCP, and the other way round.
    ///
    /// # Errors
    ///
    /// Those of [`Participant::resume`] and of [`Participant::host_over`].
    pub fn resume_over(
        self,
        endpoint: &Endpoint,
        pack: &Pack,
        save: &Snapshot,
        rules: &Rules,
    ) -> Result<Session, Problems> {
        self.resume_on(&Route::Transport { endpoint: endpoint.clone(), listens: true }, pack, save, rules)
    }

    fn resume_on(
        self,
        route: &Route,
        pack: &Pack,
        save: &Snapshot,
        rules: &Rules,
    ) -> Result<Session, Problems> {
        let game = pack.resume(save)?;
        let mut ledger = match attached_ledger(save)? {
            Some(ledger) => ledger,
            None => new_ledger(&game)?,
        };
        // The world may have been played on or migrated since the ledger was saved. A new chain makes every client
        // download it, instead of continuing from its own log.
        ledger.step = save.step();
        ledger.chain = random()?;
        self.open(route, game, ledger, Vec::new(), rules)
    }

    /// Continues the log of a [`Session::snapshot`], after running the turns that were sealed since.
    #[doc(hidden)]
    pub fn recover(
        self,
        pack: &Pack,
        save: &Snapshot,
        turns: Vec<Vec<u8>>,
        rules: &Rules,
    ) -> Result<Session, Problems> {
        let ledger = attached_ledger(save)?.filter(|ledger| ledger.step == save.step());
        let ledger = ledger.ok_or_else(|| {
            Problem::new("this save was not written by a session").with_kind(ProblemKind::InvalidInput)
        })?;
        let route = self.tcp_route(Ipv4Addr::LOCALHOST.into());
        self.open(&route, pack.resume(save)?, ledger, turns, rules)
    }

    fn open(
        mut self,
        route: &Route,
        game: Game,
        ledger: Ledger,
        turns: Vec<Vec<u8>>,
        rules: &Rules,
    ) -> Result<Session, Problems> {
        check_condition(&game, rules)?;
        let connections = self.connect(route, game.pack())?;
        let timing = rules.timing();
        let rules = rules.to_net(self.wants_seat());
        let adapter = Adapter::new(game.pack().clone(), Some(game));
        let mut peer = Peer::host(self.config, adapter, ledger, turns, rules).map_err(|cause| {
            Problem::new(format!("cannot host: {cause}")).with_kind(ProblemKind::InvalidInput)
        })?;
        peer.host_action(HostAction::Timing(timing)).map_err(request_failed)?;
        Ok(Session::new(Driver::new(peer, connections), self.tells_turns, self.block_max))
    }

    /// Begins to join the game at an address, which may be the host's or any player's. It returns once the
    /// address is looked up. [`Event::Admitted`](crate::Event::Admitted) comes later, or else
    /// [`Event::Ended`](crate::Event::Ended) with the reason.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::InvalidInput`] if the address is not a host and a port.
    /// - [`ProblemKind::Network`] if the host name cannot be found.
    /// - Those of [`Participant::host`] that concern listening, and the size of the pack's list of mods.
    pub fn join(self, pack: &Pack, address: impl ToSocketAddrs + Display) -> Result<Session, Problems> {
        let addresses = resolve(address)?;
        let route = match addresses[0].ip() {
            // An observer never takes over, so it need not listen.
            _ if !self.wants_seat() && self.listen.is_none() => Route::Tcp { listen: None },
            IpAddr::V4(ip) if ip.is_loopback() => self.tcp_route(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(ip) if ip.is_loopback() => self.tcp_route(ip.into()),
            IpAddr::V4(_) => self.tcp_route(Ipv4Addr::UNSPECIFIED.into()),
            IpAddr::V6(_) => self.tcp_route(Ipv6Addr::UNSPECIFIED.into()),
        };
        self.join_on(&route, pack, addresses.into_iter().map(Address::Socket).collect())
    }

    /// Begins to join a game over a game's transport. `peer` may be the host or any player. It returns at once, like
    /// [`Participant::join`].
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::Busy`] if another session is listening on the endpoint.
    /// - [`ProblemKind::TooLarge`] if the list of the pack's mods and settings is over 512 KiB.
    pub fn join_over(self, endpoint: &Endpoint, pack: &Pack, peer: PeerId) -> Result<Session, Problems> {
        let route = Route::Transport { endpoint: endpoint.clone(), listens: self.wants_seat() };
        self.join_on(&route, pack, vec![Address::Peer(peer)])
    }

    fn join_on(mut self, route: &Route, pack: &Pack, addresses: Vec<Address>) -> Result<Session, Problems> {
        let connections = self.connect(route, pack)?;
        let peer = Peer::join(self.config, Adapter::new(pack.clone(), None), addresses);
        Ok(Session::new(Driver::new(peer, connections), self.tells_turns, self.block_max))
    }

    fn wants_seat(&self) -> bool {
        self.config.seat_request != SeatRequest::NoSeat
    }

    /// Listens where [`Participant::listen`] says, or else at a free port of `default_ip`.
    fn tcp_route(&self, default_ip: IpAddr) -> Route {
        Route::Tcp { listen: Some(self.listen.unwrap_or(SocketAddr::new(default_ip, 0))) }
    }

    /// Opens the connections, and completes what this peer tells others about itself.
    fn connect(&mut self, route: &Route, pack: &Pack) -> Result<Connections, Problems> {
        let connections = route.open(self.credentials.clone(), self.config.timeout / 2)?;
        self.config.identity = Compatibility::to_bytes(pack)?;
        self.config.port = connections.port();
        Ok(connections)
    }
}

fn random() -> Result<u64, Problems> {
    let bytes = Key::generate()?.0.0;
    Ok(u64::from_le_bytes(std::array::from_fn(|index| bytes[index])))
}

fn new_ledger(game: &Game) -> Result<Ledger, Problems> {
    Ok(Ledger::new(random()?, game.world().step()))
}
