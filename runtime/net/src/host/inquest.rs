//! The search for a desync's cause, between the host and one peer of the other side.
//!
//! Both replay from the last agreed world, to find the first step that they compute differently. Then
//! they walk down the tree of hashes: tables, chunks, rows, columns. The game goes on meanwhile.

use std::sync::Arc;
use std::time::Duration;

use crate::node::Node;
use crate::{Answer, Evidence, Finding, Game, Later, LinkId, Message, Question};

/// A table, a chunk, a row and a column.
const PATH_LENGTH: usize = 4;

pub struct Inquest<G: Game> {
    witness: LinkId,
    evidence: Arc<Evidence<G::Snapshot>>,
    question: Question,
    ours: Later<Answer>,
    theirs: Option<Vec<u64>>,
    deadline: Duration,
    finding: Finding,
}

impl<G: Game> Inquest<G> {
    pub fn new(
        node: &mut Node<G>,
        witness: LinkId,
        evidence: Arc<Evidence<G::Snapshot>>,
        finding: Finding,
    ) -> Self {
        let (question, ours, deadline) =
            (Question::Trace, Later::default(), node.now() + 6 * node.config.timeout);
        let mut inquest = Self { witness, evidence, question, ours, theirs: None, deadline, finding };
        inquest.ask(node, Question::Trace);
        inquest
    }

    fn ask(&mut self, node: &mut Node<G>, question: Question) {
        node.links.send(self.witness, &Message::Ask(question.clone()));
        (self.ours, self.theirs) = (node.game.examine(&self.evidence, &question), None);
        self.question = question;
    }

    pub fn handle_hashes(&mut self, link: LinkId, hashes: Vec<u64>) {
        if link == self.witness {
            self.theirs = Some(hashes);
        }
    }

    /// Gives the finding once there is no more to learn.
    pub fn advance(&mut self, node: &mut Node<G>) -> Option<Finding> {
        let (Some(ours), Some(theirs)) = (self.ours.get(), &self.theirs) else {
            let is_hopeless = node.now() >= self.deadline || !node.links.open.contains_key(&self.witness);
            return (is_hopeless && self.ours.get().is_some()).then(|| self.finding.clone());
        };
        let ours = ours.clone().unwrap_or_default();
        let next = match &self.question {
            Question::Trace => {
                // Both traces end at the check, but a recent joiner's starts later.
                let pairs = ours.hashes.iter().rev().zip(theirs.iter().rev());
                let steps_back = (0..).zip(pairs).filter(|(_, (a, b))| a != b).map(|(back, _)| back).last();
                let replayed_to = steps_back.map(|back| self.evidence.step.saturating_sub(back));
                self.finding.first_bad_step = replayed_to.map(|step| step.saturating_sub(1));
                Question::Hashes { replayed_to, path: Vec::new() }
            }
            Question::Hashes { replayed_to, path } => {
                self.finding.entity = ours.entity;
                let mut places = 0..ours.hashes.len().max(theirs.len());
                let differing = places.find(|at| ours.hashes.get(*at) != theirs.get(*at));
                let Some(at) = differing.filter(|_| !ours.hashes.is_empty() && !theirs.is_empty()) else {
                    return Some(self.finding.clone());
                };
                let path = [&path[..], &[at as u32]].concat();
                self.finding.place = node.game.describe(&path);
                if path.len() == PATH_LENGTH {
                    return Some(self.finding.clone());
                }
                Question::Hashes { replayed_to: *replayed_to, path }
            }
        };
        self.ask(node, next);
        None
    }
}
