//! A peer without a host. It calls whoever might be one, and meanwhile takes part in an election.
//!
//! Survivors pass each other the turns that they lack, so all come to have the longest log. Each votes
//! for the lowest player number that it can reach. Two hosts may still come of it, when peers disagree
//! on who was in the game; `host/rivals.rs` settles that.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use crate::follow::lose_world;
use crate::limits::{SUCCESSORS_MAX, TERMS_AHEAD_MAX};
use crate::links::Link;
use crate::log::Feed;
use crate::node::{Flow, Next, Node};
use crate::turn::Head;
use crate::{
    Ending, Game, LinkError, LinkId, Member, Message, Presence, PublicKey, Refusal, Stance, Status, Wish,
};

pub struct Seeker {
    since: Duration,
    feeds: BTreeMap<LinkId, Feed>,
    last_failure: Option<(SocketAddr, LinkError)>,
}

/// Another player that has no host either.
struct Survivor {
    key: PublicKey,
    head: Option<Head>,
    vote: Option<PublicKey>,
    is_dialed: bool,
}

impl Seeker {
    pub fn new<G: Game>(node: &Node<G>) -> Self {
        Self { since: node.now(), feeds: BTreeMap::new(), last_failure: None }
    }

    pub fn stance<G: Game>(&self, node: &Node<G>) -> Stance {
        Stance::Seeking { head: node.head(), vote: self.choice(node, &survivors(node)) }
    }

    pub fn handle_failure<G: Game>(&mut self, node: &Node<G>, address: SocketAddr, error: LinkError) -> Flow {
        if node.last_served.is_none() && !node.has_world && error.is_lasting() {
            return Err(Next::End(Ending::NoHost(Some((address, error)))));
        }
        self.last_failure = Some((address, error));
        Ok(())
    }

    pub fn handle<G: Game>(&mut self, node: &mut Node<G>, link: LinkId, message: Message) -> Flow {
        let remote = node.links.open[&link].remote;
        let is_player = node.has_world && node.ledger.rules.hands_over && node.ledger.is_seated(remote.key);
        let is_credible = is_player || remote.is_dialed && !node.has_world;
        match message {
            Message::Turn(bytes) if is_player => {
                _ = node.apply(bytes).map_err(|cause| lose_world(node, cause))?
            }
            Message::Status(Status { stance, port, .. }) if is_credible => match (stance, port) {
                (Stance::Following { host, address }, _) => {
                    node.note_lead(as_seen_from_here(address, remote.address), host);
                }
                (Stance::Hosting { .. }, Some(port)) if !remote.is_dialed => {
                    node.note_lead(SocketAddr::new(remote.address.ip(), port), remote.key);
                }
                _ => {}
            },
            Message::Refused(refusal) if remote.is_dialed && !node.has_world => {
                return Err(Next::End(Ending::Refused(refusal)));
            }
            Message::Join(_) => node.links.close(link),
            _ => {}
        }
        Ok(())
    }

    pub fn advance<G: Game>(&mut self, node: &mut Node<G>) -> Flow {
        if node.has_world && node.ledger.is_over {
            return Err(Next::End(Ending::Over));
        }
        self.pick_host(node)?;
        targets(node).into_iter().for_each(|address| node.links.dial(address));
        if node.has_world && node.ledger.rules.hands_over {
            self.share_turns(node);
            self.count_votes(node)?;
        }
        let is_newcomer = node.last_served.is_none() && !node.has_world;
        let patience = if is_newcomer { node.config.timeout } else { node.config.patience };
        if node.now().saturating_sub(node.last_served.unwrap_or_default()) >= patience {
            return Err(Next::End(Ending::NoHost(self.last_failure.take())));
        }
        Ok(())
    }

    /// Follows the host with the latest term, of those that it has reason to believe.
    fn pick_host<G: Game>(&self, node: &Node<G>) -> Flow {
        let (ledger, mut best) = (&node.ledger, None);
        // An earlier term is better than none at all.
        let is_desperate = node.now() >= self.since + 3 * node.config.timeout;
        // The old host has time to answer first, or any player could lure away a peer whose link has broken.
        let has_stepped_down = |host: &Member| host.presence == Presence::Left || host.key == node.config.key;
        let may_change = ledger.rules.hands_over
            && (ledger.host().is_none_or(has_stepped_down)
                || node.now() >= self.since + node.config.timeout / 10);
        for (id, link) in node.links.open.iter().filter(|(_, link)| link.remote.is_dialed) {
            let Some(Status { game, stance: Stance::Hosting { term, .. }, .. }) = link.their_status else {
                continue;
            };
            let key = link.remote.key;
            let is_ours = ledger.host().is_some_and(|host| host.key == key);
            if node.has_world && game != Some(ledger.game) {
                if is_ours {
                    return Err(Next::End(Ending::Refused(Refusal::AnotherGame)));
                }
                continue;
            }
            let is_known = ledger.is_seated(key) || node.leads.iter().any(|(_, lead)| *lead == key);
            let is_successor = may_change && is_known && (term >= ledger.term || is_desperate);
            if !node.has_world || is_ours || is_successor {
                best = best.max(Some((term, *id)));
            }
        }
        best.map_or(Ok(()), |(_, link)| Err(Next::Follow(link)))
    }

