//! Peers on a virtual clock, joined by links that behave as TCP does, and the checks that always hold.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use modstep_net::{
    Address, Config, Ending, Event, HostAction, Input, Ledger, LinkError, LinkId, Output, Pacing, Peer,
    Presence, PublicKey, Remote, RequestError, Rules, SeatRequest, Term, Timing,
};

use crate::toy::{IDENTITY, Toy, World, command, slow_command};

pub const TICK_MS: u64 = 10;
pub const TIMEOUT_MS: u64 = 1000;

pub struct Network {
    pub now_ms: u64,
    pub machines: Vec<Machine>,
    /// Nothing gets from the first to the second. It is held up, not lost.
    pub cuts: BTreeSet<(usize, usize)>,
    /// Every chain that any peer has had, by term and turn.
    chains: BTreeMap<(Term, u64), u64>,
    last_link: LinkId,
    last_command: u64,
}

pub struct Machine {
    pub config: Config,
    pub peer: Option<Peer<Toy>>,
    /// All but steps and turns.
    pub events: Vec<Event<Toy>>,
    pub latency_ms: u64,
    /// It goes on sending, but takes nothing in.
    pub is_deaf: bool,
    /// It can call others, and none can call it.
    pub is_behind_nat: bool,
    /// It crashes instead of making a further send, and the flag says whether its links are then reset.
    pub crash_after: Option<(u32, bool)>,
    pub sent_bytes: usize,
    /// The other end of each of its links, and what is on its way here.
    links: BTreeMap<LinkId, Pipe>,
    /// The calls that will fail, and when.
    failures: Vec<(u64, Address)>,
}

struct Pipe {
    from: usize,
    inputs: VecDeque<(u64, Input)>,
}

pub fn key(machine: usize) -> PublicKey {
    PublicKey([machine as u8 + 1; 32])
}

/// No socket is ever opened to it.
pub fn address(machine: usize) -> Address {
    SocketAddr::from(([127, 0, 0, 1], port(machine))).into()
}

fn port(machine: usize) -> u16 {
    7000 + machine as u16
}

pub fn config(machine: usize, seat_request: SeatRequest) -> Config {
    let config = Config::new(key(machine), format!("peer {machine}"), seat_request, IDENTITY.into());
    Config { port: Some(port(machine)), timeout: Duration::from_millis(TIMEOUT_MS), ..config }
}

pub fn rules() -> Rules {
    Rules { speed: Some(50), drop_wait_ms: 3000, ..Rules::default() }
}

impl Network {
    /// Machine 0 hosts.
    pub fn new(seat_request: SeatRequest, rules: Rules) -> Self {
        let mut network = Self {
            now_ms: 0,
            machines: Vec::new(),
            cuts: BTreeSet::new(),
            chains: BTreeMap::new(),
            last_link: 0,
            last_command: 0,
        };
        network
            .add(Peer::host(config(0, seat_request), Toy::default(), Ledger::new(7, 0), [], rules).unwrap());
        network
    }

    /// So many players, each with its machine's number as player and seat, a moment after the start.
    pub fn of(players: usize, rules: Rules) -> Self {
        let mut network = Self::new(SeatRequest::Any, Rules { start_players: Some(players as u32), ..rules });
        (1..players).for_each(|_| _ = network.admit(SeatRequest::Any));
        network.run(200);
        network
    }

    pub fn add(&mut self, peer: Peer<Toy>) -> usize {
        self.machines.push(Machine {
            config: peer.config().clone(),
            peer: Some(peer),
            events: Vec::new(),
            latency_ms: 0,
            is_deaf: false,
            is_behind_nat: false,
            crash_after: None,
            sent_bytes: 0,
            links: BTreeMap::new(),
            failures: Vec::new(),
        });
        self.machines.len() - 1
    }

    pub fn join_with(&mut self, seat_request: SeatRequest, change: impl FnOnce(&mut Config)) -> usize {
        let mut config = config(self.machines.len(), seat_request);
        change(&mut config);
        self.add(Peer::join(config, Toy::default(), self.hosts().into_iter().map(address).collect()))
    }

    pub fn join(&mut self, seat_request: SeatRequest) -> usize {
        self.join_with(seat_request, |_| ())
    }

    #[track_caller]
    pub fn admit(&mut self, seat_request: SeatRequest) -> usize {
        let joiner = self.join(seat_request);
        self.until("the joiner is in", 3000, |network| network.peer(joiner).player().is_some());
        joiner
    }

