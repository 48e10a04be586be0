//! Fingerprint checks: deciding whose world is right, and resyncing the other peers.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Host;
use super::check_state::{OpenCheck, Repair};
use super::client::Stage;
use super::desync_search::DesyncSearch;
use crate::node::Node;
use crate::transfer::Download;
use crate::{Desync, Diagnosis, Ending, Event, Game, LinkId, Location, Message, Presence, Refusal};

const OBSERVER_SEARCH_INTERVAL: Duration = Duration::from_secs(60);

impl<G: Game> Host<G> {
    pub(super) fn handle_check(&mut self, node: &mut Node<G>, link: LinkId, step: u64, fingerprint: u64) {
        let Some(client) = self.clients.get_mut(&link).filter(|client| client.checked_step < step) else {
            return;
        };
        if let Some(check) = self.checks.open.get_mut(&step) {
            client.checked_step = step;
            check.reports.insert(link, fingerprint);
        } else if let Some(right) = self.checks.verdict(step) {
            client.checked_step = step;
            if fingerprint == right {
                node.links.send(link, &Message::Agreed(step));
            } else {
                self.report_desync(node, step, &[link], None);
            }
        }
    }

    pub(super) fn advance_checks(&mut self, node: &mut Node<G>) {
        while self.checks.repair.is_none()
            && let Some((&step, _)) = self.checks.open.first_key_value()
        {
            let is_report_missing =
                self.clients.values().any(|one| one.is_player() && one.checked_step < step);
            if is_report_missing && self.checks.open.len() <= node.open_checks_max() {
                break;
            }
            self.decide_check(node, step);
        }
        // A failed repair is tried again after the next check.
        self.checks.repair.take_if(|repair| {
            !self.clients.contains_key(&repair.source)
                || node.now() >= repair.progressed + node.config.timeout
        });
        if let Some(diagnosis) = self.checks.search.as_mut().and_then(|search| search.advance(node)) {
            self.checks.search = None;
            self.publish(node, diagnosis);
        }
    }

    /// A strict majority of the players and the host is right; without one, the host is.
    fn decide_check(&mut self, node: &mut Node<G>, step: u64) {
        let Some(OpenCheck { own, mut reports }) = self.checks.open.remove(&step) else { return };
        reports.retain(|link, _| self.clients.get(link).is_some_and(|client| client.feed().is_some()));
        let mut votes = BTreeMap::from([(own, 1)]);
        let mut voters = 1;
        for (link, _) in self.clients.iter().filter(|(_, client)| client.is_player()) {
            voters += 1;
            if let Some(fingerprint) = reports.get(link) {
                *votes.entry(*fingerprint).or_default() += 1;
            }
        }
        let majority = votes.into_iter().find(|(_, votes)| 2 * votes > voters);
        let right = majority.map_or(own, |(fingerprint, _)| fingerprint);
        self.checks.record_verdict(step, right);
        let (agreed, outliers): (Vec<_>, Vec<_>) = reports.keys().partition(|link| reports[link] == right);
        if right != own || !outliers.is_empty() {
            let source = agreed.iter().copied().find(|link| right != own && self.clients[link].is_player());
            self.report_desync(node, step, &outliers, source.map(|source| (source, right)));
        }
        for link in agreed {
            node.links.send(link, &Message::Agreed(step));
        }
        if right == own {
            node.emit(Event::Agreed(step));
            let checked_by_all = self.clients.values().map(|client| client.checked_step).fold(step, u64::min);
            node.checkpoints.agree(checked_by_all);
        }
    }

