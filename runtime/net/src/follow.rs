//! A client: it runs the host's turns, and sends its own commands and fingerprints.

use std::sync::Arc;
use std::time::Duration;

use crate::limits::RESYNCS_MAX;
use crate::node::{Applied, Flow, Next, Node};
use crate::transfer::{Download, Upload};
use crate::{
    Answer, Ending, Event, Evidence, Game, Join, Later, Ledger, LinkId, Message, Pacing, Player, Presence,
    Remote, Stance, Wish,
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
    answer: Option<Later<Answer>>,
    donation: Option<Upload>,
}

impl<G: Game> Follower<G> {
    /// `link` is open.
    pub fn new(node: &mut Node<G>, link: LinkId) -> Self {
        node.links.close_all_but(Some(link));
        let open = node.links.open.get_mut(&link).expect("a seeker picks among open links");
        open.is_playing = true;
        let (host, config) = (open.remote, &node.config);
        let (identity, name) = (config.identity.clone(), config.name.clone());
        let join = Join { identity, name, wish: config.wish, port: config.port, head: node.head() };
        node.links.send(link, &Message::Join(join));
        node.note_lead(host.address, host.key);
        // The host would close the link over each, again and again.
        if node.outbox.drop_hosts_orders() {
            node.tell(Event::Denied(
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
            donation: None,
        }
    }

    pub fn player(&self) -> Option<Player> {
        self.player
    }

    pub fn stance(&self) -> Stance {
        Stance::Following { host: self.host.key, address: self.host.address }
    }

    pub fn advance(&mut self, node: &mut Node<G>) -> Flow {
        if !node.links.open.contains_key(&self.link) {
            return Err(Next::Seek);
        }
        if let Some(answer) = self.answer.take_if(|answer| answer.get().is_some()) {
            let hashes = answer.get().and_then(|answer| answer.as_ref().ok()).map(|answer| &answer.hashes);
            node.links.send(self.link, &Message::Hashes(hashes.cloned().unwrap_or_default()));
        }
        self.donation.take_if(|upload| upload.is_done() || upload.pump(&mut node.links, self.link).is_err());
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
        let is_awaited = ledger.rules.pacing == Pacing::Strict && node.config.wish != Wish::NoSeat;
        let is_due = ledger.turn >= turn + QUIET_TURNS
            || bytes >= QUIET_BYTES
            || node.now() >= time + node.config.beat();
        if ledger.turn != turn && (is_urgent || is_awaited || is_due || self.player.is_none()) {
            self.acknowledged = (ledger.turn, node.now(), 0);
            node.links.send(self.link, &Message::Progress(ledger.turn));
        }
    }

    pub fn handle(&mut self, node: &mut Node<G>, message: Message) -> Flow {
        match message {
            Message::Turn(bytes) if self.save.is_none() => return self.handle_turn(node, bytes),
            Message::Refused(refusal) => return Err(Next::End(Ending::Refused(refusal))),
            Message::Admitted { player, turn } => self.admission = Some((player, turn)),
            Message::Save { ledger, fingerprint } => {
                let ledger = Ledger::from_bytes(&ledger).map_err(bad_save)?;
                self.save = Some((ledger, fingerprint, Download::default()));
                (self.admission, self.player) = (None, None);
            }
            Message::Begin(_) | Message::Piece(_) => return self.handle_piece(node, message),
            Message::Denied(reason) => node.tell(Event::Denied(reason)),
            Message::Agreed(step) => {
                node.checkpoints.agree(step);
                node.tell(Event::Agreed(step));
            }
            Message::Desync { desync, is_party } => {
                let step = desync.step;
                node.tell(Event::Desync(desync));
                if is_party {
                    self.evidence = node.keep_evidence(step);
                }
            }
            Message::Ask(question) => match &self.evidence {
                Some(evidence) if self.answer.is_none() => {
                    self.answer = Some(node.game.examine(evidence, &question));
                }
                _ => node.links.send(self.link, &Message::Hashes(Vec::new())),
            },
            Message::Donate => {
                if let (Some(evidence), None) = (&self.evidence, &self.donation) {
                    self.donation = Some(Upload::new(node.game.encode(evidence.suspect.clone())));
                }
            }
            Message::Got(bytes) => _ = self.donation.as_mut().map(|upload| upload.acknowledge(bytes)),
            Message::Finding(finding) => {
                self.evidence.take_if(|evidence| evidence.step == finding.desync.step);
                node.tell(Event::Finding(finding));
            }
            Message::Status(status) if matches!(status.stance, Stance::Hosting { .. }) => {}
            _ => return Err(Next::Seek),
        }
        Ok(())
    }

    fn handle_turn(&mut self, node: &mut Node<G>, bytes: Vec<u8>) -> Flow {
        self.acknowledged.2 += bytes.len();
        match node.apply(bytes).map_err(|cause| lose_world(node, cause))? {
            Applied::Misfit => return Err(Next::Seek),
            Applied::Check(fingerprint) => {
                node.links.send(self.link, &Message::Check { step: node.ledger.step, fingerprint });
            }
            Applied::Entry | Applied::Step => {}
        }
        node.last_served = Some(node.now());
        let ledger = &node.ledger;
        if ledger.is_over && self.player.is_some() {
            return Err(Next::End(Ending::Over));
        }
        let host = ledger.host().filter(|host| host.key == self.host.key);
        if host.is_some_and(|host| host.presence == Presence::Left) && self.player.is_some() {
            return Err(Next::Seek);
        }
        let admission = self.admission.take_if(|(_, turn)| *turn <= ledger.turn);
        if let Some((player, _)) = admission {
            self.player = Some(player);
            node.take_part(player);
        }
        self.report(node, admission.is_some());
        Ok(())
    }

    fn handle_piece(&mut self, node: &mut Node<G>, message: Message) -> Flow {
        let Some((ledger, fingerprint, download)) = &mut self.save else { return Err(Next::Seek) };
        let save = download.handle(message).map_err(bad_save)?;
        node.last_served = Some(node.now());
        node.links.send(self.link, &download.receipt(save.is_some()));
        let (bytes, total_bytes) =
            (save.as_ref().unwrap_or(&download.bytes).len() as u64, download.total_bytes);
        node.tell(Event::Downloading { bytes, total_bytes });
        let Some(save) = save else { return Ok(()) };
        node.game.load(&save, ledger.step, *fingerprint).map_err(bad_save)?;
        node.adopt(std::mem::take(ledger));
        (self.save, self.acknowledged) = (None, (node.ledger.turn, node.now(), 0));
        node.tell(Event::Loaded);
        node.links.send(self.link, &Message::Loaded);
        Ok(())
    }
}

fn bad_save(cause: String) -> Next {
    Next::End(Ending::Trouble(format!("the host's save cannot be used: {cause}")))
}

/// A step has failed here. Joining again brings a fresh world, unless that keeps happening.
pub fn lose_world<G: Game>(node: &mut Node<G>, cause: String) -> Next {
    node.failures += 1;
    if node.failures > RESYNCS_MAX { Next::End(Ending::Trouble(cause)) } else { Next::Seek }
}
