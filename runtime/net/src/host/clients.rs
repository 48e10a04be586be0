//! The host's handling of each client's messages, and what it sends to them. No client waits for another.

use std::sync::{Arc, Weak};
use std::time::Duration;

use super::Host;
use super::client::{Client, ModFetch, SharedSave, Stage};
use crate::limits::{BUSY_SLOWDOWN_MAX, BUSY_TIMEOUTS_MAX, REQUEST_MESSAGES, SAVES_BYTES_MAX, SAVES_MAX};
use crate::log::Feed;
use crate::node::Node;
use crate::transfer::Upload;
use crate::{Event, Game, LinkId, Message, Player, Presence, Refusal};

/// Joiners that come within this time share one save.
const SAVE_REUSE_TIME: Duration = Duration::from_secs(2);
const PING_INTERVAL: Duration = Duration::from_millis(500);

impl<G: Game> Host<G> {
    pub(super) fn handle_client(&mut self, node: &mut Node<G>, link: LinkId, message: Message) {
        let Some(client) = self.clients.get_mut(&link) else { return };
        let now = node.now();
        let player = client.admission.map(|(player, _)| player);
        match (message, &mut client.stage) {
            (Message::Progress(turn), Stage::Following(feed)) => {
                if feed.acknowledge(turn) {
                    client.progressed = now;
                }
            }
            (Message::Received(bytes), Stage::Downloading(_, upload)) => {
                if upload.acknowledge(bytes) {
                    client.progressed = now;
                }
            }
            (Message::Loaded, Stage::Downloading(save, upload)) if upload.is_done() => {
                client.checked_step = save.step;
                client.progressed = now;
                client.stage = Stage::Following(Feed::after(save.turn));
            }
            (Message::Check { step, fingerprint }, Stage::Following(_)) => {
                self.handle_check(node, link, step, fingerprint);
            }
            (Message::Order(_), _) if client.seat.is_none() => {
                deny(node, link, "an observer gives no commands")
            }
            (Message::Order(order), _) => {
                if player.is_some_and(|player| order.is_from_host || !self.enqueue(node, player, order)) {
                    node.links.close(link);
                }
            }
            (Message::Pong { is_stepping }, _) => {
                client.round_trip.handle_pong();
                if is_stepping {
                    client.last_busy = now;
                }
            }
            (Message::Pause(pauses), _) => match player.map(|player| self.pause(node, player, pauses)) {
                Some(Ok(())) => {}
                Some(Err(reason)) => deny(node, link, reason),
                None => deny(node, link, "this peer is not in the game at the moment"),
            },
            (Message::Goodbye, _) => {
                let member = node.ledger.find(client.key).map(|(player, _)| player);
                self.detach_member(link, now);
                self.clients.remove(&link);
                node.links.close(link);
                if let Some(player) = member {
                    self.awaited.remove(&player);
                    self.mark_absent(node, player, Presence::Left);
                }
            }
            (Message::Hashes(hashes), _) => self.checks.handle_hashes(link, hashes),
            (message @ (Message::Begin(_) | Message::Piece(_)), _) => {
                self.handle_repair_piece(node, link, message)
            }
            // The client sent these before it learned that it is admitted, or that it is being resynced.
            (Message::Progress(_) | Message::Check { .. } | Message::Status(_), _) => {}
            _ => node.links.close(link),
        }
    }

    /// Separates a link from its member, which counts as dropped at `deadline`. The queued commands are discarded,
    /// since the member sends them again when it is next admitted.
    pub(super) fn detach_member(&mut self, link: LinkId, deadline: Duration) {
        if let Some((player, _)) = self.clients.get_mut(&link).and_then(|client| client.admission.take()) {
            self.queues.remove(&player);
            self.expected.insert(player, deadline);
        }
    }

    pub(super) fn forget_closed(&mut self, node: &Node<G>) {
        let closed = self.clients.keys().filter(|link| !node.links.open.contains_key(link));
        for link in closed.copied().collect::<Vec<_>>() {
            self.detach_member(link, node.now());
            self.clients.remove(&link);
        }
        self.mod_fetches.retain(|link, _| node.links.open.contains_key(link));
    }

    /// Closes the links that have made no progress for the timeout. A slow download may take any time in total,
    /// and a client that is running a step has longer.
    pub(super) fn drop_stalled(&mut self, node: &mut Node<G>) {
        let now = node.now();
        let timeout = node.config.timeout;
        let busy_time_max = BUSY_TIMEOUTS_MAX * timeout + BUSY_SLOWDOWN_MAX * self.longest_step_time;
        for (link, client) in &mut self.clients {
            let is_idle = match &client.stage {
                Stage::Queued => true,
                Stage::Downloading(_, upload) => upload.is_preparing(),
                Stage::Following(feed) => feed.acknowledged == node.ledger.turn,
            };
            if is_idle {
                client.progressed = now;
            }
            let is_lost = client.turn_needed().is_some_and(|turn| node.log.step_after(turn).is_none());
            let is_busy = now < client.last_busy + timeout && now < client.progressed + busy_time_max;
            if is_lost || now >= client.progressed + timeout && !is_busy {
                node.links.close(*link);
            }
        }
        for link in node.links.select(|link| !link.is_playing && now >= link.opened + timeout) {
            let is_busy = |fetch: &ModFetch| fetch.upload.is_preparing() || now < fetch.progressed + timeout;
            if !self.mod_fetches.get(&link).is_some_and(is_busy) {
                node.links.close(link);
            }
        }
    }

