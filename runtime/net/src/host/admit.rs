//! Admitting and removing members, and assigning seats.

use std::collections::BTreeSet;

use super::Host;
use super::client::{Client, Stage};
use super::round_trip::RoundTrip;
use crate::limits::{CAUGHT_UP_TURNS, NAME_CHARACTERS_MAX};
use crate::log::Feed;
use crate::node::Node;
use crate::{
    Entry, Event, Game, Join, LinkId, Member, Message, Presence, PublicKey, Refusal, SeatRequest, check_name,
};

/// The host's report of a mismatch is cut to this length, which holds dozens of differences. The refused peer
/// computes the whole list itself.
const REASON_CHARACTERS_MAX: usize = 8_192;

impl<G: Game> Host<G> {
    pub(super) fn handle_join(&mut self, node: &mut Node<G>, link: LinkId, join: Join) {
        let remote = node.links.open[&link].remote;
        // A delayed join on an old link must not displace the same peer's newer link.
        let is_stale = self.clients.range(link..).any(|(_, client)| client.key == remote.key);
        if is_stale || self.closing.is_some() {
            return node.links.close(link);
        }
        // Comparing mod sets is expensive, so it is skipped for keys that may not join anyway.
        let verdict = self.check_joiner(node, remote.key, &join);
        let is_barred = matches!(verdict, Err(Refusal::Banned | Refusal::NotAllowed));
        let difference = if is_barred { None } else { node.game.difference(&join.identity) };
        let verdict = match difference {
            Some(_) => Err(Refusal::Mismatch(node.config.identity.clone())),
            None => verdict,
        };
        let seat = match verdict {
            Ok(seat) => seat,
            Err(refusal) => {
                let name = join.name.chars().take(NAME_CHARACTERS_MAX).collect();
                let reason = difference.unwrap_or_else(|| refusal.to_string());
                let reason = reason.chars().take(REASON_CHARACTERS_MAX).collect();
                node.emit(Event::TurnedAway { name, address: remote.address, reason });
                return node.links.refuse(link, refusal);
            }
        };
        self.disconnect(node, remote.key, Refusal::KeyInUse);
        self.mod_fetches.remove(&link);
        if let Some(open) = node.links.open.get_mut(&link) {
            open.is_playing = true;
        }
        let head = join.head.filter(|head| node.log.continues(*head));
        let step = head.and_then(|head| node.log.step_after(head.turn)).unwrap_or(u64::MAX);
        let client = Client {
            key: remote.key,
            name: join.name,
            seat,
            address: join.port.map(|port| remote.address.with_port(port)),
            stage: head.map_or(Stage::Queued, |head| Stage::Following(Feed::after(head.turn))),
            admission: None,
            progressed: node.now(),
            last_busy: node.now(),
            last_waited_for: None,
            round_trip: RoundTrip::default(),
            checked_step: step,
        };
        self.clients.insert(link, client);
    }

    fn check_joiner(&self, node: &Node<G>, key: PublicKey, join: &Join) -> Result<Option<u32>, Refusal> {
        let ledger = &node.ledger;
        check_name(&join.name)?;
        let keys =
            || ledger.members.values().map(|one| one.key).chain(self.clients.values().map(|one| one.key));
        if key == node.config.key {
            Err(Refusal::KeyInUse)
        } else if ledger.banned.contains(&key) {
            Err(Refusal::Banned)
        } else if node.config.allowed.as_ref().is_some_and(|allowed| !allowed.contains(&key)) {
            Err(Refusal::NotAllowed)
        } else if join.seat_request == SeatRequest::NoSeat && !ledger.rules.admits_observers {
            Err(Refusal::NoObservers)
        } else if !keys().any(|known| known == key)
            && keys().collect::<BTreeSet<_>>().len() >= ledger.rules.members_max as usize
        {
            Err(Refusal::Full)
        } else {
            self.find_seat(node, key, join.seat_request)
        }
    }

