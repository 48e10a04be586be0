//! A session that is under way.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use modstep_net::{self as net, Address, Change, Driver, Ending, HostAction, Peer, Refusal, RequestError};

use crate::adapter::{Adapter, condition};
use crate::attachment::attach_ledger;
use crate::commands::{decode, encode};

use crate::problems::{cannot_send, outcome, request_failed};
use crate::{Desync, Event, Member, PublicKey, Rules};
use modstep_game::{
    Command, Fingerprint, Game, Pack, Problem, ProblemKind, Problems, RunningSystem, Script, Snapshot,
    StepError, printable,
};

/// One peer's part in a game over the network. It owns the [`Game`], and does all its work within
/// [`Session::poll`]. If it is dropped without [`Session::leave`], the other peers treat it as crashed.
pub struct Session {
    driver: Driver<Adapter>,
    tells_turns: bool,
    is_superseded: bool,
}

impl Session {
    pub(crate) fn new(mut driver: Driver<Adapter>, tells_turns: bool, block_max: Duration) -> Self {
        driver.block_max = block_max;
        Self { driver, tells_turns, is_superseded: false }
    }

    /// Talks to the other peers and runs at most one step. It returns the next event, or `None` if there was none
    /// within `wait`. Call it until it returns `None`, at least a few times a second.
    ///
    /// It serves the network while it waits for a step. [`Participant::block_at_most`](crate::Participant::block_at_most)
    /// limits that wait.
    pub fn poll(&mut self, wait: Duration) -> Option<Event> {
        let called = Instant::now();
        loop {
            let event = self.driver.poll(wait.saturating_sub(called.elapsed()))?;
            if let Some(event) = self.translate(event) {
                return Some(event);
            }
        }
    }

    fn translate(&mut self, event: net::Event<Adapter>) -> Option<Event> {
        Some(match event {
            net::Event::Turn { bytes, .. } => return self.tells_turns.then_some(Event::Turn(bytes)),
            net::Event::Stepped((commands, report)) => Event::Stepped { commands, report },
            net::Event::Changed(change) => match change {
                Change::Host(number, member) => Event::NewHost(Member::of(number, &member)),
                Change::Member(number, member) => Event::Presence(Member::of(number, &member)),
                Change::Removed(number, member) => Event::Removed(Member::of(number, &member)),
                Change::Rules => Event::RulesChanged,
                Change::Delay(steps) => Event::DelayChanged(steps),
                Change::Started => Event::Started,
                Change::Pause(Some(member)) => Event::Paused { member },
                Change::Pause(None) => Event::Resumed,
                Change::Cap(is_capped) => Event::SpeedCapped(is_capped),
            },
            net::Event::Loaded => Event::Loaded,
            net::Event::Downloading { bytes, total_bytes } => Event::Downloading { bytes, total_bytes },
            net::Event::Admitted(_) => {
                if !self.is_host() && !self.peer().ledger()?.rules.hands_over {
                    self.driver.connections.stop_listening();
                }
                Event::Admitted(self.me()?)
            }
            net::Event::HostLost => Event::HostLost,
            net::Event::Denied(reason) => Event::Denied { reason: printable(&reason) },
            net::Event::TurnedAway { name, address, reason } => {
                let (address, peer) = match address {
                    Address::Socket(address) => (address, None),
                    Address::Peer(peer) => ((Ipv4Addr::UNSPECIFIED, 0).into(), Some(peer)),
                };
                Event::TurnedAway { name: printable(&name), address, peer, reason: printable(&reason) }
            }
            net::Event::Agreed(step) => Event::Agreed { step },
            net::Event::Desync(desync) => Event::Desync(Desync::of(desync)),
            net::Event::Evidence(evidence) => Event::Evidence {
                suspect: evidence.suspect.clone(),
                agreed: evidence.agreed.clone(),
                steps: evidence.steps.iter().map(|commands| decode(commands)).collect(),
            },
            net::Event::Diagnosis(diagnosis) => Event::Diagnosed(Desync::diagnosed(diagnosis)),
            net::Event::Ended(ending) => {
                self.driver.connections.stop_listening();
                self.is_superseded = ending == Ending::Refused(Refusal::AnotherGame);
                Event::Ended(outcome(ending, &self.peer().game().compatibility))
            }
        })
    }