    /// Without `resets`, the others hear nothing of it, as when the power fails.
    pub fn crash(&mut self, machine: usize, resets: bool) {
        self.machines[machine].peer = None;
        self.machines[machine].crash_after = None;
        self.machines[machine].failures.clear();
        for (link, pipe) in std::mem::take(&mut self.machines[machine].links).into_iter().filter(|_| resets) {
            self.post(machine, pipe.from, link, Input::Closed(link));
        }
    }

    /// The same key, and nothing else.
    pub fn restart(&mut self, machine: usize) {
        let others = (0..self.machines.len()).filter(|other| *other != machine).map(address).collect();
        let machine = &mut self.machines[machine];
        machine.peer = Some(Peer::join(machine.config.clone(), Toy::default(), others));
    }

    pub fn isolate(&mut self, machine: usize) {
        self.cuts.extend((0..self.machines.len()).flat_map(|other| [(machine, other), (other, machine)]));
    }

    #[track_caller]
    pub fn peer(&self, machine: usize) -> &Peer<Toy> {
        self.machines[machine].peer.as_ref().expect("it is running")
    }

    #[track_caller]
    pub fn peer_mut(&mut self, machine: usize) -> &mut Peer<Toy> {
        self.machines[machine].peer.as_mut().expect("it is running")
    }

    #[track_caller]
    pub fn ledger(&self, machine: usize) -> &Ledger {
        self.peer(machine).ledger().expect("it has a world")
    }

    pub fn world(&self, machine: usize) -> &World {
        &self.peer(machine).game().world
    }

    pub fn presence(&self, machine: usize) -> Option<Presence> {
        self.ledger(self.hosts()[0]).find(key(machine)).map(|(_, member)| member.presence)
    }

    pub fn ending(&self, machine: usize) -> Option<Ending> {
        self.heard(
            machine,
            |event| if let Event::Ended(ending) = event { Some(ending.clone()) } else { None },
        )
        .pop()
    }

    pub fn heard<T>(&self, machine: usize, pick: impl Fn(&Event<Toy>) -> Option<T>) -> Vec<T> {
        self.machines[machine].events.iter().filter_map(pick).collect()
    }

    pub fn running(&self) -> Vec<usize> {
        let is_running = |at: &usize| self.machines[*at].peer.as_ref().is_some_and(|peer| !peer.has_ended());
        (0..self.machines.len()).filter(is_running).collect()
    }

    pub fn hosts(&self) -> Vec<usize> {
        self.running().into_iter().filter(|machine| self.peer(*machine).is_host()).collect()
    }

    /// Gives a command with a number of its own.
    pub fn give(&mut self, machine: usize) -> Result<u64, RequestError> {
        self.last_command += 1;
        let number = self.last_command;
        self.peer_mut(machine).order(None, false, command(number)).map(|()| number)
    }

    /// Gives a command whose step takes this long on a machine of the usual speed.
    pub fn give_slow(&mut self, machine: usize, ms: u32) -> Result<u64, RequestError> {
        self.last_command += 1;
        let number = self.last_command;
        self.peer_mut(machine).order(None, false, slow_command(number, ms)).map(|()| number)
    }

    /// Gives a command for a later step.
    pub fn plan(&mut self, machine: usize, step: u64) -> u64 {
        self.last_command += 1;
        let number = self.last_command;
        self.peer_mut(machine).order(Some(step), false, command(number)).unwrap();
        number
    }

    #[track_caller]
    pub fn set_timing(&mut self, timing: Timing) {
        self.peer_mut(self.hosts()[0]).host_action(HostAction::Timing(timing)).unwrap();
    }

    /// How often any peer has lost its host.
    pub fn hosts_lost(&self) -> usize {
        let events = self.machines.iter().flat_map(|machine| &machine.events);
        events.filter(|event| matches!(event, Event::HostLost)).count()
    }

    /// The bytes that are on their way to a machine.
    pub fn backlog_bytes(&self, machine: usize) -> usize {
        let inputs = self.machines[machine].links.values().flat_map(|pipe| &pipe.inputs);
        inputs.map(|(_, input)| if let Input::Message(_, bytes) = input { bytes.len() } else { 0 }).sum()
    }

