//! The fingerprint checks: who is right, and how the others are put right.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Host;
use super::clients::Stage;
use super::inquest::Inquest;
use crate::limits::{RESYNC_MEMORY_STEPS, RESYNCS_MAX};
use crate::node::Node;
use crate::transfer::Download;
use crate::{Desync, Ending, Event, Finding, Game, LinkId, Message, Place, Presence, PublicKey, Refusal};

/// The verdicts that are kept for clients that are behind.
const VERDICTS_KEPT: usize = 1024;

pub struct Checks<G: Game> {
    /// The checks that await a verdict: the host's fingerprint, and those reported, by step.
    open: BTreeMap<u64, (u64, BTreeMap<LinkId, u64>)>,
    verdicts: BTreeMap<u64, u64>,
    /// How often a key has been resynced, and the step of the last time.
    resyncs: BTreeMap<PublicKey, (u32, u64)>,
    inquest: Option<Inquest<G>>,
    repair: Option<Repair>,
}

/// The host was wrong, and is being sent the world that the majority had at the check.
struct Repair {
    donor: LinkId,
    step: u64,
    fingerprint: u64,
    download: Download,
    progressed: Duration,
}

impl<G: Game> Checks<G> {
    pub fn new() -> Self {
        let (open, verdicts, resyncs) = Default::default();
        Self { open, verdicts, resyncs, inquest: None, repair: None }
    }

    pub fn open(&mut self, step: u64, fingerprint: u64) {
        self.open.insert(step, (fingerprint, BTreeMap::new()));
    }

    pub fn is_repairing(&self) -> bool {
        self.repair.is_some()
    }

    pub fn is_settled(&self) -> bool {
        self.open.is_empty() && self.inquest.is_none() && self.repair.is_none()
    }

    pub fn handle_hashes(&mut self, link: LinkId, hashes: Vec<u64>) {
        if let Some(inquest) = &mut self.inquest {
            inquest.handle_hashes(link, hashes);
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
                false => self.raise(node, step, &[link], None),
            }
        }
    }

    pub(super) fn advance_checks(&mut self, node: &mut Node<G>) {
        while self.checks.repair.is_none()
            && let Some((&step, _)) = self.checks.open.first_key_value()
        {
            let is_owed = self.clients.values().any(|one| one.is_player() && one.checked_step < step);
            if is_owed && self.checks.open.len() <= node.open_checks_max() {
                break;
            }
            self.judge(node, step);
        }
        // A failed repair is tried again after the next check.
        self.checks.repair.take_if(|repair| {
            !self.clients.contains_key(&repair.donor) || node.now() >= repair.progressed + node.config.timeout
        });
        if let Some(finding) = self.checks.inquest.as_mut().and_then(|inquest| inquest.advance(node)) {
            self.checks.inquest = None;
            self.publish(node, finding);
        }
    }

    /// A strict majority of the players and the host is right; without one, the host is.
    fn judge(&mut self, node: &mut Node<G>, step: u64) {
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
            let donor = agreed.iter().copied().find(|link| right != own && self.clients[link].is_player());
            self.raise(node, step, &outliers, donor.map(|donor| (donor, right)));
        }
        agreed.into_iter().for_each(|link| node.links.send(link, &Message::Agreed(step)));
        if right == own {
            node.tell(Event::Agreed(step));
            node.checkpoints
                .agree(self.clients.values().map(|client| client.checked_step).fold(step, u64::min));
        }
    }

    /// Tells everyone, begins the search, and resyncs the outliers. With a donor, the host is one of them.
    fn raise(&mut self, node: &mut Node<G>, step: u64, outliers: &[LinkId], donor: Option<(LinkId, u64)>) {
        let own_name = donor.map(|_| node.config.name.clone());
        let mut names =
            own_name.into_iter().chain(outliers.iter().map(|link| self.clients[link].name.clone()));
        let desync =
            Desync { step, outliers: std::array::from_fn(|_| names.next()), is_host_wrong: donor.is_some() };
        let witness = donor.map(|(donor, _)| donor).or(outliers.first().copied());
        for &link in self.clients.keys() {
            let is_party = witness == Some(link) || outliers.contains(&link);
            node.links.send(link, &Message::Desync { desync: desync.clone(), is_party });
        }
        node.tell(Event::Desync(desync.clone()));
        if let Some((donor, fingerprint)) = donor {
            self.begin_repair(node, donor, step, fingerprint);
        }
        let finding = Finding { desync, first_bad_step: None, place: Place::default(), entity: None };
        match (witness, node.keep_evidence(step)) {
            (Some(witness), Some(evidence)) if self.checks.inquest.is_none() => {
                self.checks.inquest = Some(Inquest::new(node, witness, evidence, finding));
            }
            _ => self.publish(node, finding),
        }
        outliers.iter().for_each(|link| self.resync(node, *link));
    }

    fn publish(&self, node: &mut Node<G>, finding: Finding) {
        let message = Message::Finding(finding.clone());
        self.clients.keys().for_each(|link| node.links.send(*link, &message));
        node.tell(Event::Finding(finding));
    }

    /// An outlier joins anew on the link that it has.
    fn resync(&mut self, node: &mut Node<G>, link: LinkId) {
        self.unseat(link, node.now() + node.config.timeout);
        self.checks.open.values_mut().for_each(|(_, reports)| _ = reports.remove(&link));
        let Some(client) = self.clients.get_mut(&link) else { return };
        (client.stage, client.checked_step) = (Stage::Queued, u64::MAX);
        let key = client.key;
        if !self.checks.may_resync(key, node.ledger.step) {
            self.dismiss(node, key, Refusal::KeepsDesyncing);
            if let Some((player, _)) = node.ledger.find(key) {
                self.part_with(node, player, Presence::Left);
            }
        }
    }

    fn begin_repair(&mut self, node: &mut Node<G>, donor: LinkId, step: u64, fingerprint: u64) {
        // All that the host has computed since is wrong too.
        self.checks.open.clear();
        self.offers.clear();
        if !self.checks.may_resync(node.config.key, step) {
            return self.leave(node, Ending::Refused(Refusal::KeepsDesyncing));
        }
        node.links.send(donor, &Message::Donate);
        let (download, progressed) = (Download::default(), node.now());
        self.checks.repair = Some(Repair { donor, step, fingerprint, download, progressed });
    }

    pub(super) fn handle_donation(&mut self, node: &mut Node<G>, link: LinkId, message: Message) {
        let Some(repair) = self.checks.repair.as_mut().filter(|repair| repair.donor == link) else {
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
        node.tell(Event::Loaded);
    }
}
