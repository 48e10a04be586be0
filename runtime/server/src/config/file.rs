//! A server's config file.

use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Problems, Value};
use clap::ValueEnum;
use modstep_mods::document::{self, Content, Node};
use modstep_net::check_name;
use modstep_net::limits::NAME_CHARACTERS_MAX;

use super::rules::RuleArguments;
use crate::cli::evidence;
use crate::cli::logging::{LogFormat, LogLevel};
use crate::cli::options::parse_listen;
use crate::cli::retention::Retention;
use crate::cli::state::Policy;

const FORMAT: u64 = 1;
pub const AUTOSAVE_SECONDS: RangeInclusive<u64> = 1..=86_400;
pub const POLICY: Policy = Policy {
    autosave: Duration::from_secs(300),
    saves_kept: 12,
    syncs_each_turn: false,
    replays: Retention { count: 24, megabytes: 1000 },
};

/// Its paths have been joined to the file's folder.
pub struct Config {
    pub pack: Option<PathBuf>,
    pub state: PathBuf,
    pub listen: Option<SocketAddr>,
    pub name: Option<String>,
    pub seed: Option<u64>,
    pub first_save: Option<PathBuf>,
    pub password_file: Option<PathBuf>,
    pub share_mods: Option<bool>,
    pub timeout: Option<u64>,
    pub threads: Option<u16>,
    pub admin: Option<SocketAddr>,
    pub metrics: Option<SocketAddr>,
    pub view: Option<SocketAddr>,
    pub rules: RuleArguments,
    pub policy: Policy,
    pub evidence: Retention,
    pub log_format: Option<LogFormat>,
    pub log_level: Option<LogLevel>,
}

/// One table of the file, which may be absent. A key that is never asked for is unknown.
struct Section<'a> {
    table: Option<&'a Node>,
    known: Vec<&'static str>,
    problems: &'a mut Problems,
}

impl Config {
    /// Reports all problems of the file.
    pub fn read(path: &Path) -> Result<Self, Problems> {
        let (root, mut problems) = (document::parse(&modstep_mods::read_text(path)?)?, Problems::new());
        // Before all else, because a later format may have keys that this release does not know.
        if let Some(node) = root.get("format")
            && let Some(format) = node.count(1..=u64::MAX, &mut problems).filter(|format| *format > FORMAT)
        {
            let message = format!("this file has format {format}, and this release reads up to {FORMAT}");
            return Err(node.problem(message).with_fix("update modstep").into());
        }
        let mut top = Section { table: Some(&root), known: vec!["format"], problems: &mut problems };
        let folder = path.parent().unwrap_or(path);
        let mut config = Self {
            pack: top.path("pack", folder),
            state: top.path("state", folder).unwrap_or_else(|| folder.join("state")),
            listen: top.address("listen"),
            name: top.parsed("name", parse_name),
            seed: top.count("seed", 0..=u64::MAX),
            first_save: top.path("first_save", folder),
            password_file: top.path("password_file", folder),
            share_mods: top.switch("share_mods"),
            timeout: top.count("timeout", 1..=3600),
            threads: top.count("threads", 1..=1024),
            admin: top.address("admin"),
            metrics: top.address("metrics"),
            view: top.address("view"),
            rules: top.within("rules", read_rules),
            policy: top.within("saves", read_saves),
            evidence: top.within("evidence", |table| table.retention(evidence::RETENTION)),
            log_format: None,
            log_level: None,
        };
        config.policy.replays = top.within("replays", |table| table.retention(POLICY.replays));
        (config.log_format, config.log_level) =
            top.within("log", |log| (log.word("format"), log.word("level")));
        top.finish();
        problems.or_ok(config)
    }
}

fn parse_name(name: &str) -> Result<String, String> {
    let fix = |_| format!("write 1 to {NAME_CHARACTERS_MAX} characters, in quotes");
    check_name(name).map(|()| name.into()).map_err(fix)
}

