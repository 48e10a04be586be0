//! What the host's owner and the players ask for. During a step the ledger cannot change, so it waits.

use super::Host;
use crate::limits::BANS_MAX;
use crate::node::Node;
use crate::{Entry, Event, Game, Ledger, Player, Presence, PublicKey, Refusal, RequestError, Rules, Timing};

/// What only a host can do.
#[derive(Clone, Debug)]
pub enum HostAction {
    Start,
    /// Ends the game for everyone.
    End,
    /// While the delay adapts, the delay in these rules is ignored.
    Rules(Rules),
    Timing(Timing),
    /// Removes a member, and frees its seat.
    Kick(Player),
    Ban(PublicKey, bool),
    /// Gives the seat of a member that is not here to another key.
    Reissue(Player, PublicKey),
}

/// A change that waits for the end of the step.
pub enum Deferred {
    Action(HostAction),
    Pause(Player, bool),
    Absence(Player, Presence),
}

impl<G: Game> Host<G> {
    pub fn apply_action(&mut self, node: &mut Node<G>, action: HostAction) -> Result<(), RequestError> {
        self.check_action(node, &action)?;
        if node.is_stepping() {
            self.deferred.push(Deferred::Action(action));
            return Ok(());
        }
        match action {
            HostAction::Start if node.ledger.is_started => {}
            HostAction::Start => self.seal_entry(node, Entry::Start),
            HostAction::End => self.end(node),
            HostAction::Rules(rules) => {
                let rules = keep_adapted_delay(rules, &node.ledger.rules, node.ledger.timing);
                self.seal_entry(node, Entry::Rules(rules));
            }
            HostAction::Timing(timing) if timing == node.ledger.timing => {}
            HostAction::Timing(timing) => self.seal_entry(node, Entry::Timing(timing)),
            HostAction::Kick(player) => {
                self.remove_member(node, node.ledger.members[&player].key, Refusal::Kicked);
            }
            HostAction::Ban(key, is_banned) => {
                self.seal_entry(node, Entry::Ban(key, is_banned));
                if is_banned {
                    self.remove_member(node, key, Refusal::Banned);
                }
            }
            HostAction::Reissue(player, key) => {
                self.disconnect(node, node.ledger.members[&player].key, Refusal::Kicked);
                self.seal_entry(node, Entry::Reissue(player, key));
            }
        }
        Ok(())
    }

    /// The rules and the timing as they will be once the changes that wait for the step are carried out.
    pub fn latest_rules(&self, ledger: &Ledger) -> (Rules, Timing) {
        let (mut rules, mut timing) = (ledger.rules.clone(), ledger.timing);
        for change in &self.deferred {
            match change {
                Deferred::Action(HostAction::Rules(new)) => {
                    rules = keep_adapted_delay(new.clone(), &rules, timing)
                }
                Deferred::Action(HostAction::Timing(new)) => timing = *new,
                _ => {}
            }
        }
        (rules, timing)
    }

    fn check_action(&self, node: &Node<G>, action: &HostAction) -> Result<(), RequestError> {
        if self.closing.is_some() {
            return Err(RequestError::NotAllowed("the session is ending"));
        }
        let other_member = |player: Player| {
            if player == node.ledger.term.host {
                return Err(RequestError::NotAllowed("the host cannot do this to itself"));
            }
            node.ledger.members.get(&player).ok_or(RequestError::NoSuchMember(player))
        };
        match *action {
            HostAction::Rules(ref rules) => rules.check().map_err(RequestError::Invalid),
            HostAction::Kick(player) => other_member(player).map(drop),
            HostAction::Ban(key, true) if key == node.config.key => {
                Err(RequestError::NotAllowed("the host cannot ban itself"))
            }
            HostAction::Ban(_, true) if node.ledger.banned.len() >= BANS_MAX => {
                Err(RequestError::TooLarge(format!("there are already {BANS_MAX} bans")))
            }
            HostAction::Reissue(player, key) => {
                if other_member(player)?.presence == Presence::Present || node.ledger.find(key).is_some() {
                    return Err(RequestError::NotAllowed(
                        "a seat is reissued while its player is away, to a key that is not in the game",
                    ));
                }
                Ok(())
            }
            HostAction::Start | HostAction::End | HostAction::Timing(_) | HostAction::Ban(..) => Ok(()),
        }
    }

    /// Pauses or resumes the game for a member. The error says why the rules forbid it.
    pub fn pause(&mut self, node: &mut Node<G>, player: Player, pauses: bool) -> Result<(), &'static str> {
        let entry = node.ledger.pause_entry(player, pauses)?;
        if node.is_stepping() {
            // Only a member's last request counts, so that the list stays short however long the step is.
            self.deferred.retain(|change| !matches!(change, Deferred::Pause(asker, _) if *asker == player));
            self.deferred.push(Deferred::Pause(player, pauses));
        } else if let Some(entry) = entry {
            self.seal_entry(node, entry);
        }
        Ok(())
    }

    /// Carries out what has waited for the step. Each change is checked again, since an earlier one may rule it out.
    pub(super) fn apply_deferred(&mut self, node: &mut Node<G>) {
        for change in std::mem::take(&mut self.deferred) {
            match change {
                Deferred::Action(action) => {
                    if let Err(error) = self.apply_action(node, action) {
                        node.emit(Event::Denied(format!(
                            "a request that waited for the step has failed: {error}"
                        )));
                    }
                }
                Deferred::Pause(player, pauses) => _ = self.pause(node, player, pauses),
                Deferred::Absence(player, presence) => self.mark_absent(node, player, presence),
            }
        }
    }
}

fn keep_adapted_delay(new: Rules, present: &Rules, timing: Timing) -> Rules {
    if timing.adapts_delay { Rules { delay_steps: present.delay_steps, ..new } } else { new }
}
