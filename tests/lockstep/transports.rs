//! Sessions and lobbies over a transport that the game supplies.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use modstep::session::{Endpoint, Event, Key, Lobby, Participant, PeerId, Presence, Rules, Transport};
use modstep::{CancelToken, Command, Loader, NativeMod, Pack, ProblemKind, Progress, Snapshot};
use xxhash_rust::xxh3::xxh3_64;

use super::relay::Relay;
use super::{Party, participant, rules};
use crate::support::{Scratch, loader};

/// The limit of one platform's relay.
const MESSAGE_BYTES: usize = 1170;
/// The ids use both halves of their 128 bits.
const IDS: [PeerId; 6] =
    [PeerId(u128::MAX), PeerId(76_561_198_000_000_001), PeerId(1 << 100), PeerId(0), PeerId(1), PeerId(7)];

mod votes {
    use modstep_sdk::prelude::*;

    #[table(from = "modstep", name = "seat", spawn)]
    struct Voter {
        #[added]
        votes: i64,
    }

    /// These rows make the save much larger than the relay's queue.
    #[table]
    struct Ballast {
        noise: i64,
    }

    #[command]
    struct Vote {}

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        for _ in 0..6 {
            cx.spawn(Voter::default());
        }
        let mut noise = 1_i64;
        for _ in 0..20_000 {
            noise = noise.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            cx.spawn(Ballast { noise });
        }
    }

    #[system(Vote)]
    fn vote(cx: &mut Cx) {
        let voter = cx.seat();
        cx.add(voter, Voter::votes, 1);
    }

    export!(Voter, Ballast, fill, vote);
}

fn with_votes(loader: Loader) -> Loader {
    loader.threads(1).native(NativeMod::new("votes", "1.0.0", votes::MOD))
}

fn pack() -> &'static Pack {
    static PACK: OnceLock<Pack> = OnceLock::new();
    PACK.get_or_init(|| {
        let scratch = Scratch::new();
        with_votes(loader()).load(scratch.write("pack.toml", "[pack]\nname = \"votes\"")).unwrap()
    })
}

fn quick_rules(players: u32) -> Rules {
    let mut rules = rules(pack(), players);
    rules.speed = Some(200);
    rules.drop_wait = Duration::ZERO;
    rules
}

/// A party whose sessions all run over one relay.
struct RelayParty {
    relay: Relay,
    party: Party,
}

impl RelayParty {
    fn hosted_by(host: Participant, rules: &Rules) -> Self {
        let relay = Relay::new(MESSAGE_BYTES);
        let mut party = Party::default();
        party.add(host.host_over(&relay.log_in(IDS[0]), pack().start(1).unwrap(), rules).unwrap());
        Self { relay, party }
    }

    fn join(&mut self, joiner: Participant, id: PeerId, through: PeerId) -> usize {
        self.party.add(joiner.join_over(&self.relay.log_in(id), pack(), through).unwrap())
    }

    #[track_caller]
    fn admit(&mut self, joiner: Participant, id: PeerId, through: PeerId) -> usize {
        let at = self.join(joiner, id, through);
        self.party.until("the joiner is in", |party| party.at(at).me().is_some());
        at
    }

    #[track_caller]
    fn refusal(&mut self, joiner: Participant, id: PeerId, through: PeerId) -> String {
        let at = self.join(joiner, id, through);
        self.party.until("the joiner is refused", |party| party.ending(at).is_some());
        let Some(Event::Ended(Err(problems))) = self.party.peers[at].1.last() else {
            panic!("it has no error")
        };
        assert_eq!(problems.kind(), ProblemKind::RefusedByHost, "{problems}");
        problems.to_string()
    }
}

fn vote(party: &mut Party, at: usize) {
    party.at(at).send(&Command::new(0, "votes.vote")).unwrap();
}

fn votes_by_seat(party: &mut Party, at: usize) -> Vec<i64> {
    let seats = party.at(at).game().unwrap().world().table("modstep.seat").unwrap();
    seats.rows().map(|seat| seat.int("votes.votes").unwrap()).collect()
}

fn count(party: &Party, at: usize, is_wanted: fn(&Event) -> bool) -> usize {
    party.peers[at].1.iter().filter(|event| is_wanted(event)).count()
}