    fn peer(&self) -> &Peer<Adapter> {
        &self.driver.peer
    }

    /// The game, once its world has arrived. There is none while a step goes on in the background, which happens only
    /// with [`Participant::block_at_most`](crate::Participant::block_at_most).
    pub fn game(&self) -> Option<&Game> {
        self.peer().ledger().and(self.peer().game().game.as_ref())
    }

    /// Changing the world through this is a desync, which is what a test of desyncs needs.
    #[doc(hidden)]
    pub fn game_mut(&mut self) -> Option<&mut Game> {
        self.peer().ledger()?;
        self.driver.peer.game_mut().game.as_mut()
    }

    /// Whether the next poll gives an event at once. If not, the world and the members are as the events have told.
    #[doc(hidden)]
    pub fn has_events(&self) -> bool {
        self.peer().has_events() && !self.peer().is_stepping()
    }

    /// How many steps have run, once the world has arrived. This is also the number of the step in progress.
    pub fn step(&self) -> Option<u64> {
        self.peer().ledger().map(|ledger| ledger.step)
    }

    /// How long the step that goes on in the background has lasted, or `None` if there is no such step.
    pub fn step_time(&self) -> Option<Duration> {
        self.driver.step_time()
    }

    /// The system that the step in the background is running at this moment.
    pub fn running_system(&self) -> Option<RunningSystem> {
        self.peer().game().monitor()?.running()
    }

    /// Cuts the slowest run of the step in the background, without waiting for [`Rules::cut_after`]. It returns the
    /// system that was running.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::NotAllowed`] if this peer is not the host, or the system is native code.
    /// - [`ProblemKind::NotFound`] if no system is running.
    pub fn cut(&mut self) -> Result<RunningSystem, Problems> {
        let refusal = |kind, message: &str| Problems::from(Problem::new(message).with_kind(kind));
        if !self.is_host() {
            return Err(refusal(ProblemKind::NotAllowed, "only the host cuts a step short"));
        }
        let monitor = self.peer().game().monitor().filter(|_| self.peer().may_cut());
        let Some((monitor, running)) = monitor.zip(self.running_system()) else {
            return Err(refusal(ProblemKind::NotFound, "no system is running, so there is nothing to cut"));
        };
        if !monitor.cut_after(Duration::ZERO) {
            let message = format!(
                "`{}` cannot be cut: it is native code, or its run is already ending",
                running.system
            );
            return Err(refusal(ProblemKind::NotAllowed, &message));
        }
        Ok(running)
    }

    /// Whether it has ended because its host now runs another game, as a server does after an upgrade or a
    /// rollback. Join again, with the mods that the host has now; the key keeps its seat.
    pub fn is_superseded(&self) -> bool {
        self.is_superseded
    }

    /// The pack that it plays.
    pub fn pack(&self) -> &Pack {
        &self.peer().game().pack
    }

    /// See [`Game::fingerprint`].
    pub fn fingerprint(&mut self) -> Option<Fingerprint> {
        self.game_mut().map(Game::fingerprint)
    }

    /// See [`Game::try_command`].
    ///
    /// # Errors
    ///
    /// [`StepError::Trouble`] if this computer cannot run the command.
    pub fn try_command(&mut self, command: &Command) -> Result<Option<String>, StepError> {
        let is_stepping = self.peer().is_stepping();
        match self.game_mut() {
            Some(game) => game.try_command(command),
            None if is_stepping => Ok(Some("a step is running".into())),
            None => Ok(Some("the world has not arrived yet".into())),
        }
    }

