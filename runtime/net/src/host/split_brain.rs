//! A lost link looks like a dead host, so a game can come to have two. They find each other, and one yields.

use super::Host;
use crate::limits::TERMS_AHEAD_MAX;
use crate::node::{Flow, NextRole, Node};
use crate::{Entry, Game, LinkId, Presence, RoleStatus, Status, Term};

impl<G: Game> Host<G> {
    /// This peer, and the players that it has heard from lately.
    pub(super) fn live_players(&self, node: &Node<G>) -> u32 {
        let is_live = |link| {
            node.links
                .open
                .get(link)
                .is_some_and(|link| node.now() < link.last_received + 3 * node.config.heartbeat_interval())
        };
        1 + self.clients.iter().filter(|(link, client)| client.is_player() && is_live(*link)).count() as u32
    }

    /// Calls the players that dropped, one a beat, in case one of them has taken over.
    pub(super) fn probe(&mut self, node: &mut Node<G>) {
        let (time, last) = self.last_probe;
        if !node.ledger.rules.hands_over
            || self.closing.is_some()
            || node.now() < time + node.config.heartbeat_interval()
        {
            return;
        }
        let dropped = node
            .ledger
            .seated()
            .filter(|(_, one)| matches!(one.presence, Presence::Awaited | Presence::Away));
        let addresses = dropped.filter_map(|(player, member)| Some((player, member.address?)));
        let next = addresses.min_by_key(|(player, _)| (*player <= last, *player));
        self.last_probe = (node.now(), next.map_or(last, |(player, _)| player));
        next.into_iter().for_each(|(_, address)| node.links.dial(address));
    }

    /// The later term wins, unless the other has more players: then that one starts a later term still.
    pub(super) fn resolve_split_brain(&mut self, node: &mut Node<G>, link: LinkId, status: &Status) -> Flow {
        let (remote, ledger) = (node.links.open[&link].remote, &node.ledger);
        if remote.is_dialed {
            // Each side has said what it is, which is all that a probe is for.
            node.links.close(link);
        }
        let RoleStatus::Hosting { term, players } = status.role_status else { return Ok(()) };
        let is_other_host =
            ledger.rules.hands_over && status.game == Some(ledger.game) && ledger.is_seated(remote.key);
        let is_later = term > ledger.term && term.number - ledger.term.number <= TERMS_AHEAD_MAX;
        if !is_other_host || !is_later || self.closing.is_some() {
            return Ok(());
        }
        // It cannot have more players than are missing here, whatever it says.
        let (ours, me) = (self.live_players(node), ledger.term.host);
        let others = ledger.seated().filter(|(player, one)| *player != me && one.presence != Presence::Left);
        if ours > players.min((others.count() as u32 + 1).saturating_sub(ours)) {
            // A rival that keeps claiming must not fill the log.
            if node.now() >= self.next_term_raise {
                self.next_term_raise = node.now() + node.config.heartbeat_interval();
                self.seal_entry(node, Entry::Term(Term { number: term.number.saturating_add(1), host: me }));
            }
            return Ok(());
        }
        if let Some(port) = status.port {
            let address = if remote.is_dialed { remote.address } else { (remote.address.ip(), port).into() };
            node.remember_host(address, remote.key);
        }
        Err(NextRole::Seek)
    }
}