    /// Tells all peers of a failed check, begins the search, and resyncs the outliers. If the host is wrong itself,
    /// `source` is a client with the right world, and that world's fingerprint.
    fn report_desync(
        &mut self,
        node: &mut Node<G>,
        step: u64,
        outliers: &[LinkId],
        source: Option<(LinkId, u64)>,
    ) {
        let own_name = source.map(|_| node.config.name.clone());
        let mut names =
            own_name.into_iter().chain(outliers.iter().map(|link| self.clients[link].name.clone()));
        let desync =
            Desync { step, outliers: std::array::from_fn(|_| names.next()), is_host_wrong: source.is_some() };
        let counterpart = source.map(|(source, _)| source).or(outliers.first().copied());
        // Evidence is a save on the disk, and a search runs many steps again. Anyone can come as an observer with a new
        // key and report a wrong fingerprint, so observers cause that work only once in a while.
        let concerns_player =
            source.is_some() || outliers.iter().any(|link| self.clients[link].seat.is_some());
        let is_investigated = concerns_player || node.now() >= self.checks.next_observer_search;
        if is_investigated && !concerns_player {
            self.checks.next_observer_search = node.now() + OBSERVER_SEARCH_INTERVAL;
        }
        for &link in self.clients.keys() {
            let keeps_evidence = counterpart == Some(link) || outliers.contains(&link);
            node.links.send(link, &Message::Desync { desync: desync.clone(), keeps_evidence });
        }
        node.emit(Event::Desync(desync.clone()));
        if let Some((source, fingerprint)) = source {
            self.begin_repair(node, source, step, fingerprint);
        }
        let diagnosis =
            Diagnosis { desync, first_bad_step: None, location: Location::default(), entity: None };
        let evidence = if is_investigated { node.keep_evidence(step) } else { None };
        match (counterpart, evidence) {
            (Some(counterpart), Some(evidence)) if self.checks.search.is_none() => {
                self.checks.search = Some(DesyncSearch::new(node, counterpart, evidence, diagnosis));
            }
            _ => self.publish(node, diagnosis),
        }
        for &link in outliers {
            self.resync(node, link);
        }
    }

    fn publish(&self, node: &mut Node<G>, diagnosis: Diagnosis) {
        let message = Message::Diagnosis(diagnosis.clone());
        for &link in self.clients.keys() {
            node.links.send(link, &message);
        }
        node.emit(Event::Diagnosis(diagnosis));
    }

    /// Makes an outlier download the world and join again, on the same link.
    fn resync(&mut self, node: &mut Node<G>, link: LinkId) {
        self.detach_member(link, node.now() + node.config.timeout);
        for check in self.checks.open.values_mut() {
            check.reports.remove(&link);
        }
        let Some(client) = self.clients.get_mut(&link) else { return };
        client.stage = Stage::Queued;
        client.checked_step = u64::MAX;
        let key = client.key;
        if !self.checks.may_resync(key, node.ledger.step) {
            self.disconnect(node, key, Refusal::KeepsDesyncing);
            if let Some((player, _)) = node.ledger.find(key) {
                self.mark_absent(node, player, Presence::Left);
            }
        }
    }

    fn begin_repair(&mut self, node: &mut Node<G>, source: LinkId, step: u64, fingerprint: u64) {
        // All that the host has computed since is wrong too.
        self.checks.open.clear();
        self.shared_saves.clear();
        if !self.checks.may_resync(node.config.key, step) {
            return self.leave(node, Ending::Refused(Refusal::KeepsDesyncing));
        }
        node.links.send(source, &Message::RequestWorld);
        let download = Download::default();
        self.checks.repair = Some(Repair { source, step, fingerprint, download, progressed: node.now() });
    }

    pub(super) fn handle_repair_piece(&mut self, node: &mut Node<G>, link: LinkId, message: Message) {
        let Some(repair) = self.checks.repair.as_mut().filter(|repair| repair.source == link) else {
            return node.links.close(link);
        };
        let Ok(save) = repair.download.handle(message) else { return node.links.close(link) };
        repair.progressed = node.now();
        node.links.send(link, &repair.download.receipt(save.is_some()));
        let Some(save) = save else { return };
        let Repair { step, fingerprint, .. } = *repair;
        self.checks.repair = None;
        let Some(steps) = node.checkpoints.steps_since(step) else { return };
        if node.game.load(&save, step, fingerprint).is_err() {
            return node.links.close(link);
        }
        node.rerun(steps);
    }
}
