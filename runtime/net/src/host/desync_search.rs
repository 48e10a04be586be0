//! The search for a desync's cause, between the host and one peer of the other side.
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
        let (query, ours, deadline) =
            (HashQuery::Trace, Pending::default(), node.now() + 6 * node.config.timeout);
        let mut search = Self { counterpart, evidence, query, ours, theirs: None, deadline, diagnosis };
        search.ask(node, HashQuery::Trace);
        search
    }

    fn ask(&mut self, node: &mut Node<G>, query: HashQuery) {
        node.links.send(self.counterpart, &Message::HashQuery(query.clone()));
        (self.ours, self.theirs) = (node.game.compute_hashes(&self.evidence, &query), None);
        self.query = query;
    }

    pub fn handle_hashes(&mut self, link: LinkId, hashes: Vec<u64>) {
        if link == self.counterpart {
            self.theirs = Some(hashes);
        }
    }

    /// Gives the finding once there is no more to learn.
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
        self.ask(node, next);
        None
    }
}