#[test]
fn players_play_one_joins_late_and_a_player_takes_over_from_a_host_that_vanishes() {
    for is_announced in [true, false] {
        // Without an announcement, the players find out only by their timeout.
        let timeout = Duration::from_secs(if is_announced { 10 } else { 2 });
        let player = |name| participant(name).timeout(timeout);
        let host = player("host");
        let mut game = RelayParty::hosted_by(host.clone(), &quick_rules(2));
        let heir = game.admit(player("heir"), IDS[1], IDS[0]);
        vote(&mut game.party, 0);
        vote(&mut game.party, heir);
        game.party.until("play is under way", |party| party.step(heir) > 40);

        // Any player's id leads to the host.
        let late = game.admit(player("late"), IDS[2], IDS[1]);
        assert_eq!(votes_by_seat(&mut game.party, late), [1, 1, 0, 0, 0, 0]);
        assert!(game.relay.state().full_queues > 0, "the save must not fit in the relay's queue");
        assert_eq!(game.party.at(late).address(), None);
        game.party.until("the heir knows the late player", |party| party.at(heir).members().len() == 3);

        game.relay.cut_off(IDS[0], is_announced);
        game.party.peers[0].0 = None;
        vote(&mut game.party, late);
        game.party.until("the heir hosts, and the AI has the old host's seat", |party| {
            party.at(heir).is_host() && party.at(late).member(0).unwrap().presence == Presence::Away
        });

        // The seat belongs to the key, and not to the peer id or the name.
        let refusal = game.refusal(player("host").seat(0), IDS[0], IDS[1]);
        assert!(refusal.contains("seat 0 belongs to another key"), "{refusal}");
        let back = game.admit(host, IDS[3], IDS[2]);
        assert_eq!(game.party.at(back).me().unwrap().seat, Some(0));
        vote(&mut game.party, back);
        game.party.finish();
        assert_eq!(votes_by_seat(&mut game.party, late), [2, 1, 1, 0, 0, 0]);
        assert_eq!(count(&game.party, late, |event| matches!(event, Event::Loaded)), 1);
    }
}

#[test]
fn passwords_and_bans_hold_and_the_relay_reads_nothing() {
    let mut game = RelayParty::hosted_by(participant("host").password("sesame"), &quick_rules(0));
    assert!(
        game.refusal(participant("guess").password("barley"), IDS[1], IDS[0])
            .contains("the password is wrong")
    );
    assert!(game.refusal(participant("none"), IDS[2], IDS[0]).contains("the game has a password"));

    let key = Key::generate().unwrap();
    let player = Participant::new(key.clone(), "Bartholomew").password("sesame");
    let at = game.admit(player.clone(), IDS[3], IDS[0]);
    vote(&mut game.party, at);
    game.party.until("the vote has run", |party| votes_by_seat(party, at)[1] == 1);
    game.party.at(0).ban(key.public()).unwrap();
    game.party.until("the player is out", |party| party.ending(at).is_some());
    assert!(game.refusal(player, IDS[4], IDS[0]).contains("this key is banned"));
    let turned_away = game.party.heard(0, |event| match event {
        Event::TurnedAway { name, peer, address, .. } => Some((name.clone(), *peer, address.to_string())),
        _ => None,
    });
    assert_eq!(turned_away, [("Bartholomew".into(), Some(IDS[4]), "0.0.0.0:0".into())]);

    let state = game.relay.state();
    let has_carried = |text: &str| state.carried.windows(text.len()).any(|bytes| bytes == text.as_bytes());
    assert!(has_carried("modstep\n"), "the preamble is not encrypted");
    assert!(!["Bartholomew", "votes.vote", "sesame"].into_iter().any(has_carried));
}

#[test]
fn a_game_survives_a_lost_message_an_outage_and_messages_that_are_not_its_own() {
    let mut rules = quick_rules(2);
    rules.hands_over = Some(false);
    let mut game = RelayParty::hosted_by(participant("host"), &rules);
    let player = game.admit(participant("player"), IDS[1], IDS[0]);
    let admissions = |party: &Party| count(party, player, |event| matches!(event, Event::Admitted(_)));

    let mut other_program = game.relay.transport(IDS[2]);
    for first_byte in 0..8 {
        for length in [0, 1, 7, 40] {
            other_program.send(IDS[0], &vec![first_byte; length]).unwrap();
        }
    }
    game.party.until("play goes on", |party| party.step(player) > 20);
    assert_eq!(admissions(&game.party), 1);

    game.relay.state().loses_next_to = Some(IDS[0]);
    vote(&mut game.party, player);
    game.party.until("the player is back", |party| admissions(party) == 2);

    game.relay.state().is_down = true;
    game.party.until("the player has noticed", |party| party.at(player).me().is_none());
    vote(&mut game.party, player);
    game.relay.state().is_down = false;
    game.party.until("the player is back again", |party| admissions(party) == 3);
    game.party.finish();
    assert_eq!(votes_by_seat(&mut game.party, 0), [0, 2, 0, 0, 0, 0]);
}

