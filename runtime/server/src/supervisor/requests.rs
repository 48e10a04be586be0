//! Carrying out what the admin asks.

use std::time::Instant;

use crate::session::{Member, PublicKey, Session};
use crate::{Command, Problem, Problems, Snapshot, Value, printable};
use modstep_net::limits::BANS_MAX;
use serde_json::json;
use serde_json::value::RawValue;
use tracing::Level;

use super::status::status;
use super::{Steward, Switch};
use crate::cli::admin_link::{Caller, Request, Toggle};
use crate::cli::answer::Answer;
use crate::cli::serve::reports;
use crate::cli::serve::upgrade::Trial;
use crate::cli::state::Decisions;
use crate::cli::witness::{Witness, label};

/// Well within what a session queues for one step.
const WAITING_MAX: usize = 256;
const ALLOWED_MAX: usize = 8192;

/// `None` means that the answer comes later.
type Outcome = Result<Option<Answer>, Problems>;

impl Steward<'_> {
    pub(super) fn obey(
        &mut self,
        caller: Caller,
        request: Request,
        session: &mut Session,
        witness: &Witness<'_>,
    ) {
        let only_looks = matches!(
            request,
            Request::Status | Request::Players | Request::Bans | Request::AllowList { switch: None }
        );
        let line = format!("the admin asks: {}", serde_json::to_string(&request).unwrap_or_default());
        let step = session.game().map(|game| game.world().step());
        self.launcher.terminal.event(
            if only_looks { Level::DEBUG } else { Level::INFO },
            "admin",
            step,
            &line,
        );
        let outcome = match self.ending {
            Some(_) if !only_looks => Err(busy("the server is stopping or switching")),
            _ => self.carry_out(caller, request, session, witness),
        };
        self.answers.extend(outcome.transpose().map(|answer| (caller, answer)));
    }

    fn carry_out(
        &mut self,
        caller: Caller,
        request: Request,
        session: &mut Session,
        witness: &Witness<'_>,
    ) -> Outcome {
        let of_mod =
            |verb: &str, name: String| Command::from_host(format!("modstep.{verb}")).with("mod", name);
        match request {
            Request::Status => Ok(Some(status(self, session, &witness.tally))),
            Request::Players => Ok(Some(reports::players(session))),
            Request::Bans => Ok(Some(reports::bans(session))),
            Request::Start => session.start().and(done("The game has started.")),
            Request::Pause => session.pause().and(done("The game is paused.")),
            Request::Resume { name: None } => session.resume().and(done("The game is not paused any more.")),
            Request::Resume { name: Some(name) } => self.command(caller, of_mod("resume", name), session),
            Request::Suspend { name } => self.command(caller, of_mod("suspend", name), session),
            Request::Set { setting, value } => {
                let command = Command::from_host("modstep.set").with("setting", setting);
                self.command(caller, command.with("value", setting_value(value)), session)
            }
            Request::Speed { speed } => {
                let mut rules = session.rules().ok_or_else(|| busy("there is no world"))?;
                rules.speed = speed.0;
                session
                    .set_rules(&rules)
                    .and(done(format!("The speed is {speed}, until the next restart or upgrade.")))
            }
            Request::Kick { who } => {
                let member = find_member(session, &who)?;
                session.kick(member.number).and(done(format!("{} is kicked.", label(&member))))
            }
            Request::Ban { who } => self.ban(find_key(session, &who)?, session),
            Request::Unban { key } => {
                let key = key.parse()?;
                if !self.decisions.banned.contains(&key) {
                    return Err(Problem::new("this key is not banned")
                        .with_fix("see `modstep admin bans`")
                        .into());
                }
                self.decide(session, |all| _ = all.banned.remove(&key))
                    .and(done(format!("{key} may join again.")))
            }
            Request::Allow { who } => {
                let keys = find_keys(session, &who)?;
                if self.decisions.allowed.len() + keys.len() > ALLOWED_MAX {
                    return Err(
                        Problem::new(format!("the allow-list holds at most {ALLOWED_MAX} keys")).into()
                    );
                }
                self.change_list(session, |all| all.allowed.extend(keys))
            }
            Request::Disallow { who } => {
                let keys = find_keys(session, &who)?;
                self.change_list(session, |all| all.allowed.retain(|key| !keys.contains(key)))
            }
            Request::AllowList { switch: None } => Ok(Some(reports::allow_list(&self.decisions, session))),
            Request::AllowList { switch: Some(switch) } => {
                self.change_list(session, |all| all.enforces_allow_list = switch == Toggle::On)
            }
            Request::Reissue { who, key } => {
                self.reissue(&find_member(session, &who)?, key.parse()?, session)
            }
            Request::Save => {
                self.next_savers.push(caller);
                Ok(None)
            }
            Request::Upgrade(_) | Request::Rollback | Request::Restore { .. } if self.trial.is_some() => {
                Err(busy("an upgrade is being tried"))
            }
            Request::Upgrade(order) => {
                self.trial =
                    Some((caller, Trial::begin(order, &self.launcher, self.state.next_era(), session)?));
                Ok(None)
            }
            Request::Rollback => {
                self.end(caller, Some(Switch::To(self.state.previous_era()?)), session);
                Ok(None)
            }
            Request::Restore { save } => {
                let world = Snapshot::read(save)?;
                session.pack().resume(&world)?;
                self.end(caller, Some(Switch::To(self.state.prepare(&world)?)), session);
                Ok(None)
            }
            Request::Stop => {
                self.end(caller, None, session);
                Ok(None)
            }
        }
    }

    /// Sends a command of the host's, which reaches the world as any other does: in a step of the log.
    fn command(&mut self, caller: Caller, command: Command, session: &mut Session) -> Outcome {
        if let Some(reason) = session.try_command(&command)? {
            return Err(Problem::new(printable(&reason)).into());
        } else if self.decisions.waiting.len() >= WAITING_MAX {
            let problem = Problem::new(format!("{WAITING_MAX} commands are waiting for a step already"));
            return Err(problem.with_fix("let the game go on first").into());
        }
        self.decisions.change(&self.state, |all| all.waiting.push(command.clone()))?;
        if let Err(problems) = session.send(&command) {
            self.decisions.change(&self.state, |all| _ = all.waiting.pop())?;
            return Err(problems);
        }
        self.commanders.push((caller, command, Instant::now()));
        Ok(None)
    }

    fn decide(&mut self, session: &mut Session, change: impl FnOnce(&mut Decisions)) -> Result<(), Problems> {
        self.decisions.change(&self.state, change)?;
        self.decisions.enforce(session)
    }

    fn change_list(&mut self, session: &mut Session, change: impl FnOnce(&mut Decisions)) -> Outcome {
        self.decide(session, change)?;
        Ok(Some(reports::allow_list(&self.decisions, session)))
    }

    /// What the session would refuse is refused first, or it would be kept and fail again at every start.
    fn ban(&mut self, key: PublicKey, session: &mut Session) -> Outcome {
        if session.me().is_some_and(|me| me.key == key) {
            return Err(Problem::new("the server cannot ban itself").into());
        } else if self.decisions.banned.len() >= BANS_MAX {
            let problem = Problem::new(format!("there are {BANS_MAX} bans already"));
            return Err(problem.with_fix("lift some, or use a password or the allow-list").into());
        }
        self.decide(session, |all| _ = all.banned.insert(key))?;
        Ok(Some(Answer::new(format!("{key} is banned."), json!({ "key": key }))))
    }

    fn reissue(&mut self, member: &Member, key: PublicKey, session: &mut Session) -> Outcome {
        if self.decisions.banned.contains(&key) {
            return Err(Problem::new("the new key is banned")
                .with_fix("run `modstep admin unban` first")
                .into());
        }
        session.reissue(member.number, key)?;
        self.decide(session, |all| {
            if all.allowed.remove(&member.key) {
                all.allowed.insert(key);
            }
        })?;
        done(format!("{} now has the key {key}.", label(member)))
    }
}