    /// Sends each link as many turns or pieces as its window allows.
    pub(super) fn pump(&mut self, node: &mut Node<G>) {
        self.encoding_saves.retain(|save| save.bytes.get().is_none());
        let needs_save = |client: &Client| matches!(client.stage, Stage::Queued);
        let may_send_save = self.closing.is_none() && !self.checks.is_repairing() && !node.is_stepping();
        let ping_interval = PING_INTERVAL.min(node.config.heartbeat_interval());
        let save = (may_send_save && self.clients.values().any(needs_save)).then(|| self.shared_save(node));
        for (&link, client) in &mut self.clients {
            if let Some(save) = save.as_ref().filter(|_| needs_save(client)) {
                node.links.send_bytes(link, save.header.clone());
                client.stage = Stage::Downloading(save.clone(), Upload::new(save.bytes.clone()));
            }
            if client.feed().is_some() && client.round_trip.advance(node.now(), ping_interval) {
                node.links.send(link, &Message::Ping);
            }
            match &mut client.stage {
                Stage::Queued => {}
                Stage::Following(feed) => feed.pump(&node.log, &mut node.links, link),
                Stage::Downloading(_, upload) => {
                    if let Err(cause) = upload.pump(&mut node.links, link) {
                        node.emit(Event::Denied(format!("the world cannot be sent to a joiner: {cause}")));
                        node.links.close(link);
                    }
                }
            }
        }
        for (&link, fetch) in &mut self.mod_fetches {
            if fetch.upload.pump(&mut node.links, link).is_err() {
                node.links.refuse(link, Refusal::NotShared);
            }
        }
    }

    /// A save for new joiners: the newest one if it is still usable, or else a fresh one.
    fn shared_save(&mut self, node: &mut Node<G>) -> Arc<SharedSave> {
        self.shared_saves.retain(|save| save.strong_count() > 0);
        let size = |save: Arc<SharedSave>| Some(save.bytes.get()?.as_ref().ok()?.len());
        let bytes: usize = self.shared_saves.iter().filter_map(Weak::upgrade).filter_map(size).sum();
        let has_enough = self.shared_saves.len() >= SAVES_MAX || bytes >= SAVES_BYTES_MAX;
        let is_usable = |save: &Arc<SharedSave>| {
            let is_wanted = node.now() < save.taken + SAVE_REUSE_TIME || has_enough;
            is_wanted && node.log.step_after(save.turn).is_some()
        };
        if let Some(save) = self.shared_saves.last().and_then(Weak::upgrade).filter(is_usable) {
            return save;
        }
        let header = Message::Save { ledger: node.ledger.to_bytes(), fingerprint: node.game.fingerprint() };
        let snapshot = node.game.snapshot();
        let save = Arc::new(SharedSave {
            taken: node.now(),
            turn: node.ledger.turn,
            step: node.ledger.step,
            header: header.to_bytes().into(),
            bytes: node.game.encode(snapshot),
        });
        self.shared_saves.push(Arc::downgrade(&save));
        self.encoding_saves.push(save.clone());
        save
    }

    pub(super) fn handle_fetch(&mut self, node: &mut Node<G>, link: LinkId, position: u32) {
        if !node.config.shares_mods {
            return node.links.refuse(link, Refusal::NotShared);
        }
        if self.mod_fetches.get(&link).is_some_and(|fetch| !fetch.upload.is_done()) {
            return node.links.close(link);
        }
        self.packages.retain(|_, bytes| !matches!(bytes.get(), Some(Err(_))));
        let bytes = self.packages.entry(position).or_insert_with(|| node.game.package(position));
        self.mod_fetches
            .insert(link, ModFetch { upload: Upload::new(bytes.clone()), progressed: node.now() });
    }

    pub(super) fn handle_receipt(&mut self, node: &Node<G>, link: LinkId, bytes: u64) {
        if let Some(fetch) = self.mod_fetches.get_mut(&link)
            && fetch.upload.acknowledge(bytes)
        {
            fetch.progressed = node.now();
        }
    }

    pub fn lags(&self, node: &Node<G>) -> Vec<(Player, u64)> {
        let lag = |client: &Client| {
            let step = node.log.step_after(client.feed()?.acknowledged)?;
            Some((client.admission?.0, node.ledger.step - step))
        };
        self.clients.values().filter_map(lag).chain([(node.ledger.term.host, 0)]).collect()
    }
}

fn deny<G: Game>(node: &mut Node<G>, link: LinkId, reason: &str) {
    if node.links.charge(link, REQUEST_MESSAGES / 10) {
        node.links.send(link, &Message::Denied(reason.into()));
    } else {
        node.links.close(link);
    }
}
