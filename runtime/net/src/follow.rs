//! A client: it runs the host's turns, and sends its own commands and fingerprints.

use std::sync::Arc;
use std::time::Duration;

use crate::limits::REQUEST_MESSAGES;
use crate::node::{Flow, NextRole, Node};
use crate::stepping::Applied;
use crate::transfer::{Download, Upload};
use crate::{
    Ending, Event, Evidence, Game, HashReply, Join, Ledger, LinkId, Message, Pacing, Pending, Player,
    Presence, Remote, RoleStatus, SeatRequest,
};

/// A client that the host does not wait for acknowledges after this many turns or bytes, or after one
/// heartbeat interval.
const QUIET_TURNS: u64 = 16;
const QUIET_BYTES: usize = 1 << 16;
/// The most that one order counts as in the rate limit.
const ORDER_MESSAGES_MAX: u64 = 2;

pub struct Follower<G: Game> {
    pub link: LinkId,
    host: Remote,
    /// The member number that the host has announced, and the turn from which it holds.
    admission: Option<(Player, u64)>,
    player: Option<Player>,
    save: Option<IncomingSave>,
    acknowledged: Acknowledgement,
    evidence: Option<Arc<Evidence<G::Snapshot>>>,
    reply: Option<Pending<HashReply>>,
    world_upload: Option<Upload>,
    /// The latest request to pause or resume, while the rate limit holds it back.
    unsent_pause: Option<bool>,
}

/// A save that is being downloaded, and what the host announced about it.
struct IncomingSave {
    ledger: Ledger,
    fingerprint: u64,
    download: Download,
}

/// The last turn that was acknowledged to the host.
struct Acknowledgement {
    turn: u64,
    time: Duration,
    /// The size of the turns that have arrived since.
    bytes_since: usize,
}

impl Acknowledgement {
    fn now<G: Game>(node: &Node<G>) -> Self {
        Self { turn: node.ledger.turn, time: node.now(), bytes_since: 0 }
    }
}

impl<G: Game> Follower<G> {
    /// Asks to join on `link`, which must be open, and closes all other links.
    pub fn new(node: &mut Node<G>, link: LinkId) -> Self {
        node.links.close_all_but(Some(link));
        let open = node.links.open.get_mut(&link).expect("a seeker picks among open links");
        open.is_playing = true;
        let host = open.remote;
        let join = Join {
            identity: node.config.identity.clone(),
            name: node.config.name.clone(),
            seat_request: node.config.seat_request,
            port: node.config.port,
            head: node.head(),
        };
        node.links.send(link, &Message::Join(join));
        node.remember_host(host.address, host.key);
        // Only a host may send commands without a seat. The new host would close the link on every attempt.
        if node.outbox.drop_host_orders() {
            node.emit(Event::Denied(
                "this peer no longer hosts, so its commands without a seat are dropped".into(),
            ));
        }
        Self {
            link,
            host,
            admission: None,
            player: None,
            save: None,
            acknowledged: Acknowledgement::now(node),
            evidence: None,
            reply: None,
            world_upload: None,
            unsent_pause: None,
        }
    }

    pub fn player(&self) -> Option<Player> {
        self.player
    }

    pub fn role_status(&self) -> RoleStatus {
        RoleStatus::Following { host: self.host.key, address: self.host.address }
    }

    pub fn pause(&mut self, node: &mut Node<G>, pauses: bool) {
        self.unsent_pause = Some(pauses);
        self.send_pause(node);
    }

    fn send_pause(&mut self, node: &mut Node<G>) {
        if let Some(pauses) =
            self.unsent_pause.take_if(|_| node.links.allowance(self.link) >= REQUEST_MESSAGES)
        {
            node.links.send(self.link, &Message::Pause(pauses));
        }
    }

    /// `is_behind` says that a step is in progress, or that messages from the host are still to be handled.
    pub fn advance(&mut self, node: &mut Node<G>, is_behind: bool) -> Flow {
        // The host's last messages may say why it has closed the link.
        if !is_behind && !node.links.open.contains_key(&self.link) {
            return Err(NextRole::Seek);
        }
        if let Some(reply) = self.reply.take_if(|reply| reply.get().is_some()) {
            let hashes = match reply.get() {
                Some(Ok(reply)) => reply.hashes.clone(),
                _ => Vec::new(),
            };
            node.links.send(self.link, &Message::Hashes(hashes));
        }
        if let Some(upload) = &mut self.world_upload
            && (upload.is_done() || upload.pump(&mut node.links, self.link).is_err())
        {
            self.world_upload = None;
        }
        self.report(node, false);
        Ok(())
    }

    /// Sends commands and, if it is due, an acknowledgement. Commands go first, because the acknowledgement tells
    /// the host that no more will come for the steps within the delay.
    fn report(&mut self, node: &mut Node<G>, is_urgent: bool) {
        if self.save.is_some() {
            return;
        }
        self.send_pause(node);
        if let Some(player) = self.player {
            // A pause goes first, or a steady stream of commands would hold it back for ever.
            let allowance = if self.unsent_pause.is_some() { 0 } else { node.links.allowance(self.link) };
            for order in node.release_orders(player, (allowance / ORDER_MESSAGES_MAX) as usize) {
                node.links.send(self.link, &Message::Order(order));
            }
        }
        let ledger = &node.ledger;
        let last = &self.acknowledged;
        let is_awaited =
            ledger.rules.pacing == Pacing::Strict && node.config.seat_request != SeatRequest::NoSeat;
        let is_due = ledger.turn >= last.turn + QUIET_TURNS
            || last.bytes_since >= QUIET_BYTES
            || node.now() >= last.time + node.config.heartbeat_interval();
        if ledger.turn != last.turn && (is_urgent || is_awaited || is_due || self.player.is_none()) {
            self.acknowledged = Acknowledgement::now(node);
            node.links.send(self.link, &Message::Progress(ledger.turn));
        }
    }

