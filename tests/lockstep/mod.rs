//! Sessions over loopback, with real packs. The protocol's own scenarios are in `runtime/net/tests`.

mod command;
mod desyncs;
mod long_game;
mod relay;
mod sessions;
pub mod slow_link;
mod slow_steps;
mod transports;

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use modstep::Pack;
use modstep::session::{Event, Key, Participant, Rules, Session};

use crate::process::{PATIENCE, Process};
use crate::support::{Scratch, example_pack, loader};

fn realm() -> &'static Pack {
    static REALM: OnceLock<Pack> = OnceLock::new();
    REALM.get_or_init(|| loader().threads(1).load(example_pack("realm")).unwrap())
}

/// For the command, which then has nothing to build.
fn export_realm(scratch: &Scratch) {
    scratch.export(&example_pack("realm"), "realm.modpack");
}

fn participant(name: &str) -> Participant {
    Participant::new(Key::generate().unwrap(), name)
}

fn rules(pack: &Pack, players: u32) -> Rules {
    let mut rules = Rules::new(pack);
    (rules.speed, rules.start_players) = (None, Some(players));
    rules
}

/// Sessions that one thread polls in turn, as a game's frame loop would.
#[derive(Default)]
struct Party {
    /// Each one, unless it has crashed, and all its events but steps.
    peers: Vec<(Option<Session>, Vec<Event>)>,
}

impl Party {
    /// The first pack's player hosts, and each has the seat of its place.
    fn of(packs: &[&Pack], rules: &Rules) -> Self {
        let mut party = Self::default();
        party.add(participant("peer 0").host(packs[0].start(1).unwrap(), rules).unwrap());
        for (at, pack) in packs.iter().enumerate().skip(1) {
            party.admit(participant(&format!("peer {at}")), pack);
        }
        party
    }

    fn add(&mut self, session: Session) -> usize {
        self.peers.push((Some(session), Vec::new()));
        self.peers.len() - 1
    }

    fn join(&mut self, joiner: Participant, pack: &Pack) -> usize {
        let host = self.peers.iter().flat_map(|peer| &peer.0).find(|session| session.is_host()).unwrap();
        self.add(joiner.join(pack, host.address().unwrap()).unwrap())
    }

    fn admit(&mut self, joiner: Participant, pack: &Pack) -> usize {
        let at = self.join(joiner, pack);
        self.until("the joiner is in", |party| party.at(at).me().is_some());
        at
    }

    fn at(&mut self, at: usize) -> &mut Session {
        self.peers[at].0.as_mut().unwrap()
    }

    fn step(&mut self, at: usize) -> u64 {
        self.at(at).game().map_or(0, |game| game.world().step())
    }

    fn heard<T>(&self, at: usize, pick: impl Fn(&Event) -> Option<T>) -> Vec<T> {
        self.peers[at].1.iter().filter_map(pick).collect()
    }

    /// Why it has ended, if it has: nothing for a proper end.
    fn ending(&self, at: usize) -> Option<String> {
        let Some(Event::Ended(outcome)) = self.peers[at].1.last() else { return None };
        Some(outcome.as_ref().err().map(ToString::to_string).unwrap_or_default())
    }

    /// `is_so` is asked after each poll, so it sees every step of every peer.
    #[track_caller]
    fn until(&mut self, what: &str, mut is_so: impl FnMut(&mut Self) -> bool) {
        let (started, mut was_idle) = (Instant::now(), false);
        loop {
            let wait = Duration::from_millis(std::mem::replace(&mut was_idle, true).into());
            for at in 0..self.peers.len() {
                if is_so(self) {
                    return;
                }
                let (session, events) = &mut self.peers[at];
                let event = session
                    .as_mut()
                    .and_then(|session| session.poll(if at == 0 { wait } else { Duration::ZERO }));
                was_idle &= event.is_none();
                events.extend(event.filter(|event| !matches!(event, Event::Stepped { .. })));
            }
            let last_events = || self.peers.iter().map(|peer| peer.1.last()).collect::<Vec<_>>();
            assert!(started.elapsed() < PATIENCE, "it is not so that {what}: {:?}", last_events());
        }
    }

    /// Lets the game pass another check, and ends it. All must then have the same world.
    #[track_caller]
    fn finish(&mut self) {
        let playing: Vec<_> = (0..self.peers.len())
            .filter(|at| self.peers[*at].0.is_some() && self.ending(*at).is_none())
            .collect();
        let host = *playing.iter().find(|at| self.at(**at).is_host()).unwrap();
        let mut rules = self.at(host).rules().unwrap();
        rules.last_step = Some(self.step(host) + 40);
        self.at(host).set_rules(&rules).unwrap();
        self.until("all have ended", |party| playing.iter().all(|at| party.ending(*at).is_some()));
        for at in playing {
            assert_eq!((self.ending(at).unwrap(), self.step(at)), (String::new(), rules.last_step.unwrap()));
            assert_eq!(self.at(at).fingerprint(), self.at(host).fingerprint());
        }
    }
}