    fn share_turns<G: Game>(&mut self, node: &mut Node<G>) {
        self.feeds.retain(|link, _| node.links.open.contains_key(link));
        for id in node.links.select(|_| true) {
            let head = survivor(node, &node.links.open[&id]).and_then(|survivor| survivor.head);
            let Some(head) = head.filter(|head| node.log.continues(*head)) else { continue };
            let feed = self.feeds.entry(id).or_insert(Feed::after(head.turn));
            if !feed.acknowledge(head.turn) && feed.acknowledged < head.turn {
                // Someone else was quicker.
                *feed = Feed::after(head.turn);
            }
            feed.pump(&node.log, &mut node.links, id);
        }
    }

    fn choice<G: Game>(&self, node: &Node<G>, survivors: &[Survivor]) -> Option<PublicKey> {
        if !node.has_world || node.config.wish == Wish::NoSeat {
            return None;
        }
        let is_reached = |one: &Survivor| one.is_dialed && one.head.is_some();
        // One that can call the others while none can call it, as from behind NAT, must stand aside: they
        // will never vote for it.
        let is_hidden = node.now() >= self.since + node.config.timeout / 5
            && survivors.iter().any(is_reached)
            && survivors.iter().all(|one| one.is_dialed);
        let is_ready = |key: &PublicKey| match *key == node.config.key {
            true => !is_hidden,
            false => survivors.iter().any(|one| one.key == *key && is_reached(one)),
        };
        succession(node).into_iter().map(|member| member.key).find(is_ready)
    }

    fn count_votes<G: Game>(&self, node: &Node<G>) -> Flow {
        let (ledger, me, survivors) = (&node.ledger, node.config.key, survivors(node));
        let (waited, timeout) = (node.now() - self.since, node.config.timeout);
        let heads = || survivors.iter().filter_map(|survivor| survivor.head);
        let term = heads()
            .map(|head| head.term.number)
            .filter(|term| term.saturating_sub(ledger.term.number) <= TERMS_AHEAD_MAX)
            .fold(ledger.term.number, u32::max);
        let Some(host) = ledger.host() else { return Ok(()) };
        if host.key == me {
            // It stepped down for a rival that it then could not join.
            return if waited >= timeout { Err(Next::Host(term)) } else { Ok(()) };
        }
        if self.choice(node, &survivors) != Some(me) {
            return Ok(());
        }
        let backers: BTreeSet<_> = survivors
            .iter()
            .filter(|survivor| survivor.head.is_none() || survivor.vote == Some(me))
            .map(|survivor| survivor.key)
            .chain([me])
            .collect();
        let voters = ledger.seated().map(|(_, member)| member).filter(|member| {
            member.key == me || member.presence == Presence::Present && member.key != host.key
        });
        let (votes, voters) = voters
            .fold((0, 0), |(votes, all), voter| (votes + u32::from(backers.contains(&voter.key)), all + 1));
        // A host that has come back without its world is as surely gone as one that said goodbye.
        let is_gone = host.presence == Presence::Left
            || survivors.iter().any(|survivor| survivor.key == host.key && survivor.head.is_none());
        // The first fifth of the timeout is the host's chance to answer, and the second is for late voters.
        let is_elected = votes == voters && (is_gone || waited >= timeout / 5)
            || (is_gone || 2 * votes > voters) && waited >= 2 * timeout / 5;
        let is_behind = heads().any(|head| Some(head) > node.head());
        if is_elected && (!is_behind || waited >= timeout) { Err(Next::Host(term)) } else { Ok(()) }
    }
}

fn survivor<G: Game>(node: &Node<G>, link: &Link) -> Option<Survivor> {
    let Some(Status { game, stance: Stance::Seeking { head, vote }, .. }) = link.their_status else {
        return None;
    };
    let (key, ledger) = (link.remote.key, &node.ledger);
    let belongs =
        link.remote.is_trusted && game.is_none_or(|game| game == ledger.game) && ledger.is_seated(key);
    belongs.then_some(Survivor { key, head, vote, is_dialed: link.remote.is_dialed })
}

fn survivors<G: Game>(node: &Node<G>) -> Vec<Survivor> {
    node.links.open.values().filter_map(|link| survivor(node, link)).collect()
}

/// The players that could take over, the first in line first.
fn succession<G: Game>(node: &Node<G>) -> Vec<&Member> {
    let others = node.ledger.seated().filter(|(player, _)| *player != node.ledger.term.host);
    let mut line: Vec<&Member> = others.map(|(_, member)| member).collect();
    line.sort_by_key(|member| (member.presence != Presence::Present, member.address.is_none()));
    line
}

/// Where a host, or someone who knows of one, may be.
fn targets<G: Game>(node: &Node<G>) -> Vec<SocketAddr> {
    let leads = node.leads.iter().filter(|(_, key)| *key != node.config.key).map(|(address, _)| *address);
    let mut targets: Vec<_> = leads.chain(node.addresses.iter().copied()).collect();
    if node.has_world && node.ledger.rules.hands_over {
        let line = node.ledger.host().into_iter().chain(succession(node).into_iter().take(SUCCESSORS_MAX));
        let addresses =
            line.filter(|member| member.key != node.config.key).filter_map(|member| member.address);
        let host = targets.first().copied();
        targets
            .extend(addresses.map(|address| host.map_or(address, |host| as_seen_from_here(address, host))));
    }
    targets
}

/// A loopback address that another computer gave means that computer.
fn as_seen_from_here(address: SocketAddr, source: SocketAddr) -> SocketAddr {
    let is_theirs = address.ip().is_loopback() && !source.ip().is_loopback();
    if is_theirs { SocketAddr::new(source.ip(), address.port()) } else { address }
}