    /// The world with the members, seats and bans, for [`Participant::resume`](crate::Participant::resume).
    pub fn snapshot(&self) -> Option<Snapshot> {
        let mut snapshot = self.game()?.snapshot();
        attach_ledger(&mut snapshot, self.peer().ledger()?);
        Some(snapshot)
    }

    /// Whether [`Session::leave`] gave up a step that would not end. The session then has no world.
    pub fn has_abandoned_step(&self) -> bool {
        self.peer().has_abandoned_step()
    }

    /// What can still be saved after a step was abandoned: the world, members, seats and bans at the last check of
    /// fingerprints, which is less than 30 steps earlier. There is none if a desync was being repaired on this host.
    pub fn rescued_snapshot(&self) -> Option<Snapshot> {
        let (snapshot, ledger) = self.peer().rescued_world()?;
        let mut snapshot = snapshot.clone();
        attach_ledger(&mut snapshot, ledger);
        Some(snapshot)
    }

    /// The TCP address on which this peer listens. There is none over a game's transport.
    pub fn address(&self) -> Option<SocketAddr> {
        self.driver.connections.address()
    }

    /// The bytes that it has sent.
    pub fn sent_bytes(&self) -> u64 {
        self.driver.connections.traffic().sent_bytes
    }

    /// The bytes that it has received.
    pub fn received_bytes(&self) -> u64 {
        self.driver.connections.traffic().received_bytes
    }

    /// Whether this peer is the host.
    pub fn is_host(&self) -> bool {
        self.peer().is_host()
    }

    /// This peer, while it is in the game.
    pub fn me(&self) -> Option<Member> {
        self.member(self.peer().player()?)
    }

    /// The host, or the last one.
    pub fn host(&self) -> Option<Member> {
        self.member(self.peer().ledger()?.term.host)
    }

    /// The member of this number.
    pub fn member(&self, number: u32) -> Option<Member> {
        Some(Member::of(number, self.peer().ledger()?.members.get(&number)?))
    }

    /// All members, by number.
    pub fn members(&self) -> Vec<Member> {
        let members = self.peer().ledger().into_iter().flat_map(|ledger| &ledger.members);
        members.map(|(number, member)| Member::of(*number, member)).collect()
    }

    /// Each member's number, and how many steps it was behind when last heard from. Only the host knows.
    pub fn lags(&self) -> Vec<(u32, u64)> {
        self.peer().lags()
    }

    /// Each member's number, and the round trip to it. Only the host knows, about a second after the member arrives.
    pub fn round_trips(&self) -> Vec<(u32, Duration)> {
        self.peer().round_trips()
    }

    /// The players that hold the game up: those that have dropped and are awaited, and those that have made a step
    /// late in the last two seconds. Only the host knows.
    pub fn waiting_for(&self) -> Vec<Member> {
        self.peer().waited_for().into_iter().filter_map(|number| self.member(number)).collect()
    }

    /// The delay that is in force. [`Session::rules`] has it too, unless a change waits for a step.
    pub fn delay_steps(&self) -> Option<u32> {
        self.peer().ledger().map(|ledger| ledger.rules.delay_steps)
    }

    /// The keys that are banned.
    pub fn bans(&self) -> Vec<PublicKey> {
        self.peer().ledger().into_iter().flat_map(|ledger| &ledger.banned).copied().map(PublicKey).collect()
    }

    /// The rules, once they have arrived, with the delay that is in force. On the host they include the changes that
    /// wait for a step in the background, so that a further change builds on those.
    pub fn rules(&self) -> Option<Rules> {
        self.peer().latest_rules().map(|(rules, timing)| Rules::of(&rules, timing))
    }

    /// Whether the game has started.
    pub fn is_started(&self) -> bool {
        self.peer().ledger().is_some_and(|ledger| ledger.is_started)
    }

    /// The number of the member that has paused the game, if one has.
    pub fn paused_by(&self) -> Option<u32> {
        self.peer().ledger()?.pause.map(|pause| pause.player)
    }