    /// A key gets its own seat back. A seat is reserved from the moment that a joiner asks for it.
    pub(super) fn find_seat(
        &self,
        node: &Node<G>,
        key: PublicKey,
        seat_request: SeatRequest,
    ) -> Result<Option<u32>, Refusal> {
        let joiners = self.clients.values().filter(|client| client.key != key).map(|client| client.seat);
        let taken: BTreeSet<u32> =
            node.ledger.members.values().map(|member| member.seat).chain(joiners).flatten().collect();
        match (node.ledger.find(key).and_then(|(_, member)| member.seat), seat_request) {
            (Some(seat), SeatRequest::NoSeat) => Err(Refusal::HoldsSeat(seat)),
            (Some(seat), _) => Ok(Some(seat)),
            (None, SeatRequest::NoSeat) => Ok(None),
            (None, SeatRequest::Seat(seat)) if taken.contains(&seat) => Err(Refusal::SeatTaken(seat)),
            (None, SeatRequest::Seat(seat)) if node.game.seats().contains(&seat) => Ok(Some(seat)),
            (None, SeatRequest::Seat(seat)) => Err(Refusal::NoSuchSeat(seat)),
            (None, SeatRequest::Any) => {
                let free = node.game.seats().into_iter().find(|seat| !taken.contains(seat));
                Ok(Some(free.ok_or(Refusal::Full)?))
            }
        }
    }

    /// Makes members of the joiners that have verified their world and caught up.
    pub(super) fn admit_ready(&mut self, node: &mut Node<G>) {
        let is_close = |feed: &Feed| feed.acknowledged + CAUGHT_UP_TURNS >= node.ledger.turn;
        let ready = self
            .clients
            .iter()
            .filter(|(_, one)| one.admission.is_none() && one.feed().is_some_and(is_close));
        for link in ready.map(|(link, _)| *link).collect::<Vec<_>>() {
            self.admit(node, link);
        }
    }

    fn admit(&mut self, node: &mut Node<G>, link: LinkId) {
        let Some(client) = self.clients.get_mut(&link) else { return };
        let ledger = &node.ledger;
        let known = ledger.find(client.key);
        // An observer that comes back as a player becomes a new member.
        let former_observer =
            known.filter(|(_, member)| member.seat != client.seat).map(|(player, _)| player);
        let player = match known {
            Some((player, _)) if former_observer.is_none() => player,
            _ => ledger.next_player,
        };
        let member = Member {
            key: client.key,
            name: client.name.clone(),
            seat: client.seat,
            address: client.address,
            presence: Presence::Present,
            sequence: known.map_or(0, |(_, member)| member.sequence),
        };
        let turn = ledger.turn + 1 + u64::from(former_observer.is_some());
        client.admission = Some((player, turn));
        node.links.send(link, &Message::Admitted { player, turn });
        if let Some(observer) = former_observer {
            self.seal_entry(node, Entry::Remove(observer));
        }
        self.expected.remove(&player);
        self.awaited.remove(&player);
        self.seal_entry(node, Entry::Arrive(player, member));
    }

    /// Closes the link of a key, if it has one. Its member counts as dropped unless it returns within the timeout.
    pub(super) fn disconnect(&mut self, node: &mut Node<G>, key: PublicKey, refusal: Refusal) {
        let link = self.clients.iter().find(|(_, client)| client.key == key).map(|(link, _)| *link);
        if let Some(link) = link {
            self.detach_member(link, node.now() + node.config.timeout);
            self.clients.remove(&link);
            node.links.refuse(link, refusal);
        }
    }

    pub(super) fn remove_member(&mut self, node: &mut Node<G>, key: PublicKey, refusal: Refusal) {
        self.disconnect(node, key, refusal);
        if let Some((player, _)) = node.ledger.find(key) {
            self.expected.remove(&player);
            self.awaited.remove(&player);
            self.seal_entry(node, Entry::Remove(player));
        }
    }
}
