//! One participant, in whichever role it has at the moment.

use std::time::Duration;

use crate::follow::Follower;
use crate::host::Host;
use crate::inbox::Inbox;
use crate::limits::{COMMAND_BYTES_MAX, OUTBOX_COMMANDS_MAX, UNJOINED_LINKS_MAX};
use crate::node::{Flow, NextRole, Node};
use crate::seek::Seeker;
use crate::stepping::Applied;
use crate::{
    Address, Config, Ending, Event, Game, HostAction, Input, Ledger, LinkError, LinkId, Message, Output,
    Player, Refusal, RequestError, RoleStatus, Rules, SeatRequest, Status, Timing,
};

/// How often timeouts are checked, and the results of background work are collected.
const HOUSEKEEPING_INTERVAL: Duration = Duration::from_millis(20);

/// No call waits for a step, and none begins one while events are waiting. So its owner can look at the world after
/// each step, and has stored every turn before the next step begins.
pub struct Peer<G: Game> {
    node: Node<G>,
    role: Role<G>,
    /// The owner's clock when it was last read.
    clock: Option<Duration>,
    last_housekeeping: Duration,
    inbox: Inbox,
    /// It was asked to leave during a step, and abandons that step at this time.
    leave_deadline: Option<Duration>,
}

enum Role<G: Game> {
    Seeking(Seeker),
    Following(Box<Follower<G>>),
    Hosting(Box<Host<G>>),
    Ended,
}

impl<G: Game> Peer<G> {
    /// A peer that joins the game at any of these addresses. Each may be the host's or another player's.
    pub fn join(config: Config, game: G, addresses: Vec<Address>) -> Self {
        let node = Node::new(config, game, addresses);
        Self::new(Role::Seeking(Seeker::new(&node)), node)
    }

    fn new(role: Role<G>, node: Node<G>) -> Self {
        Self {
            node,
            role,
            clock: None,
            last_housekeeping: Duration::ZERO,
            inbox: Inbox::default(),
            leave_deadline: None,
        }
    }

    /// A peer that hosts. `ledger` goes with the game's world, and `turns` are those sealed since. It waits for
    /// their steps.
    pub fn host(
        config: Config,
        game: G,
        ledger: Ledger,
        turns: impl IntoIterator<Item = Vec<u8>>,
        rules: Rules,
    ) -> Result<Self, String> {
        rules.check()?;
        let mut node = Node::new(config, game, Vec::new());
        node.adopt(ledger);
        for turn in turns {
            let mut applied = node.apply(turn)?;
            while matches!(applied, Applied::Running) {
                node.game.wait_for_step(Duration::MAX);
                applied = node.poll_step(None)?;
            }
            if matches!(applied, Applied::OutOfOrder) {
                return Err(format!("the turn after turn {} does not continue the game", node.ledger.turn));
            }
            node.events.clear();
        }
        let host = Host::open(&mut node, rules).map_err(|refusal| refusal.to_string())?;
        Ok(Self::new(Role::Hosting(Box::new(host)), node))
    }

    pub fn game(&self) -> &G {
        &self.node.game
    }

    pub fn game_mut(&mut self) -> &mut G {
        &mut self.node.game
    }

    /// `None` while it has no world.
    pub fn ledger(&self) -> Option<&Ledger> {
        self.node.has_world.then_some(&self.node.ledger)
    }

    /// The rules and the timing, with the changes that wait for the step in progress.
    pub fn latest_rules(&self) -> Option<(Rules, Timing)> {
        let ledger = self.ledger()?;
        Some(match &self.role {
            Role::Hosting(host) => host.latest_rules(ledger),
            _ => (ledger.rules.clone(), ledger.timing),
        })
    }

    /// Whether it gave up a step in order to leave.
    pub fn has_abandoned_step(&self) -> bool {
        self.node.has_abandoned_step
    }