    /// Sends a command. It runs exactly once, after [`Session::delay_steps`], or later if the network holds it up.
    /// It comes from this peer's seat, whichever seat it names. A command without a seat is the host's, and runs in
    /// the next step.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::NotAllowed`] if the session has ended, if this peer has no seat, or if the command has no
    ///   seat and this peer is not the host.
    /// - [`ProblemKind::Busy`] if the world has not arrived yet, or 4,096 commands are already waiting.
    /// - [`ProblemKind::TooLarge`] if the command takes more than 4 KiB.
    /// - [`ProblemKind::InvalidInput`] if its arguments cannot be encoded.
    ///
    /// A command that a mod refuses is not an error here. The refusal is in the report of its step.
    pub fn send(&mut self, command: &Command) -> Result<(), Problems> {
        self.order(None, command)
    }

    /// Sends a command for a given step. Under strict pacing it runs in exactly that step, if that is further ahead
    /// than the delay and this peer is in the game by then.
    ///
    /// # Errors
    ///
    /// The same as [`Session::send`], except that it is never busy.
    pub fn send_at(&mut self, step: u64, command: &Command) -> Result<(), Problems> {
        self.order(Some(step), command)
    }

    fn order(&mut self, step: Option<u64>, command: &Command) -> Result<(), Problems> {
        let sent =
            encode(command).and_then(|bytes| self.driver.peer.order(step, command.seat.is_none(), bytes));
        Ok(sent.map_err(|error| cannot_send(command, &error))?)
    }