fn read_rules(rules: &mut Section<'_>) -> RuleArguments {
    RuleArguments {
        players: rules.count("players", 0..=1024),
        speed: rules.parsed("speed", str::parse),
        speed_cap: rules.count("speed_cap", 1..=u32::MAX.into()),
        speed_cap_when: rules.text("speed_cap_when"),
        delay: rules.count("delay", 1..=240),
        host_paced: rules.switch("host_paced"),
        pause: rules.word("pause"),
        drop_wait: rules.count("drop_wait", 0..=u16::MAX.into()),
        pause_when_empty: rules.switch("pause_when_empty"),
        observers: rules.switch("observers"),
        members_max: rules.count("members_max", 1..=1024),
        ..RuleArguments::default()
    }
}

fn read_saves(saves: &mut Section<'_>) -> Policy {
    Policy {
        autosave: saves.count("autosave", AUTOSAVE_SECONDS).map_or(POLICY.autosave, Duration::from_secs),
        // With one, there would be none to fall back on.
        saves_kept: saves.count("keep", 2..=10_000).unwrap_or(POLICY.saves_kept),
        syncs_each_turn: saves.switch("sync_each_turn").unwrap_or(POLICY.syncs_each_turn),
        ..POLICY
    }
}

impl<'a> Section<'a> {
    fn get(&mut self, key: &'static str) -> Option<&'a Node> {
        self.known.push(key);
        self.table?.get(key)
    }

    fn within<T>(&mut self, key: &'static str, read: impl FnOnce(&mut Section<'_>) -> T) -> T {
        let mut inner = Section { table: self.get(key), known: Vec::new(), problems: self.problems };
        let content = read(&mut inner);
        inner.finish();
        content
    }

    fn finish(self) {
        self.table.into_iter().for_each(|table| table.allow(&self.known, self.problems));
    }

    fn text(&mut self, key: &'static str) -> Option<String> {
        self.get(key)?.text(self.problems).map(String::from)
    }

    fn switch(&mut self, key: &'static str) -> Option<bool> {
        self.get(key)?.boolean(self.problems)
    }

    fn count<T: TryFrom<u64>>(&mut self, key: &'static str, range: RangeInclusive<u64>) -> Option<T> {
        self.get(key)?.count(range, self.problems)?.try_into().ok()
    }

    /// One of the words that its flag takes.
    fn word<T: ValueEnum + Copy>(&mut self, key: &'static str) -> Option<T> {
        let variants = T::value_variants().iter().filter_map(|one| Some((one.to_possible_value()?, *one)));
        let variants: Vec<_> = variants.collect();
        let words: Vec<_> = variants.iter().map(|(word, one)| (word.get_name(), *one)).collect();
        self.get(key)?.word(&words, self.problems)
    }

    /// A number or a text, read as its flag is. `parse` fails with the fix.
    fn parsed<T>(&mut self, key: &'static str, parse: impl Fn(&str) -> Result<T, String>) -> Option<T> {
        let node = self.get(key)?;
        let text = match &node.content {
            Content::Single(Value::Text(text) | Value::Number(text)) => text,
            _ => "",
        };
        self.problems
            .keep(parse(text).map_err(|fix| node.problem(format!("`{key}` cannot be this")).with_fix(fix)))
    }

    fn address(&mut self, key: &'static str) -> Option<SocketAddr> {
        self.parsed(key, parse_listen)
    }

    /// A file that was written on Windows works everywhere.
    fn path(&mut self, key: &'static str, folder: &Path) -> Option<PathBuf> {
        self.parsed(key, |text| match text {
            "" => Err("write a path in quotes, or leave the line out".into()),
            path => Ok(folder.join(path.replace('\\', "/"))),
        })
    }

    fn retention(&mut self, usual: Retention) -> Retention {
        Retention {
            count: self.count("keep", 0..=100_000).unwrap_or(usual.count),
            megabytes: self.count("megabytes", 1..=100_000_000).unwrap_or(usual.megabytes),
        }
    }
}