fn done(text: impl Into<String>) -> Outcome {
    Ok(Some(Answer::new(text, json!({ "done": true }))))
}

fn busy(reason: &str) -> Problems {
    Problem::new(reason).with_fix("try again in a moment").into()
}

/// A number keeps its digits, and a choice needs no quotes.
fn setting_value(text: String) -> Value {
    let json = serde_json::from_str::<&RawValue>(&text).ok();
    json.and_then(|json| modstep_sim::value_from_json(json).ok()).unwrap_or(Value::Text(text))
}

/// Players choose their names, so a name never stands in for another's number or key.
fn find_member(session: &Session, who: &str) -> Result<Member, Problem> {
    let (number, key) = (who.parse::<u32>().ok(), who.parse::<PublicKey>().ok());
    let mut found = session.members();
    found.retain(|member| match (key, number) {
        (Some(key), _) => member.key == key,
        (_, Some(number)) => member.number == number,
        _ => member.name == who,
    });
    match (found.pop(), found.is_empty()) {
        (Some(member), true) => Ok(member),
        (Some(_), false) => Err(format!("several members are called `{}`", printable(who))),
        (None, _) => Err(format!("there is no member `{}`", printable(who))),
    }
    .map_err(|message| Problem::new(message).with_fix("give the number that `modstep admin players` lists"))
}

fn find_key(session: &Session, who: &str) -> Result<PublicKey, Problem> {
    who.parse().or_else(|_| Ok(find_member(session, who)?.key))
}

fn find_keys(session: &Session, all: &[String]) -> Result<Vec<PublicKey>, Problem> {
    all.iter().map(|who| find_key(session, who)).collect()
}