    /// Sends the commands of a script that belong to this peer's seat, or to the seat that it is about to get. The
    /// host also sends those without a seat. Commands for steps that have already run are left out.
    ///
    /// # Errors
    ///
    /// The same as [`Session::send_at`]. The commands before the one that failed are still sent.
    pub fn play(&mut self, script: &Script) -> Result<(), Problems> {
        let now = self.step().unwrap_or(0);
        for (step, command) in script.iter().filter(|(step, _)| *step >= now) {
            match command.seat {
                Some(seat) => encode(command)
                    .and_then(|bytes| self.driver.peer.order_for_seat(seat, step, bytes))
                    .map_err(|error| cannot_send(command, &error))?,
                None if self.is_host() => self.send_at(step, command)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Asks the host to pause. All peers stop at the same step.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::NotAllowed`] if [`Rules::pause`] forbids it, or this peer is an observer.
    /// - [`ProblemKind::Busy`] if this peer is not in the game at the moment.
    pub fn pause(&mut self) -> Result<(), Problems> {
        Ok(self.driver.peer.pause(true).map_err(request_failed)?)
    }

    /// Asks the host to end the pause.
    ///
    /// # Errors
    ///
    /// The same as [`Session::pause`].
    pub fn resume(&mut self) -> Result<(), Problems> {
        Ok(self.driver.peer.pause(false).map_err(request_failed)?)
    }

    /// Leaves the game. Keep polling until [`Event::Ended`]. The AI takes the seat at once, and the seat stays
    /// reserved for this key. A host hands over to a player, if the rules allow it.
    ///
    /// A step in the background first has the timeout to end, and after half of that a host cuts whatever runs. If
    /// the step still goes on, it is abandoned, and only [`Session::rescued_snapshot`] is left of the world.
    pub fn leave(&mut self) {
        self.driver.peer.leave();
    }

    /// Starts the game, without waiting for more players.
    ///
    /// # Errors
    ///
    /// [`ProblemKind::NotAllowed`] if this peer is not the host, or the session is ending.
    pub fn start(&mut self) -> Result<(), Problems> {
        self.host_action(HostAction::Start)
    }

    /// Ends the game for everyone.
    ///
    /// # Errors
    ///
    /// [`ProblemKind::NotAllowed`] if this peer is not the host, or the session is already ending.
    pub fn end(&mut self) -> Result<(), Problems> {
        self.host_action(HostAction::End)
    }

    /// Changes the rules, such as the speed or the delay. Like all that only the host can do, it takes effect after
    /// any step that goes on in the background.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::NotAllowed`] if this peer is not the host, or the session is ending.
    /// - [`ProblemKind::InvalidInput`] if a rule is out of range, or the speed cap's condition names no column.
    /// - [`ProblemKind::Busy`] if the speed cap is changed while a step goes on in the background.
    pub fn set_rules(&mut self, rules: &Rules) -> Result<(), Problems> {
        if let Some(game) = self.game() {
            check_condition(game, rules)?;
        } else if self.rules().is_some_and(|now| self.is_host() && !has_same_cap(&now, rules)) {
            let problem = Problem::new("the speed cap cannot be changed while a step is running");
            return Err(problem.with_kind(ProblemKind::Busy).with_fix("try again after the step").into());
        }
        let hands_over = self.peer().latest_rules().is_some_and(|(rules, _)| rules.hands_over);
        let net_rules = rules.to_net(hands_over);
        net_rules.check().map_err(|cause| request_failed(RequestError::Invalid(cause)))?;
        // The timing goes first, because it decides whether the rules' delay counts.
        self.host_action(HostAction::Timing(rules.timing()))?;
        self.host_action(HostAction::Rules(net_rules))
    }

    /// Removes a member, here or not, and frees its seat. It may join again.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::NotAllowed`] if this peer is not the host, the session is ending, or the member is the host.
    /// - [`ProblemKind::NotFound`] if there is no such member.
    pub fn kick(&mut self, number: u32) -> Result<(), Problems> {
        self.host_action(HostAction::Kick(number))
    }

    /// Removes the member with this key, if there is one, and keeps it out.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::NotAllowed`] if this peer is not the host, the session is ending, or the key is the host's.
    /// - [`ProblemKind::TooLarge`] if there are already 8,192 bans.
    pub fn ban(&mut self, key: PublicKey) -> Result<(), Problems> {
        self.host_action(HostAction::Ban(key.0, true))
    }

    /// Lifts a ban.
    ///
    /// # Errors
    ///
    /// [`ProblemKind::NotAllowed`] if this peer is not the host, or the session is ending.
    pub fn unban(&mut self, key: PublicKey) -> Result<(), Problems> {
        self.host_action(HostAction::Ban(key.0, false))
    }

    /// Gives the seat of a member that is not here to another key, as when the old one is lost.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::NotAllowed`] if this peer is not the host, the session is ending, the member is present, or
    ///   the key is already in the game.
    /// - [`ProblemKind::NotFound`] if there is no such member.
    pub fn reissue(&mut self, number: u32, key: PublicKey) -> Result<(), Problems> {
        self.host_action(HostAction::Reissue(number, key.0))
    }

    /// Replaces the list of [`Participant::allow_only`](crate::Participant::allow_only) for those who join from
    /// now on; `None` admits anyone. The list is this peer's own, and is not saved.
    pub fn allow_only(&mut self, keys: Option<&[PublicKey]>) {
        self.driver.peer.config_mut().allowed = keys.map(|keys| keys.iter().map(|key| key.0).collect());
    }

    fn host_action(&mut self, action: HostAction) -> Result<(), Problems> {
        Ok(self.driver.peer.host_action(action).map_err(request_failed)?)
    }
}

fn has_same_cap(first: &Rules, second: &Rules) -> bool {
    first.to_net(false).speed_cap == second.to_net(false).speed_cap
}

pub(crate) fn check_condition(game: &Game, rules: &Rules) -> Result<(), Problem> {
    let name = &rules.speed_cap_condition;
    if rules.speed_cap.is_none() || condition(game.world(), name).is_some() {
        return Ok(());
    }
    Err(Problem::new(format!(
        "no singleton has a bool column `{}` that could cap the speed",
        printable(name)
    ))
    .with_kind(ProblemKind::InvalidInput)
    .with_fix("name one as mod.table.column, or leave the cap out"))
}