    /// Sends on all of a machine's links what its peer would not.
    pub fn inject(&mut self, machine: usize, bytes: &[u8]) {
        for link in self.machines[machine].links.keys().copied().collect::<Vec<_>>() {
            self.carry(machine, Output::Send(link, Arc::from(bytes)));
        }
    }

    pub fn run(&mut self, ms: u64) {
        (0..ms / TICK_MS).for_each(|_| self.tick());
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, ms_max: u64, is_so: impl Fn(&Self) -> bool) {
        let deadline = self.now_ms + ms_max;
        while !is_so(self) {
            assert!(
                self.now_ms < deadline,
                "after {ms_max} ms it is not so that {what}:\n{}",
                self.describe()
            );
            self.tick();
        }
    }

    fn describe(&self) -> String {
        let lines = self.machines.iter().enumerate().map(|(at, machine)| {
            let state = machine.peer.as_ref().map(|peer| {
                let ledger = peer.ledger().map(|ledger| {
                    let members: Vec<_> =
                        ledger.members.values().map(|one| (one.key.0[0] - 1, one.presence)).collect();
                    (ledger.term, ledger.turn, ledger.step, ledger.pause, members)
                });
                (peer.is_host(), peer.player(), self.ending(at), ledger)
            });
            format!("{at}: {state:?}\n")
        });
        lines.collect()
    }

    /// Waits until there is one game that all are in, and it has gone on past a check. Then all are stopped
    /// at one step, where their worlds must be equal; that world is returned, and the game goes on.
    #[track_caller]
    pub fn settle(&mut self, ms_max: u64) -> World {
        let is_united = |network: &Self| {
            let (hosts, running) = (network.hosts(), network.running());
            let follows = |at: &usize| {
                network.peer(*at).player().is_some()
                    && network.ledger(*at).term == network.ledger(hosts[0]).term
            };
            hosts.len() == 1 && running.iter().all(follows)
        };
        let deadline = self.now_ms + ms_max;
        let host = loop {
            self.until("all follow one host", deadline.saturating_sub(self.now_ms), is_united);
            let host = self.hosts()[0];
            let started_ms = self.now_ms;
            let term = self.ledger(host).term;
            let goal = self.world(host).step + 40;
            let is_upset = |network: &Self| !is_united(network) || network.ledger(host).term != term;
            self.until("play goes on", deadline.saturating_sub(self.now_ms), |network| {
                // A peer that nobody can hear takes the timeout to find out.
                let has_lasted = network.now_ms > started_ms + TIMEOUT_MS + 100;
                is_upset(network) || has_lasted && network.world(host).step >= goal
            });
            if !is_upset(self) {
                break host;
            }
        };
        self.peer_mut(host).pause(true).unwrap();
        self.until("all have the last turn", ms_max.max(2000), |network| {
            network.running().iter().all(|at| network.ledger(*at) == network.ledger(host))
        });
        self.running()
            .into_iter()
            .for_each(|at| assert_eq!(self.world(at), self.world(host), "machine {at}"));
        self.peer_mut(host).pause(false).unwrap();
        let numbers = self.world(host).numbers();
        assert_eq!(numbers.iter().collect::<BTreeSet<_>>().len(), numbers.len(), "a command ran twice");
        self.world(host).clone()
    }

    pub fn tick(&mut self) {
        self.now_ms += TICK_MS;
        for at in 0..self.machines.len() {
            while let Some(input) = self.next_input(at) {
                self.feed(at, |peer| peer.handle_input(input));
            }
            let now = Duration::from_millis(self.now_ms);
            self.feed(at, |peer| peer.handle_time(now));
            while self.machines[at].peer.as_ref().is_some_and(Peer::has_backlog) {
                self.feed(at, |peer| peer.handle_time(now));
            }
        }
    }

    fn next_input(&mut self, at: usize) -> Option<Input> {
        let machine = &mut self.machines[at];
        let now = self.now_ms;
        if let Some(due) = machine.failures.iter().position(|(time, _)| *time <= now) {
            return Some(Input::Unreachable(
                machine.failures.remove(due).1,
                LinkError::Broken("no answer".into()),
            ));
        }
        let mut pipes = machine.links.values_mut().filter(|pipe| !self.cuts.contains(&(pipe.from, at)));
        let pipe = pipes
            .find(|pipe| !machine.is_deaf && pipe.inputs.front().is_some_and(|(time, _)| *time <= now))?;
        let (_, input) = pipe.inputs.pop_front()?;
        if let Input::Closed(link) = input {
            machine.links.remove(&link);
        }
        Some(input)
    }