    pub fn handle(&mut self, node: &mut Node<G>, message: Message) -> Flow {
        match message {
            Message::Turn(bytes) if self.save.is_none() => return self.handle_turn(node, bytes),
            Message::Refused(refusal) => return Err(NextRole::End(Ending::Refused(refusal))),
            Message::Admitted { player, turn } => self.admission = Some((player, turn)),
            Message::Save { ledger, fingerprint } => {
                let ledger = Ledger::from_bytes(&ledger).map_err(bad_save)?;
                self.save = Some(IncomingSave { ledger, fingerprint, download: Download::default() });
                self.admission = None;
                self.player = None;
            }
            Message::Begin(_) | Message::Piece(_) => return self.handle_piece(node, message),
            Message::Denied(reason) => node.emit(Event::Denied(reason)),
            Message::Agreed(step) => {
                node.checkpoints.agree(step);
                node.emit(Event::Agreed(step));
            }
            Message::Desync { desync, keeps_evidence } => {
                let step = desync.step;
                node.emit(Event::Desync(desync));
                if keeps_evidence {
                    self.evidence = node.keep_evidence(step);
                }
            }
            Message::HashQuery(query) => match &self.evidence {
                Some(evidence) if self.reply.is_none() => {
                    self.reply = Some(node.game.compute_hashes(evidence, &query));
                }
                _ => node.links.send(self.link, &Message::Hashes(Vec::new())),
            },
            Message::RequestWorld => {
                if let (Some(evidence), None) = (&self.evidence, &self.world_upload) {
                    self.world_upload = Some(Upload::new(node.game.encode(evidence.suspect.clone())));
                }
            }
            Message::Received(bytes) => {
                if let Some(upload) = &mut self.world_upload {
                    upload.acknowledge(bytes);
                }
            }
            Message::Diagnosis(diagnosis) => {
                self.evidence.take_if(|evidence| evidence.step == diagnosis.desync.step);
                node.emit(Event::Diagnosis(diagnosis));
            }
            Message::Status(status) if matches!(status.role_status, RoleStatus::Hosting { .. }) => {}
            _ => return Err(NextRole::Seek),
        }
        Ok(())
    }

    fn handle_turn(&mut self, node: &mut Node<G>, bytes: Vec<u8>) -> Flow {
        self.acknowledged.bytes_since += bytes.len();
        let applied = node.apply(bytes).map_err(|cause| node.after_failed_step(cause))?;
        self.finish_turn(node, applied)
    }

    pub fn finish_turn(&mut self, node: &mut Node<G>, applied: Applied) -> Flow {
        match applied {
            Applied::Running => return Ok(()),
            Applied::OutOfOrder => return Err(NextRole::Seek),
            Applied::Check(fingerprint) => {
                node.links.send(self.link, &Message::Check { step: node.ledger.step, fingerprint });
            }
            Applied::Entry | Applied::Step | Applied::Rerun => {}
        }
        node.last_host_contact = Some(node.now());
        let ledger = &node.ledger;
        if ledger.is_over && self.player.is_some() {
            return Err(NextRole::End(Ending::Over));
        }
        let host = ledger.host().filter(|host| host.key == self.host.key);
        if host.is_some_and(|host| host.presence == Presence::Left) && self.player.is_some() {
            return Err(NextRole::Seek);
        }
        let admission = self.admission.take_if(|(_, turn)| *turn <= ledger.turn);
        if let Some((player, _)) = admission {
            self.player = Some(player);
            node.become_member(player);
        }
        self.report(node, admission.is_some());
        Ok(())
    }

    fn handle_piece(&mut self, node: &mut Node<G>, message: Message) -> Flow {
        let Some(IncomingSave { ledger, fingerprint, download }) = &mut self.save else {
            return Err(NextRole::Seek);
        };
        let save = download.handle(message).map_err(bad_save)?;
        node.last_host_contact = Some(node.now());
        node.links.send(self.link, &download.receipt(save.is_some()));
        let bytes = download.received_bytes(save.is_some());
        node.emit(Event::Downloading { bytes, total_bytes: download.total_bytes });
        let Some(save) = save else { return Ok(()) };
        node.game.load(&save, ledger.step, *fingerprint).map_err(bad_save)?;
        node.adopt(std::mem::take(ledger));
        self.save = None;
        self.acknowledged = Acknowledgement::now(node);
        node.emit(Event::Loaded);
        node.links.send(self.link, &Message::Loaded);
        Ok(())
    }
}

fn bad_save(cause: String) -> NextRole {
    NextRole::End(Ending::Trouble(format!("the host's save cannot be used: {cause}")))
}
