//! One participant, in whichever role it has at the moment.

use std::time::Duration;

use crate::follow::Follower;
use crate::host::Host;
use crate::limits::{COMMAND_BYTES_MAX, OUTBOX_COMMANDS_MAX, REQUEST_MESSAGES, UNJOINED_LINKS_MAX};
use crate::node::{Applied, Flow, NextRole, Node};
use crate::seek::Seeker;
use crate::{
    Address, Config, Ending, Event, Game, HostAction, Input, Ledger, LinkError, LinkId, Message, Output,
    Player, Refusal, RequestError, RoleStatus, Rules, SeatRequest, Status,
};

/// How often timeouts are checked, and the results of background work are collected.
const HOUSEKEEPING_INTERVAL: Duration = Duration::from_millis(20);

/// No call runs more than one step, so its owner can look at the world after each.
pub struct Peer<G: Game> {
    node: Node<G>,
    role: Role<G>,
    /// The owner's clock when it was last read.
    clock: Option<Duration>,
    last_housekeeping: Duration,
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
        Self { role: Role::Seeking(Seeker::new(&node)), node, clock: None, last_housekeeping: Duration::ZERO }
    }

    /// A peer that hosts. `ledger` goes with the game's world, and `turns` are those sealed since.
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
            if matches!(node.apply(turn)?, Applied::OutOfOrder) {
                return Err(format!("the turn after turn {} does not continue the game", node.ledger.turn));
            }
            node.events.clear();
        }
        let host = Host::open(&mut node, rules).map_err(|refusal| refusal.to_string())?;
        Ok(Self { node, role: Role::Hosting(Box::new(host)), clock: None, last_housekeeping: Duration::ZERO })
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

    pub fn config(&self) -> &Config {
        &self.node.config
    }

    pub fn config_mut(&mut self) -> &mut Config {
        &mut self.node.config
    }

    pub fn is_host(&self) -> bool {
        matches!(self.role, Role::Hosting(_))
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
        let entry = self.node.ledger.pause_entry(player, pauses).map_err(RequestError::NotAllowed)?;
        match (&mut self.role, entry) {
            (Role::Hosting(host), Some(entry)) => host.seal_entry(&mut self.node, entry),
            (Role::Following(follower), _) => self.node.links.send(follower.link, &Message::Pause(pauses)),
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
    pub fn leave(&mut self) {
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
        let flow = match &mut self.role {
            Role::Seeking(seeker) => seeker.advance(&mut self.node),
            Role::Following(follower) => follower.advance(&mut self.node),
            Role::Hosting(host) => host.advance(&mut self.node),
            Role::Ended => Ok(()),
        };
        self.switch_role(flow);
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
                    let flow = self.handle_message(link, message);
                    self.switch_role(flow);
                }
                _ => self.node.links.close(link),
            },
        }
    }

    /// Charges a message to its link. Our own host is exempt, since it sends as much as the game needs.
    fn is_within_rate_limit(&mut self, link: LinkId, message: &Message, bytes: usize) -> bool {
        let cost = match message {
            Message::RequestInfo | Message::Join(_) | Message::Pause(_) => REQUEST_MESSAGES,
            Message::Piece(_) => 1,
            _ => 1 + bytes as u64 / 4096,
        };
        matches!(&self.role, Role::Following(follower) if follower.link == link)
            || self.node.links.charge(link, cost)
    }

    fn handle_message(&mut self, id: LinkId, message: Message) -> Flow {
        let node = &mut self.node;
        let Some(link) = node.links.open.get_mut(&id) else { return Ok(()) };
        link.last_received = node.links.now;
        if let Message::Status(status) = &message {
            link.their_status = Some(status.clone());
        }
        match (&mut self.role, message) {
            (_, Message::Heartbeat) | (Role::Ended, _) => {}
            (Role::Hosting(host), Message::RequestInfo) => node.links.send(id, &host.game_info(node)),
            (Role::Seeking(_) | Role::Following(_), Message::RequestInfo | Message::Fetch(_)) => {
                node.links.refuse(id, Refusal::NotHosting);
            }
            _ if !link.remote.is_trusted => node.links.refuse(id, Refusal::NeedsPassword),
            (Role::Hosting(host), message) => return host.handle(node, id, message),
            (Role::Seeking(seeker), message) => return seeker.handle(node, id, message),
            (Role::Following(follower), message) if follower.link == id => {
                return follower.handle(node, message);
            }
            (Role::Following(_), Message::Join(_)) => node.links.close(id),
            (Role::Following(_), _) => {}
        }
        Ok(())
    }

    fn switch_role(&mut self, flow: Flow) {
        let Err(next) = flow else { return };
        let was_in_game = self.player().is_some();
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