#[test]
fn a_save_from_the_relay_goes_on_over_tcp_and_back() {
    let host = participant("host");
    let player = participant("player").seat(4);
    let mut game = RelayParty::hosted_by(host.clone(), &quick_rules(2));
    game.admit(player.clone(), IDS[1], IDS[0]);
    game.party.finish();
    let reopened = |party: &mut Party| {
        Snapshot::from_bytes(&party.at(0).snapshot().unwrap().to_bytes().unwrap()).unwrap()
    };

    let mut over_tcp = Party::default();
    over_tcp.add(host.clone().resume(pack(), &reopened(&mut game.party), &quick_rules(0)).unwrap());
    assert_eq!(over_tcp.at(0).member(1).unwrap().seat, Some(4));
    over_tcp.admit(player.clone(), pack());
    over_tcp.finish();

    game.party = Party::default();
    let endpoint = game.relay.log_in(IDS[0]);
    game.party.add(host.resume_over(&endpoint, pack(), &reopened(&mut over_tcp), &quick_rules(0)).unwrap());
    let back = game.admit(player, IDS[1], IDS[0]);
    assert_eq!(game.party.at(back).me().unwrap().number, 1);
    game.party.finish();
}

#[test]
fn an_endpoint_needs_long_enough_messages_and_takes_one_session_at_a_time() {
    let too_short = Endpoint::new(Relay::new(63).transport(IDS[0])).unwrap_err();
    assert_eq!(too_short.kind(), ProblemKind::InvalidInput);
    assert!(too_short.to_string().contains("hold 63 bytes, and must hold at least 64"));

    let relay = Relay::new(64);
    let endpoint = relay.log_in(IDS[0]);
    let host = || participant("host").host_over(&endpoint, pack().start(1).unwrap(), &quick_rules(2));
    let first = host().unwrap();
    assert_eq!(host().err().unwrap().kind(), ProblemKind::Busy);
    drop(first);
    let mut game = RelayParty { relay, party: Party::default() };
    game.party.add(host().unwrap());
    game.admit(participant("player"), IDS[1], IDS[0]);
    game.party.finish();
}

#[test]
fn a_host_that_is_not_there_is_reported_by_its_id() {
    let relay = Relay::new(MESSAGE_BYTES);
    let joiner = participant("player").timeout(Duration::from_millis(200));
    let mut party = Party::default();
    party.add(joiner.join_over(&relay.log_in(IDS[0]), pack(), IDS[1]).unwrap());
    party.until("it gives up", |party| party.ending(0).is_some());
    let Some(Event::Ended(Err(problems))) = party.peers[0].1.last() else { panic!("it has no error") };
    assert_eq!(problems.kind(), ProblemKind::Network);
    assert!(problems.to_string().contains("cannot talk to peer 76561198000000001: it does not answer"));
}

/// Runs blocking work on another thread, while this one polls the party.
fn while_playing<T: Send>(party: &mut Party, work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        party.until("the other thread is done", |_| worker.is_finished());
        worker.join().unwrap()
    })
}

