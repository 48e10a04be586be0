//! The fingerprint checks: who is right, and how the others are put right.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Host;
use super::clients::Stage;
use super::desync_search::DesyncSearch;
use crate::limits::{RESYNC_MEMORY_STEPS, RESYNCS_MAX};
use crate::node::Node;
use crate::transfer::Download;
use crate::{
    Desync, Diagnosis, Ending, Event, Game, LinkId, Location, Message, Presence, PublicKey, Refusal,
};

/// The verdicts that are kept for clients that are behind.
const VERDICTS_KEPT: usize = 1024;

pub struct Checks<G: Game> {
    /// The checks that await a verdict: the host's fingerprint, and those reported, by step.
    open: BTreeMap<u64, (u64, BTreeMap<LinkId, u64>)>,
    verdicts: BTreeMap<u64, u64>,
    /// How often a key has been resynced, and the step of the last time.
    resyncs: BTreeMap<PublicKey, (u32, u64)>,
    search: Option<DesyncSearch<G>>,
    repair: Option<Repair>,
}

/// The host was wrong, and is being sent the world that the majority had at the check.
struct Repair {
    source: LinkId,
    step: u64,
    fingerprint: u64,
    download: Download,
    progressed: Duration,
}

impl<G: Game> Checks<G> {
    pub fn new() -> Self {
        let (open, verdicts, resyncs) = Default::default();
        Self { open, verdicts, resyncs, search: None, repair: None }
    }

    pub fn open(&mut self, step: u64, fingerprint: u64) {
        self.open.insert(step, (fingerprint, BTreeMap::new()));
    }

    pub fn is_repairing(&self) -> bool {
        self.repair.is_some()
    }

    pub fn is_settled(&self) -> bool {
        self.open.is_empty() && self.search.is_none() && self.repair.is_none()
    }

    pub fn handle_hashes(&mut self, link: LinkId, hashes: Vec<u64>) {
        if let Some(search) = &mut self.search {
            search.handle_hashes(link, hashes);
        }
    }

    /// Counts a resync, and says whether the key may still have it.
    fn may_resync(&mut self, key: PublicKey, step: u64) -> bool {
        self.resyncs.retain(|_, (_, last)| *last + RESYNC_MEMORY_STEPS > step);
        let (count, last) = self.resyncs.entry(key).or_default();
        (*count, *last) = (count.saturating_add(1), step);
        *count <= RESYNCS_MAX
    }
}

impl<G: Game> Host<G> {
    pub(super) fn handle_check(&mut self, node: &mut Node<G>, link: LinkId, step: u64, fingerprint: u64) {
        let Some(client) = self.clients.get_mut(&link).filter(|client| client.checked_step < step) else {
            return;
        };
        if let Some((_, reports)) = self.checks.open.get_mut(&step) {
            client.checked_step = step;
            reports.insert(link, fingerprint);
        } else if let Some(&right) = self.checks.verdicts.get(&step) {
            client.checked_step = step;
            match fingerprint == right {
                true => node.links.send(link, &Message::Agreed(step)),
                false => self.report_desync(node, step, &[link], None),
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
        let Some((own, mut reports)) = self.checks.open.remove(&step) else { return };
        reports.retain(|link, _| self.clients.get(link).is_some_and(|client| client.feed().is_some()));
        let (mut votes, mut voters) = (BTreeMap::from([(own, 1)]), 1);
        for (link, _) in self.clients.iter().filter(|(_, client)| client.is_player()) {
            voters += 1;
            reports
                .get(link)
                .into_iter()
                .for_each(|fingerprint| *votes.entry(*fingerprint).or_default() += 1);
        }
        let right =
            votes.into_iter().find(|(_, votes)| 2 * votes > voters).map_or(own, |(majority, _)| majority);
        self.checks.verdicts.insert(step, right);
        if self.checks.verdicts.len() > VERDICTS_KEPT {
            self.checks.verdicts.pop_first();
        }
        let (agreed, outliers): (Vec<_>, Vec<_>) = reports.keys().partition(|link| reports[link] == right);
        if right != own || !outliers.is_empty() {
            let source = agreed.iter().copied().find(|link| right != own && self.clients[link].is_player());
            self.report_desync(node, step, &outliers, source.map(|source| (source, right)));
        }
        agreed.into_iter().for_each(|link| node.links.send(link, &Message::Agreed(step)));
        if right == own {
            node.emit(Event::Agreed(step));
            node.checkpoints
                .agree(self.clients.values().map(|client| client.checked_step).fold(step, u64::min));
        }
    }

    /// Tells everyone, begins the search, and resyncs the outliers. With a donor, the host is one of them.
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
        match (counterpart, node.keep_evidence(step)) {
            (Some(counterpart), Some(evidence)) if self.checks.search.is_none() => {
                self.checks.search = Some(DesyncSearch::new(node, counterpart, evidence, diagnosis));
            }
            _ => self.publish(node, diagnosis),
        }
        outliers.iter().for_each(|link| self.resync(node, *link));
    }

    fn publish(&self, node: &mut Node<G>, diagnosis: Diagnosis) {
        let message = Message::Diagnosis(diagnosis.clone());
        self.clients.keys().for_each(|link| node.links.send(*link, &message));
        node.emit(Event::Diagnosis(diagnosis));
    }

    /// An outlier joins anew on the link that it has.
    fn resync(&mut self, node: &mut Node<G>, link: LinkId) {
        self.detach_member(link, node.now() + node.config.timeout);
        self.checks.open.values_mut().for_each(|(_, reports)| _ = reports.remove(&link));
        let Some(client) = self.clients.get_mut(&link) else { return };
        (client.stage, client.checked_step) = (Stage::Queued, u64::MAX);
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
        let (download, progressed) = (Download::default(), node.now());
        self.checks.repair = Some(Repair { source, step, fingerprint, download, progressed });
    }

    pub(super) fn handle_repair_piece(&mut self, node: &mut Node<G>, link: LinkId, message: Message) {
        let Some(repair) = self.checks.repair.as_mut().filter(|repair| repair.source == link) else {
            return node.links.close(link);
        };
        let Ok(save) = repair.download.handle(message) else { return node.links.close(link) };
        repair.progressed = node.now();
        node.links.send(link, &repair.download.receipt(save.is_some()));
        let (Some(save), step, fingerprint) = (save, repair.step, repair.fingerprint) else { return };
        self.checks.repair = None;
        let Some(steps) = node.checkpoints.steps_since(step) else { return };
        if node.game.load(&save, step, fingerprint).is_err() {
            return node.links.close(link);
        }
        if let Err(cause) = steps.iter().try_for_each(|commands| node.game.step(commands).map(drop)) {
            node.has_world = false;
            return self.leave(node, Ending::Trouble(cause));
        }
        node.restart_checkpoints();
        node.emit(Event::Loaded);
    }
}