    /// The last checkpoint before a step that was abandoned, and the ledger that goes with it.
    pub fn rescued_world(&self) -> Option<(&G::Snapshot, &Ledger)> {
        self.node.checkpoints.last().filter(|_| self.has_abandoned_step())
    }

    pub fn config(&self) -> &Config {
        &self.node.config
    }

    pub fn config_mut(&mut self) -> &mut Config {
        &mut self.node.config
    }

    pub fn is_host(&self) -> bool {
        matches!(self.role, Role::Hosting(_))
    }

    /// Whether a step is in progress. The ledger is then as it was before the step.
    pub fn is_stepping(&self) -> bool {
        self.node.is_stepping()
    }

    /// Whether the step in progress is not sealed yet, so that its work may still be cut.
    pub fn may_cut(&self) -> bool {
        self.node.unsealed_orders().is_some()
    }

    /// Whether messages that have waited for a step are ready to be handled.
    pub fn has_backlog(&self) -> bool {
        !self.inbox.is_empty() && !self.is_stepping()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.role, Role::Ended)
    }

    /// The member that it is, while it hosts or a host has admitted it.
    pub fn player(&self) -> Option<Player> {
        match &self.role {
            Role::Hosting(_) => Some(self.node.ledger.term.host),
            Role::Following(follower) => follower.player(),
            _ => None,
        }
    }

    /// How many steps each member is behind, as far as the host has heard. Only the host knows.
    pub fn lags(&self) -> Vec<(Player, u64)> {
        if let Role::Hosting(host) = &self.role { host.lags(&self.node) } else { Vec::new() }
    }

    /// The round trip to each member that has been measured. Only the host knows.
    pub fn round_trips(&self) -> Vec<(Player, Duration)> {
        if let Role::Hosting(host) = &self.role { host.round_trips() } else { Vec::new() }
    }

    /// The players that the game is waiting for, or has waited for a moment ago. Only the host knows.
    pub fn waited_for(&self) -> Vec<Player> {
        if let Role::Hosting(host) = &self.role { host.waited_for(&self.node) } else { Vec::new() }
    }

    /// Gives a command for `step`, or else for the step that lies the delay ahead.
    pub fn order(
        &mut self,
        step: Option<u64>,
        is_from_host: bool,
        bytes: Vec<u8>,
    ) -> Result<(), RequestError> {
        check_length(&bytes)?;
        let open_step = self.node.open_step();
        if self.has_ended() {
            return Err(RequestError::NotAllowed("the session has ended"));
        } else if is_from_host && !self.is_host() {
            return Err(RequestError::NotAllowed("only the host gives commands without a seat"));
        } else if !is_from_host && self.node.config.seat_request == SeatRequest::NoSeat {
            return Err(RequestError::NotAllowed("this peer has no seat, so it can give no commands"));
        } else if step.is_none() && !self.node.has_world {
            return Err(RequestError::NotReady("the world has not arrived yet".into()));
        } else if step.is_none() && self.node.outbox.is_full() {
            return Err(RequestError::NotReady(format!(
                "{OUTBOX_COMMANDS_MAX} commands are already waiting"
            )));
        }
        match step {
            Some(step) => self.node.outbox.plan(step, is_from_host, bytes),
            // A host's command runs in the next step, because the game may be halted until it arrives.
            None if is_from_host => self.node.outbox.give(self.node.ledger.step, true, bytes),
            None => self.node.outbox.give(open_step, false, bytes),
        }
        Ok(())
    }

    /// Gives a command if this peer has that seat, or is then given it.
    pub fn order_for_seat(&mut self, seat: u32, step: u64, bytes: Vec<u8>) -> Result<(), RequestError> {
        check_length(&bytes)?;
        self.node.outbox.plan_for_seat(seat, step, bytes);
        if let Some(member) = self.player().and_then(|player| self.node.ledger.members.get(&player)) {
            self.node.outbox.learn_seat(member.seat);
        }
        Ok(())
    }

    /// Asks the host to pause the game, or to go on.
    pub fn pause(&mut self, pauses: bool) -> Result<(), RequestError> {
        let Some(player) = self.player() else {
            return Err(RequestError::NotReady("this peer is not in the game at the moment".into()));
        };
        self.node.ledger.pause_entry(player, pauses).map_err(RequestError::NotAllowed)?;
        match &mut self.role {
            Role::Hosting(host) => {
                host.pause(&mut self.node, player, pauses).map_err(RequestError::NotAllowed)?
            }
            Role::Following(follower) => follower.pause(&mut self.node, pauses),
            _ => {}
        }
        Ok(())
    }

    pub fn host_action(&mut self, action: HostAction) -> Result<(), RequestError> {
        match &mut self.role {
            Role::Hosting(host) => host.apply_action(&mut self.node, action),
            _ => Err(RequestError::NotAllowed("only the host can do this")),
        }
    }

    /// Says goodbye. A host ends once the others have its last turn.
    ///
    /// A step in progress has the timeout to end, and after half of that a host cuts whatever runs. A step that still
    /// goes on is abandoned, which leaves this peer with only [`Peer::rescued_world`].
    pub fn leave(&mut self) {
        if self.is_stepping() {
            self.leave_deadline.get_or_insert(self.node.now() + self.node.config.timeout);
            return;
        }
        self.leave_deadline = None;
        match &mut self.role {
            Role::Hosting(host) => return host.leave(&mut self.node, Ending::Left),
            Role::Following(follower) => self.node.links.send(follower.link, &Message::Goodbye),
            Role::Seeking(_) => {}
            Role::Ended => return,
        }
        self.switch_role(Err(NextRole::End(Ending::Left)));
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        self.node.links.outputs.pop_front()
    }

    pub fn poll_event(&mut self) -> Option<Event<G>> {
        self.node.events.pop_front()
    }

    pub fn has_events(&self) -> bool {
        !self.node.events.is_empty()
    }

    /// How long [`Peer::handle_time`] can wait if nothing comes in.
    pub fn poll_wait(&self) -> Duration {
        if self.has_backlog() {
            return Duration::ZERO;
        }
        let mut due = self.last_housekeeping + HOUSEKEEPING_INTERVAL;
        if let Role::Hosting(host) = &self.role
            && let Some(step_due) = host.step_due()
        {
            due = due.min(step_due);
        }
        due.saturating_sub(self.node.now())
    }

    /// Does all that is due. Call it after a batch of inputs too.
    pub fn handle_time(&mut self, clock: Duration) {
        let elapsed = clock.saturating_sub(self.clock.unwrap_or(clock));
        self.clock = Some(clock);
        // If this peer was not polled for a long time, it could not hear the others. So that time counts only
        // partly towards their timeouts.
        self.node.links.now += elapsed.min(self.node.config.timeout / 4);
        if self.node.now() >= self.last_housekeeping + HOUSEKEEPING_INTERVAL {
            self.do_housekeeping();
        }
        if self.is_stepping() {
            let flow = self.poll_step();
            self.switch_role(flow);
        }
        if let Some(deadline) = self.leave_deadline {
            if self.node.now() >= deadline {
                self.node.abandon_step();
            }
            self.leave();
        }
        while !self.is_stepping()
            && !self.has_events()
            && let Some((link, message)) = self.inbox.pop()
        {
            let flow = self.pass_to_role(link, message);
            self.switch_role(flow);
        }
        let is_behind = self.is_behind();
        let flow = match &mut self.role {
            Role::Seeking(_) if is_behind => Ok(()),
            Role::Seeking(seeker) => seeker.advance(&mut self.node),
            Role::Following(follower) => follower.advance(&mut self.node, is_behind),
            Role::Hosting(host) => host.advance(&mut self.node),
            Role::Ended => Ok(()),
        };
        self.switch_role(flow);
    }

    fn is_behind(&self) -> bool {
        self.is_stepping() || !self.inbox.is_empty()
    }

    fn poll_step(&mut self) -> Flow {
        let node = &mut self.node;
        if let Role::Hosting(host) = &mut self.role {
            // Each mod has a limit of its own, so only a limit of zero bounds the time that they take together.
            let half = node.config.timeout / 2;
            let limit = |deadline| if node.now() + half >= deadline { Duration::ZERO } else { half };
            let leaving_limit = self.leave_deadline.map(limit);
            host.poll_step(node, leaving_limit);
            return Ok(());
        }
        let applied = node.poll_step(None).map_err(|cause| node.after_failed_step(cause))?;
        match &mut self.role {
            Role::Following(follower) => follower.finish_turn(node, applied),
            _ => Ok(()),
        }
    }

    fn do_housekeeping(&mut self) {
        let now = self.node.now();
        let timeout = self.node.config.timeout;
        let heartbeat_interval = self.node.config.heartbeat_interval();
        self.node.links.refresh(now - self.last_housekeeping, heartbeat_interval / 4);
        self.last_housekeeping = now;
        for link in self.node.links.select(|link| now >= link.last_received + timeout) {
            self.node.links.close(link);
        }
        match &mut self.role {
            Role::Hosting(host) => host.do_housekeeping(&mut self.node),
            _ => {
                self.node.log.trim(u64::MAX);
                for link in self.unjoined_links() {
                    if now >= self.node.links.open[&link].opened + timeout {
                        self.node.links.close(link);
                    }
                }
            }
        }
        let idle = self.node.links.select(|link| !link.is_playing);
        if !idle.is_empty() {
            let status = self.status();
            for id in idle {
                if self.node.links.open[&id].our_status.as_ref() != Some(&status) {
                    self.node.links.send_status(id, &status);
                }
            }
        }
        for link in self.node.links.select(|link| now >= link.last_sent + heartbeat_interval) {
            self.node.links.send(link, &Message::Heartbeat);
        }
    }

    /// The incoming links of peers that are not in the game, the oldest first.
    fn unjoined_links(&self) -> Vec<LinkId> {
        let Node { links, ledger, .. } = &self.node;
        links.select(|link| !link.is_playing && !link.remote.is_dialed && !ledger.is_seated(link.remote.key))
    }

    fn status(&self) -> Status {
        let role_status = match &self.role {
            Role::Seeking(seeker) => seeker.role_status(&self.node),
            Role::Following(follower) => follower.role_status(),
            Role::Hosting(host) => host.role_status(&self.node),
            Role::Ended => RoleStatus::Leaving,
        };
        Status { game: self.ledger().map(|ledger| ledger.game), port: self.node.config.port, role_status }
    }

    pub fn handle_input(&mut self, input: Input) {
        match input {
            Input::Opened(link, remote) => {
                let unjoined_links = self.unjoined_links();
                if unjoined_links.len() >= UNJOINED_LINKS_MAX {
                    self.node.links.close(unjoined_links[0]);
                }
                self.node.links.add(link, remote);
                if self.has_ended() {
                    self.node.links.close(link);
                } else {
                    self.node.links.send_status(link, &self.status());
                }
            }
            // Each role finds out by itself that a link is gone, when it next advances.
            Input::Closed(link) => self.node.links.close(link),
            Input::Unreachable(address, error) => {
                self.node.links.finish_dial(address);
                if let Role::Seeking(seeker) = &mut self.role {
                    let flow = seeker.handle_failure(&self.node, address, error);
                    self.switch_role(flow);
                }
            }
            // This is not reported, because after a change of password the old players dial several times a second.
            Input::Rejected(_, LinkError::WrongPassword) => {}
            Input::Rejected(address, error) => {
                self.node.emit(Event::TurnedAway { name: String::new(), address, reason: error.to_string() });
            }
            Input::Message(link, _) if !self.node.links.open.contains_key(&link) => {}
            Input::Message(link, bytes) => match Message::from_bytes(&bytes) {
                Ok(message) if self.is_within_rate_limit(link, &message, bytes.len()) => {
                    let flow = self.handle_message(link, message, bytes.len());
                    self.switch_role(flow);
                }
                _ => self.node.links.close(link),
            },
        }
    }

    /// Charges a message to its link. Our own host is exempt, since it sends as much as the game needs.
    fn is_within_rate_limit(&mut self, link: LinkId, message: &Message, bytes: usize) -> bool {
        matches!(&self.role, Role::Following(follower) if follower.link == link)
            || self.node.links.charge(link, message.cost(bytes))
    }

    fn handle_message(&mut self, id: LinkId, message: Message, bytes: usize) -> Flow {
        let is_behind = self.is_behind();
        let node = &mut self.node;
        node.links.note_received(id);
        let Some(link) = node.links.open.get_mut(&id) else { return Ok(()) };
        if let Message::Status(status) = &message {
            link.their_status = Some(status.clone());
        }
        match (&mut self.role, message) {
            (_, Message::Heartbeat) | (Role::Ended, _) => {}
            (Role::Hosting(_), Message::RequestInfo) if link.has_asked => node.links.close(id),
            (Role::Hosting(host), Message::RequestInfo) => {
                link.has_asked = true;
                node.links.send(id, &host.game_info(node));
            }
            (Role::Seeking(_) | Role::Following(_), Message::RequestInfo | Message::Fetch(_)) => {
                node.links.refuse(id, Refusal::NotHosting);
            }
            _ if !link.remote.is_trusted => node.links.refuse(id, Refusal::NeedsPassword),
            (Role::Following(follower), Message::Join(_)) if follower.link != id => node.links.close(id),
            (Role::Following(follower), _) if follower.link != id => {}
            (Role::Following(_), Message::Ping) => {
                node.links.send(id, &Message::Pong { is_stepping: is_behind });
            }
            (Role::Following(_), message) | (Role::Seeking(_), message @ Message::Turn(_)) if is_behind => {
                if !self.inbox.push(id, message, bytes) {
                    node.links.close(id);
                }
            }
            (_, message) => return self.pass_to_role(id, message),
        }
        Ok(())
    }

    fn pass_to_role(&mut self, link: LinkId, message: Message) -> Flow {
        match &mut self.role {
            Role::Hosting(host) => host.handle(&mut self.node, link, message),
            Role::Seeking(seeker) => seeker.handle(&mut self.node, link, message),
            Role::Following(follower) => follower.handle(&mut self.node, message),
            Role::Ended => Ok(()),
        }
    }

    fn switch_role(&mut self, flow: Flow) {
        let Err(next) = flow else { return };
        let was_in_game = self.player().is_some();
        self.inbox = Inbox::default();
        let node = &mut self.node;
        self.role = match next {
            NextRole::Seek => {
                node.links.close_all_but(None);
                if was_in_game {
                    node.last_host_contact = Some(node.now());
                    node.emit(Event::HostLost);
                }
                Role::Seeking(Seeker::new(node))
            }
            NextRole::Follow(link) => Role::Following(Box::new(Follower::new(node, link))),
            NextRole::Host(term) => Role::Hosting(Box::new(Host::take_over(node, term))),
            NextRole::End(ending) => {
                node.links.close_all_but(None);
                node.emit(Event::Ended(ending));
                Role::Ended
            }
        };
    }
}

fn check_length(command: &[u8]) -> Result<(), RequestError> {
    match command.len() {
        ..=COMMAND_BYTES_MAX => Ok(()),
        bytes => Err(RequestError::TooLarge(format!(
            "the command takes {bytes} bytes, and may take {COMMAND_BYTES_MAX}"
        ))),
    }
}