#[test]
fn a_lobby_is_asked_and_its_mods_are_fetched_with_progress_and_cancellation() {
    let scratch = Scratch::new();
    scratch.write("host/skins/mod.toml", "[mod]\nname = \"skins\"\nversion = \"1.0.0\"");
    let noise: Vec<u8> =
        (0..40_000_u64).flat_map(|index| xxh3_64(&index.to_le_bytes()).to_le_bytes()).collect();
    scratch.write("host/skins/assets/noise.bin", &noise);
    let pack_file =
        scratch.write("host/pack.toml", "[pack]\nname = \"skinned\"\n[mods]\nskins = { path = \"skins\" }");
    let host_pack = with_votes(loader()).load(pack_file).unwrap();
    let relay = Relay::new(MESSAGE_BYTES);
    let host = participant("host").password("sesame").share_mods(true);
    let mut party = Party::default();
    party.add(host.host_over(&relay.log_in(IDS[0]), host_pack.start(1).unwrap(), &quick_rules(0)).unwrap());

    let cancel = CancelToken::new();
    let cancels = Arc::new(AtomicBool::new(true));
    let downloaded = Arc::new(AtomicU64::new(0));
    let own_loader =
        Loader::new().cache_folder(scratch.path("cache")).cancel_token(cancel.clone()).on_progress({
            let cancel = cancel.clone();
            let cancels = cancels.clone();
            let downloaded = downloaded.clone();
            move |progress| {
                if let Progress::Download { bytes: bytes @ 1.., .. } = progress {
                    downloaded.store(bytes, Ordering::Relaxed);
                    if cancels.load(Ordering::Relaxed) {
                        cancel.cancel();
                    }
                }
            }
        });
    let own_pack =
        with_votes(own_loader).load(scratch.write("pack.toml", "[pack]\nname = \"plain\"")).unwrap();

    // The player is in a game of its own meanwhile, on the same endpoint.
    let endpoint = relay.log_in(IDS[1]);
    let other_game = party
        .add(participant("player").host_over(&endpoint, pack().start(2).unwrap(), &quick_rules(0)).unwrap());
    let synced = while_playing(&mut party, || {
        let lobby = Lobby::ask_over(&endpoint, IDS[0], &cancel).unwrap();
        assert_eq!((lobby.pack_name(), lobby.has_password()), ("skinned".into(), true));
        assert_eq!(lobby.compare(&own_pack).unwrap_err().kind(), ProblemKind::ModSetMismatch);
        let failure = |password| lobby.sync(&own_pack, password).err().unwrap().kind();
        assert_eq!([failure(None), failure(Some("barley"))], [ProblemKind::RefusedByHost; 2]);

        assert_eq!(failure(Some("sesame")), ProblemKind::Cancelled);
        assert!((1..noise.len() as u64).contains(&downloaded.load(Ordering::Relaxed)));
        assert_eq!(Lobby::ask_over(&endpoint, IDS[5], &cancel).err().unwrap().kind(), ProblemKind::Cancelled);
        cancels.store(false, Ordering::Relaxed);
        cancel.reset();
        lobby.sync(&own_pack, Some("sesame")).unwrap()
    });
    assert!(downloaded.load(Ordering::Relaxed) > noise.len() as u64);
    assert_eq!(synced.asset("skins", "noise.bin"), Some(&noise[..]));

    party.peers[other_game].0 = None;
    let player =
        party.add(participant("player").password("sesame").join_over(&endpoint, &synced, IDS[0]).unwrap());
    party.until("the player is in", |party| party.at(player).me().is_some());
    party.finish();
}

#[test]
fn a_lobby_request_that_gets_no_answer_can_be_cancelled() {
    let relay = Relay::new(MESSAGE_BYTES);
    let endpoint = relay.log_in(IDS[0]);
    let mut silent_host = relay.transport(IDS[1]);
    let cancel = CancelToken::new();
    std::thread::scope(|scope| {
        let asker = scope.spawn(|| Lobby::ask_over(&endpoint, IDS[1], &cancel).err().unwrap());
        while !asker.is_finished() && silent_host.receive().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        cancel.cancel();
        assert_eq!(asker.join().unwrap().kind(), ProblemKind::Cancelled);
    });
}

#[test]
fn requests_that_fail_have_kinds() {
    let mut game = RelayParty::hosted_by(participant("host"), &quick_rules(0));
    let joiner = game.join(participant("player"), IDS[1], IDS[0]);
    let party = &mut game.party;
    let vote = Command::new(0, "votes.vote");
    let mut bad_rules = quick_rules(0);
    bad_rules.delay_steps = 0;
    let failures = [
        (party.at(joiner).send(&vote), ProblemKind::Busy),
        (party.at(joiner).pause(), ProblemKind::Busy),
        (party.at(joiner).start(), ProblemKind::NotAllowed),
        (party.at(0).send(&vote.with("text", "x".repeat(5000))), ProblemKind::TooLarge),
        (party.at(0).kick(9), ProblemKind::NotFound),
        (party.at(0).set_rules(&bad_rules), ProblemKind::InvalidInput),
        (Lobby::ask("no port").map(drop), ProblemKind::InvalidInput),
    ];
    for (result, kind) in failures {
        let problems = result.unwrap_err();
        assert_eq!(problems.kind(), kind, "{problems}");
    }
}