    fn feed(&mut self, at: usize, feed: impl FnOnce(&mut Peer<Toy>)) {
        let Some(peer) = &mut self.machines[at].peer else { return };
        peer.game_mut().now_ms = self.now_ms;
        let delay_steps = peer.ledger().map_or(0, |ledger| ledger.rules.delay_steps);
        let was_host = peer.is_host();
        feed(peer);
        while let Some(event) = self.peer_mut(at).poll_event() {
            match event {
                Event::Turn { term, number, chain, .. } => {
                    assert!(!was_host || !self.peer(at).is_stepping(), "a turn is sealed during a step");
                    let known = *self.chains.entry((term, number)).or_insert(chain);
                    assert_eq!(known, chain, "the logs of {term:?} part at turn {number}");
                }
                Event::Stepped(has_cut) => {
                    assert!(!has_cut || was_host, "machine {at} has made a cut, and is not the host");
                    self.check_lead(at, delay_steps);
                }
                event => self.machines[at].events.push(event),
            }
        }
        while let Some(output) = self.machines[at].peer.as_mut().and_then(Peer::poll_output) {
            match (&mut self.machines[at].crash_after, &output) {
                (&mut Some((0, resets)), Output::Send(..)) => return self.crash(at, resets),
                (Some((sends_left, _)), Output::Send(..)) => *sends_left -= 1,
                _ => {}
            }
            self.carry(at, output);
        }
    }

    /// It looks at the other machines' worlds themselves, not at what the host believes of them.
    fn check_lead(&self, at: usize, delay_steps: u32) {
        let peer = self.peer(at);
        let ledger = self.ledger(at);
        if !peer.is_host() || ledger.rules.pacing != Pacing::Strict {
            return;
        }
        for other in self.running() {
            let is_player = ledger
                .find(key(other))
                .is_some_and(|(_, one)| one.seat.is_some() && one.presence == Presence::Present);
            if is_player && self.peer(other).player().is_some() && self.ledger(other).term == ledger.term {
                let lead = ledger.step - self.world(other).step;
                assert!(lead <= delay_steps.into(), "the host is {lead} steps ahead of {other}");
            }
        }
    }

    fn carry(&mut self, from: usize, output: Output) {
        match output {
            Output::Dial(wanted) => {
                let to = (0..self.machines.len()).find(|machine| address(*machine) == wanted);
                self.dial(from, to.expect("peers dial only the addresses of machines"));
            }
            Output::Send(link, bytes) => {
                self.machines[from].sent_bytes += bytes.len();
                if let Some(to) = self.machines[from].links.get(&link).map(|pipe| pipe.from) {
                    self.post(from, to, link, Input::Message(link, bytes.to_vec()));
                }
            }
            Output::Close(link) => {
                if let Some(pipe) = self.machines[from].links.remove(&link) {
                    self.post(from, pipe.from, link, Input::Closed(link));
                }
            }
        }
    }

    fn dial(&mut self, from: usize, to: usize) {
        let is_cut =
            self.cuts.contains(&(from, to)) || self.cuts.contains(&(to, from)) || self.machines[to].is_deaf;
        let is_cut = is_cut || self.machines[to].is_behind_nat;
        if is_cut || !self.running().contains(&to) {
            let time = self.now_ms + if is_cut { TIMEOUT_MS / 2 } else { TICK_MS };
            return self.machines[from].failures.push((time, address(to)));
        }
        self.last_link += 1;
        for (near, far) in [(from, to), (to, from)] {
            let key = self.machines[far].config.key;
            let remote = Remote { key, address: address(far), is_dialed: near == from, is_trusted: true };
            self.machines[near].links.insert(self.last_link, Pipe { from: far, inputs: VecDeque::new() });
            self.post(far, near, self.last_link, Input::Opened(self.last_link, remote));
        }
    }

    fn post(&mut self, from: usize, to: usize, link: LinkId, input: Input) {
        let time = self.now_ms + self.machines[from].latency_ms + self.machines[to].latency_ms;
        if let Some(pipe) = self.machines[to].links.get_mut(&link) {
            pipe.inputs.push_back((time, input));
        }
    }
}
