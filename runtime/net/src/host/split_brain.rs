//! Finding and resolving a split brain.
//!
//! A lost link looks the same as a dead host, so a game can end up with two hosts. They find each other, and one
//! of them steps down.

use super::Host;
use crate::limits::TERMS_AHEAD_MAX;
use crate::node::{Flow, NextRole, Node};
use crate::{Entry, Game, LinkId, Presence, Remote, RoleStatus, Status, Term};

/// What a second host of this game says about itself.
pub struct Claim {
    remote: Remote,
    port: Option<u16>,
    term: Term,
    players: u32,
}

impl<G: Game> Host<G> {
    /// Counts this peer and the players that it has heard from lately.
    pub(super) fn live_players(&self, node: &Node<G>) -> u32 {
        let is_live = |link| {
            node.links
                .open
                .get(link)
                .is_some_and(|link| node.now() < link.last_received + 3 * node.config.heartbeat_interval())
        };
        1 + self.clients.iter().filter(|(link, client)| client.is_player() && is_live(*link)).count() as u32
    }

    /// Dials the players that have dropped, one in each heartbeat interval, in case one of them has taken over.
    pub(super) fn probe(&mut self, node: &mut Node<G>) {
        if !node.ledger.rules.hands_over
            || self.closing.is_some()
            || node.now() < self.last_probe_time + node.config.heartbeat_interval()
        {
            return;
        }
        let dropped = node
            .ledger
            .seated()
            .filter(|(_, one)| matches!(one.presence, Presence::Awaited | Presence::Away));
        let addresses = dropped.filter_map(|(player, member)| Some((player, member.address?)));
        // Take the next player number after the last one, and start again from the lowest at the end.
        let next = addresses.min_by_key(|(player, _)| (*player <= self.last_probed_player, *player));
        self.last_probe_time = node.now();
        if let Some((player, address)) = next {
            self.last_probed_player = player;
            node.links.dial(address);
        }
    }

    /// Handles the status of a peer that may be a second host of this game.
    pub(super) fn handle_status(&mut self, node: &mut Node<G>, link: LinkId, status: &Status) -> Flow {
        let remote = node.links.open[&link].remote;
        let ledger = &node.ledger;
        if remote.is_dialed {
            // This link was a probe, and both sides have now sent their status.
            node.links.close(link);
        }
        let RoleStatus::Hosting { term, players } = status.role_status else { return Ok(()) };
        let is_other_host =
            ledger.rules.hands_over && status.game == Some(ledger.game) && ledger.is_seated(remote.key);
        if !is_other_host || term.number.saturating_sub(ledger.term.number) > TERMS_AHEAD_MAX {
            return Ok(());
        }
        let claim = Claim { remote, port: status.port, term, players };
        if !node.is_stepping() {
            return self.resolve_split_brain(node, &claim);
        }
        if self.deferred_claim.as_ref().is_none_or(|earlier| earlier.term <= term) {
            self.deferred_claim = Some(claim);
        }
        Ok(())
    }

    /// If the other host's term is later, this host steps down, unless this host has more players: then it begins an
    /// even later term.
    pub(super) fn resolve_split_brain(&mut self, node: &mut Node<G>, claim: &Claim) -> Flow {
        let Claim { remote, port, term, players } = *claim;
        let ledger = &node.ledger;
        if term <= ledger.term || self.closing.is_some() {
            return Ok(());
        }
        let ours = self.live_players(node);
        let me = ledger.term.host;
        // Whatever the other host claims, it cannot have more players than are missing here.
        let others = ledger.seated().filter(|(player, one)| *player != me && one.presence != Presence::Left);
        let missing = (others.count() as u32 + 1).saturating_sub(ours);
        if ours > players.min(missing) {
            // Limit the rate, so that repeated claims cannot fill the log.
            if node.now() >= self.next_term_raise {
                self.next_term_raise = node.now() + node.config.heartbeat_interval();
                self.seal_entry(node, Entry::Term(Term { number: term.number.saturating_add(1), host: me }));
            }
            return Ok(());
        }
        if let Some(port) = port {
            let address = if remote.is_dialed { remote.address } else { remote.address.with_port(port) };
            node.remember_host(address, remote.key);
        }
        Err(NextRole::Seek)
    }
}
