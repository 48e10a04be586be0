//! A peer without a host. It dials every peer that might be the host, and meanwhile takes part in an election.
//!
//! The remaining players send each other the turns that they lack, so that all have the longest log. Each votes
//! for the lowest player number that it can reach. If peers disagree on who was in the game, two hosts may be
//! elected; `host/split_brain.rs` resolves that.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::limits::{SUCCESSORS_MAX, TERMS_AHEAD_MAX};
use crate::links::Link;
use crate::log::Feed;
use crate::node::{Flow, NextRole, Node};
use crate::turn::Head;
use crate::{
    Address, Ending, Game, LinkError, LinkId, Member, Message, Presence, PublicKey, Refusal, RoleStatus,
    SeatRequest, Status,
};

pub struct Seeker {
    since: Duration,
    feeds: BTreeMap<LinkId, Feed>,
    last_failure: Option<(Address, LinkError)>,
}

/// Another player that has no host either.
struct OtherSeeker {
    key: PublicKey,
    head: Option<Head>,
    vote: Option<PublicKey>,
    is_dialed: bool,
}

impl Seeker {
    pub fn new<G: Game>(node: &Node<G>) -> Self {
        Self { since: node.now(), feeds: BTreeMap::new(), last_failure: None }
    }

    pub fn role_status<G: Game>(&self, node: &Node<G>) -> RoleStatus {
        RoleStatus::Seeking { head: node.head(), vote: self.choice(node, &other_seekers(node)) }
    }

    pub fn handle_failure<G: Game>(&mut self, node: &Node<G>, address: Address, error: LinkError) -> Flow {
        if node.last_host_contact.is_none() && !node.has_world && error.is_permanent() {
            return Err(NextRole::End(Ending::NoHost(Some((address, error)))));
        }
        self.last_failure = Some((address, error));
        Ok(())
    }

    pub fn handle<G: Game>(&mut self, node: &mut Node<G>, link: LinkId, message: Message) -> Flow {
        let Some(remote) = node.links.open.get(&link).map(|link| link.remote) else { return Ok(()) };
        let is_player = node.has_world && node.ledger.rules.hands_over && node.ledger.is_seated(remote.key);
        let is_believed = is_player || remote.is_dialed && !node.has_world;
        match message {
            Message::Turn(bytes) if is_player => {
                node.apply(bytes).map_err(|cause| node.after_failed_step(cause))?;
            }
            Message::Status(Status { role_status, port, .. }) if is_believed => match (role_status, port) {
                (RoleStatus::Following { host, address }, _) => {
                    node.remember_host(address.reported_by(remote.address), host);
                }
                (RoleStatus::Hosting { .. }, Some(port)) if !remote.is_dialed => {
                    node.remember_host(remote.address.with_port(port), remote.key);
                }
                _ => {}
            },
            Message::Refused(refusal) if remote.is_dialed && !node.has_world => {
                return Err(NextRole::End(Ending::Refused(refusal)));
            }
            Message::Join(_) => node.links.close(link),
            _ => {}
        }
        Ok(())
    }

    pub fn advance<G: Game>(&mut self, node: &mut Node<G>) -> Flow {
        if node.has_world && node.ledger.is_over {
            return Err(NextRole::End(Ending::Over));
        }
        self.pick_host(node)?;
        for address in targets(node) {
            node.links.dial(address);
        }
        if node.has_world && node.ledger.rules.hands_over {
            self.share_turns(node);
            self.count_votes(node)?;
        }
        let is_newcomer = node.last_host_contact.is_none() && !node.has_world;
        let patience = if is_newcomer { node.config.timeout } else { node.config.patience };
        if node.now().saturating_sub(node.last_host_contact.unwrap_or_default()) >= patience {
            return Err(NextRole::End(Ending::NoHost(self.last_failure.take())));
        }
        Ok(())
    }

    /// Follows the host with the latest term, among those that are entitled to host this game.
    fn pick_host<G: Game>(&self, node: &Node<G>) -> Flow {
        let ledger = &node.ledger;
        let mut best = None;
        // After a long search, a host with an earlier term is better than no host.
        let accepts_older_term = node.now() >= self.since + 3 * node.config.timeout;
        // Give the old host time to answer first. Otherwise any player could claim to be the new host to a peer
        // whose link has only broken for a moment.
        let has_stepped_down = |host: &Member| host.presence == Presence::Left || host.key == node.config.key;
        let may_change = ledger.rules.hands_over
            && (ledger.host().is_none_or(has_stepped_down)
                || node.now() >= self.since + node.config.timeout / 10);
        for (id, link) in node.links.open.iter().filter(|(_, link)| link.remote.is_dialed) {
            let Some(Status { game, role_status: RoleStatus::Hosting { term, .. }, .. }) = link.their_status
            else {
                continue;
            };
            let key = link.remote.key;
            let is_ours = ledger.host().is_some_and(|host| host.key == key);
            if node.has_world && game != Some(ledger.game) {
                if is_ours {
                    return Err(NextRole::End(Ending::Refused(Refusal::AnotherGame)));
                }
                continue;
            }
            let is_known = ledger.is_seated(key) || node.known_hosts.iter().any(|(_, known)| *known == key);
            let is_successor = may_change && is_known && (term >= ledger.term || accepts_older_term);
            if !node.has_world || is_ours || is_successor {
                best = best.max(Some((term, *id)));
            }
        }
        match best {
            Some((_, link)) => Err(NextRole::Follow(link)),
            None => Ok(()),
        }
    }

