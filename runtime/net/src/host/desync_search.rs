//! The search for a desync's cause, between the host and one peer whose world differs from the host's.
//!
//! Both replay from the last agreed world, to find the first step that they compute differently. Then
//! they walk down the tree of hashes: tables, chunks, rows, columns. The game goes on meanwhile.

use std::sync::Arc;
use std::time::Duration;

use crate::node::Node;
use crate::{Diagnosis, Evidence, Game, HashQuery, HashReply, LinkId, Message, Pending};

/// A table, a chunk, a row and a column.
const PATH_LENGTH: usize = 4;

pub struct DesyncSearch<G: Game> {
    counterpart: LinkId,
    evidence: Arc<Evidence<G::Snapshot>>,
    query: HashQuery,
    ours: Pending<HashReply>,
    theirs: Option<Vec<u64>>,
    deadline: Duration,
    diagnosis: Diagnosis,
}

impl<G: Game> DesyncSearch<G> {
    pub fn new(
        node: &mut Node<G>,
        counterpart: LinkId,
        evidence: Arc<Evidence<G::Snapshot>>,
        diagnosis: Diagnosis,
    ) -> Self {
        let query = HashQuery::Trace;
        let ours = ask_both(node, counterpart, &evidence, &query);
        let deadline = node.now() + 6 * node.config.timeout;
        Self { counterpart, evidence, query, ours, theirs: None, deadline, diagnosis }
    }

    pub fn handle_hashes(&mut self, link: LinkId, hashes: Vec<u64>) {
        if link == self.counterpart {
            self.theirs = Some(hashes);
        }
    }

    /// Sends the next query once both replies are in. It returns the diagnosis when the search is over.
    pub fn advance(&mut self, node: &mut Node<G>) -> Option<Diagnosis> {
        let (Some(ours), Some(theirs)) = (self.ours.get(), &self.theirs) else {
            let has_given_up =
                node.now() >= self.deadline || !node.links.open.contains_key(&self.counterpart);
            return (has_given_up && self.ours.get().is_some()).then(|| self.diagnosis.clone());
        };
        let ours = ours.clone().unwrap_or_default();
        let next = match &self.query {
            HashQuery::Trace => {
                // Both traces end at the check, but a recent joiner's starts later.
                let pairs = ours.hashes.iter().rev().zip(theirs.iter().rev());
                let steps_back = (0..).zip(pairs).filter(|(_, (a, b))| a != b).map(|(back, _)| back).last();
                let replayed_to = steps_back.map(|back| self.evidence.step.saturating_sub(back));
                self.diagnosis.first_bad_step = replayed_to.map(|step| step.saturating_sub(1));
                HashQuery::Hashes { replayed_to, path: Vec::new() }
            }
            HashQuery::Hashes { replayed_to, path } => {
                self.diagnosis.entity = ours.entity;
                let mut places = 0..ours.hashes.len().max(theirs.len());
                let differing = places.find(|at| ours.hashes.get(*at) != theirs.get(*at));
                let Some(at) = differing.filter(|_| !ours.hashes.is_empty() && !theirs.is_empty()) else {
                    return Some(self.diagnosis.clone());
                };
                let path = [&path[..], &[at as u32]].concat();
                self.diagnosis.location = node.game.describe(&path);
                if path.len() == PATH_LENGTH {
                    return Some(self.diagnosis.clone());
                }
                HashQuery::Hashes { replayed_to: *replayed_to, path }
            }
        };
        self.ours = ask_both(node, self.counterpart, &self.evidence, &next);
        self.theirs = None;
        self.query = next;
        None
    }
}

/// Sends a query to the other peer, and starts to compute our own reply to it.
fn ask_both<G: Game>(
    node: &mut Node<G>,
    counterpart: LinkId,
    evidence: &Arc<Evidence<G::Snapshot>>,
    query: &HashQuery,
) -> Pending<HashReply> {
    node.links.send(counterpart, &Message::HashQuery(query.clone()));
    node.game.compute_hashes(evidence, query)
}
