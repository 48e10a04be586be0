//! A client: it runs the host's turns, and sends its own commands and fingerprints.

use std::sync::Arc;
use std::time::Duration;

use crate::limits::RESYNCS_MAX;
use crate::node::{Applied, Flow, NextRole, Node};
use crate::transfer::{Download, Upload};
use crate::{
    Ending, Event, Evidence, Game, HashReply, Join, Ledger, LinkId, Message, Pacing, Pending, Player,
    Presence, Remote, RoleStatus, SeatRequest,
};

/// Where nobody waits for it, a client acknowledges once for so many turns or bytes, or once a beat.
const QUIET_TURNS: u64 = 16;
const QUIET_BYTES: usize = 1 << 16;

pub struct Follower<G: Game> {
    pub link: LinkId,
    host: Remote,
    /// The member that it is from a turn on, once the host has said so.
    admission: Option<(Player, u64)>,
    player: Option<Player>,
    /// The ledger and fingerprint of the save that is arriving.
    save: Option<(Ledger, u64, Download)>,
    /// The last acknowledgement: its turn and time, and the bytes of turns since.
    acknowledged: (u64, Duration, usize),
    evidence: Option<Arc<Evidence<G::Snapshot>>>,
    answer: Option<Pending<HashReply>>,
    world_upload: Option<Upload>,
}

impl<G: Game> Follower<G> {
    /// `link` is open.
    pub fn new(node: &mut Node<G>, link: LinkId) -> Self {
        node.links.close_all_but(Some(link));
        let open = node.links.open.get_mut(&link).expect("a seeker picks among open links");
        open.is_playing = true;
        let (host, config) = (open.remote, &node.config);
        let (identity, name) = (config.identity.clone(), config.name.clone());
        let join =
            Join { identity, name, seat_request: config.seat_request, port: config.port, head: node.head() };
        node.links.send(link, &Message::Join(join));
        node.remember_host(host.address, host.key);
        // The host would close the link over each, again and again.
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
            acknowledged: (node.ledger.turn, node.now(), 0),
            evidence: None,
            answer: None,
            world_upload: None,
        }
    }

    pub fn player(&self) -> Option<Player> {
        self.player
    }

    pub fn role_status(&self) -> RoleStatus {
        RoleStatus::Following { host: self.host.key, address: self.host.address }
    }

    pub fn advance(&mut self, node: &mut Node<G>) -> Flow {
        if !node.links.open.contains_key(&self.link) {
            return Err(NextRole::Seek);
        }
        if let Some(answer) = self.answer.take_if(|answer| answer.get().is_some()) {
            let hashes = answer.get().and_then(|answer| answer.as_ref().ok()).map(|answer| &answer.hashes);
            node.links.send(self.link, &Message::Hashes(hashes.cloned().unwrap_or_default()));
        }
        self.world_upload
            .take_if(|upload| upload.is_done() || upload.pump(&mut node.links, self.link).is_err());
        self.report(node, false);
        Ok(())
    }

    /// Commands go first, since the acknowledgement closes the packets for the steps within the delay.
    fn report(&mut self, node: &mut Node<G>, is_urgent: bool) {
        if self.save.is_some() {
            return;
        }
        for order in self.player.map(|player| node.release_orders(player)).unwrap_or_default() {
            node.links.send(self.link, &Message::Order(order));
        }
        let ((turn, time, bytes), ledger) = (self.acknowledged, &node.ledger);
        let is_awaited =
            ledger.rules.pacing == Pacing::Strict && node.config.seat_request != SeatRequest::NoSeat;
        let is_due = ledger.turn >= turn + QUIET_TURNS
            || bytes >= QUIET_BYTES
            || node.now() >= time + node.config.heartbeat_interval();
        if ledger.turn != turn && (is_urgent || is_awaited || is_due || self.player.is_none()) {
            self.acknowledged = (ledger.turn, node.now(), 0);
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
                self.save = Some((ledger, fingerprint, Download::default()));
                (self.admission, self.player) = (None, None);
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
                Some(evidence) if self.answer.is_none() => {
                    self.answer = Some(node.game.compute_hashes(evidence, &query));
                }
                _ => node.links.send(self.link, &Message::Hashes(Vec::new())),
            },
            Message::RequestWorld => {
                if let (Some(evidence), None) = (&self.evidence, &self.world_upload) {
                    self.world_upload = Some(Upload::new(node.game.encode(evidence.suspect.clone())));
                }
            }
            Message::Received(bytes) => {
                _ = self.world_upload.as_mut().map(|upload| upload.acknowledge(bytes))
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
        self.acknowledged.2 += bytes.len();
        match node.apply(bytes).map_err(|cause| after_failed_step(node, cause))? {
            Applied::OutOfOrder => return Err(NextRole::Seek),
            Applied::Check(fingerprint) => {
                node.links.send(self.link, &Message::Check { step: node.ledger.step, fingerprint });
            }
            Applied::Entry | Applied::Step => {}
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
        let Some((ledger, fingerprint, download)) = &mut self.save else { return Err(NextRole::Seek) };
        let save = download.handle(message).map_err(bad_save)?;
        node.last_host_contact = Some(node.now());
        node.links.send(self.link, &download.receipt(save.is_some()));
        let (bytes, total_bytes) =
            (save.as_ref().unwrap_or(&download.bytes).len() as u64, download.total_bytes);
        node.emit(Event::Downloading { bytes, total_bytes });
        let Some(save) = save else { return Ok(()) };
        node.game.load(&save, ledger.step, *fingerprint).map_err(bad_save)?;
        node.adopt(std::mem::take(ledger));
        (self.save, self.acknowledged) = (None, (node.ledger.turn, node.now(), 0));
        node.emit(Event::Loaded);
        node.links.send(self.link, &Message::Loaded);
        Ok(())
    }
}

fn bad_save(cause: String) -> NextRole {
    NextRole::End(Ending::Trouble(format!("the host's save cannot be used: {cause}")))
}

/// A step has failed here. Joining again brings a fresh world, unless that keeps happening.
pub fn after_failed_step<G: Game>(node: &mut Node<G>, cause: String) -> NextRole {
    node.failures += 1;
    if node.failures > RESYNCS_MAX { NextRole::End(Ending::Trouble(cause)) } else { NextRole::Seek }
}