    fn share_turns<G: Game>(&mut self, node: &mut Node<G>) {
        self.feeds.retain(|link, _| node.links.open.contains_key(link));
        for id in node.links.select(|_| true) {
            let head = other_seeker(node, &node.links.open[&id]).and_then(|seeker| seeker.head);
            let Some(head) = head.filter(|head| node.log.continues(*head)) else { continue };
            let feed = self.feeds.entry(id).or_insert(Feed::after(head.turn));
            if !feed.acknowledge(head.turn) && feed.acknowledged < head.turn {
                // Another peer has already sent it more turns than we have.
                *feed = Feed::after(head.turn);
            }
            feed.pump(&node.log, &mut node.links, id);
        }
    }

    /// The player that this peer votes for.
    fn choice<G: Game>(&self, node: &Node<G>, seekers: &[OtherSeeker]) -> Option<PublicKey> {
        if !node.has_world || node.config.seat_request == SeatRequest::NoSeat {
            return None;
        }
        let is_reached = |one: &OtherSeeker| one.is_dialed && one.head.is_some();
        // A peer that can dial the others but that nobody can dial, for example behind NAT, must not vote for
        // itself, because the others will never vote for it.
        let is_hidden = node.now() >= self.since + node.config.timeout / 5
            && seekers.iter().any(is_reached)
            && seekers.iter().all(|one| one.is_dialed);
        let is_ready = |key: &PublicKey| {
            if *key == node.config.key {
                !is_hidden
            } else {
                seekers.iter().any(|one| one.key == *key && is_reached(one))
            }
        };
        succession(node).into_iter().map(|member| member.key).find(is_ready)
    }

    fn count_votes<G: Game>(&self, node: &Node<G>) -> Flow {
        let ledger = &node.ledger;
        let me = node.config.key;
        let seekers = other_seekers(node);
        let waited = node.now() - self.since;
        let timeout = node.config.timeout;
        let heads = || seekers.iter().filter_map(|seeker| seeker.head);
        let term = heads()
            .map(|head| head.term.number)
            .filter(|term| term.saturating_sub(ledger.term.number) <= TERMS_AHEAD_MAX)
            .fold(ledger.term.number, u32::max);
        let Some(host) = ledger.host() else { return Ok(()) };
        if host.key == me {
            // This peer stepped down for another host, and then could not join it. So it hosts again.
            return if waited >= timeout { Err(NextRole::Host(term)) } else { Ok(()) };
        }
        if self.choice(node, &seekers) != Some(me) {
            return Ok(());
        }
        let supporters: BTreeSet<_> = seekers
            .iter()
            .filter(|seeker| seeker.head.is_none() || seeker.vote == Some(me))
            .map(|seeker| seeker.key)
            .chain([me])
            .collect();
        let voters = ledger.seated().map(|(_, member)| member).filter(|member| {
            member.key == me || member.presence == Presence::Present && member.key != host.key
        });
        let voters: Vec<_> = voters.collect();
        let votes = voters.iter().filter(|voter| supporters.contains(&voter.key)).count();
        // A host that has restarted without its world cannot host again, just like one that said goodbye.
        let is_gone = host.presence == Presence::Left
            || seekers.iter().any(|seeker| seeker.key == host.key && seeker.head.is_none());
        // The first fifth of the timeout is the host's chance to answer, and the second is for late voters.
        let is_unanimous = votes == voters.len();
        let is_majority = 2 * votes > voters.len();
        let is_elected = is_unanimous && (is_gone || waited >= timeout / 5)
            || (is_gone || is_majority) && waited >= 2 * timeout / 5;
        let is_behind = heads().any(|head| Some(head) > node.head());
        if is_elected && (!is_behind || waited >= timeout) { Err(NextRole::Host(term)) } else { Ok(()) }
    }
}

fn other_seeker<G: Game>(node: &Node<G>, link: &Link) -> Option<OtherSeeker> {
    let Some(Status { game, role_status: RoleStatus::Seeking { head, vote }, .. }) = link.their_status else {
        return None;
    };
    let key = link.remote.key;
    let ledger = &node.ledger;
    let belongs =
        link.remote.is_trusted && game.is_none_or(|game| game == ledger.game) && ledger.is_seated(key);
    belongs.then_some(OtherSeeker { key, head, vote, is_dialed: link.remote.is_dialed })
}

fn other_seekers<G: Game>(node: &Node<G>) -> Vec<OtherSeeker> {
    node.links.open.values().filter_map(|link| other_seeker(node, link)).collect()
}

/// The players that could take over, the first in line first.
fn succession<G: Game>(node: &Node<G>) -> Vec<&Member> {
    let others = node.ledger.seated().filter(|(player, _)| *player != node.ledger.term.host);
    let mut line: Vec<&Member> = others.map(|(_, member)| member).collect();
    line.sort_by_key(|member| (member.presence != Presence::Present, member.address.is_none()));
    line
}

/// The addresses to dial: those of possible hosts, and of players that may know the host.
fn targets<G: Game>(node: &Node<G>) -> Vec<Address> {
    let known_hosts =
        node.known_hosts.iter().filter(|(_, key)| *key != node.config.key).map(|(address, _)| *address);
    let mut targets: Vec<_> = known_hosts.chain(node.addresses.iter().copied()).collect();
    if node.has_world && node.ledger.rules.hands_over {
        let line = node.ledger.host().into_iter().chain(succession(node).into_iter().take(SUCCESSORS_MAX));
        let addresses =
            line.filter(|member| member.key != node.config.key).filter_map(|member| member.address);
        let host = targets.first().copied();
        targets.extend(addresses.map(|address| host.map_or(address, |host| address.reported_by(host))));
    }
    targets
}
