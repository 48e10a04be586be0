//! `modstep serve`: its flags, and how they go together with a config file.

mod config;
mod launcher;
mod metrics;
mod opening;
mod reports;
mod rules;
mod server;
mod steward;
mod upgrade;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use crate::{Problem, Problems};
use clap::{ArgGroup, Args};

pub use self::config::Config;
use self::config::{AUTOSAVE_SECONDS, POLICY};
use self::rules::RuleArguments;
use crate::cli::answer::Answer;
use crate::cli::logging::{self, LogFormat, LogLevel};
use crate::cli::options::{EngineArguments, parse_listen, parse_setting};
use crate::cli::retention::Retention;
use crate::cli::session::PeerArguments;
use crate::cli::state::{EVIDENCE, Policy, SERVER_KEY};
use crate::cli::terminal::Terminal;

const LISTEN: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 7777);

/// Host a game: as a headless server, or with --seat as a player
#[derive(Args)]
#[command(
    group = ArgGroup::new("lasting").args(["config", "state"]).multiple(true),
    after_help = "Example:\n  modstep serve example-mods/packs/realm --listen 7777 --players 2\n  modstep serve --config server.toml"
)]
pub struct Serve {
    /// A pack.toml, a folder that holds one, a .modpack file or an installation
    #[arg(required_unless_present = "config")]
    pack: Option<PathBuf>,
    /// Override a setting; may be given several times
    #[arg(long = "set", value_name = "MOD.KEY=VALUE", value_parser = parse_setting)]
    settings: Vec<(String, String)>,
    /// Read what the flags leave open from this file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Keep the game in this folder, and go on from it after a stop or a crash
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// How often the game is saved there [default: 300]
    #[arg(long, value_name = "SECONDS", requires = "lasting", value_parser = clap::value_parser!(u64).range(AUTOSAVE_SECONDS))]
    autosave: Option<u64>,
    /// An address and a port, such as 0.0.0.0:7777; a port alone is on loopback [default: 7777]
    #[arg(long, value_name = "ADDR", value_parser = parse_listen)]
    listen: Option<SocketAddr>,
    /// Where `modstep admin` calls [default: a free port on loopback]
    #[arg(long, value_name = "ADDR", requires = "lasting", value_parser = parse_listen)]
    admin: Option<SocketAddr>,
    /// Serve Prometheus metrics here, at /metrics
    #[arg(long, value_name = "ADDR", value_parser = parse_listen)]
    metrics: Option<SocketAddr>,
    /// How the log on stderr is written [default: text]
    #[arg(long, value_enum, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// The least that is logged [default: info]
    #[arg(long, value_enum, value_name = "LEVEL")]
    log_level: Option<LogLevel>,
    /// The seed of a new world [default: 0]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Go on from this save, whose players keep their seats
    #[arg(long, value_name = "SAVE", conflicts_with = "seed")]
    load: Option<PathBuf>,
    /// Play this seat, instead of being a dedicated server
    #[arg(long)]
    seat: Option<u32>,
    /// What the others see [default: host]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    peer: PeerArguments,
    #[command(flatten)]
    engine: EngineArguments,
    #[command(flatten)]
    rules: RuleArguments,
    /// Where the game starts from if it is new. Unlike `load`, it is passed over if there is a game already.
    #[arg(skip)]
    first_save: Option<PathBuf>,
    #[arg(skip = POLICY)]
    policy: Policy,
    #[arg(skip = crate::cli::evidence::RETENTION)]
    evidence_retention: Retention,
}

impl Serve {
    pub fn run(mut self, terminal: &Terminal) -> Result<Answer, Problems> {
        if let Some(file) = &self.config {
            let config = Config::read(file)?;
            self = self.or(config);
        }
        self.policy.autosave = self.autosave.map_or(self.policy.autosave, Duration::from_secs);
        if let Some(state) = &self.state {
            // A player who took over would carry on a game that this folder knows nothing of.
            self.rules.handover = Some(false);
            self.peer.identity.get_or_insert_with(|| state.join(SERVER_KEY));
            self.peer.evidence.get_or_insert_with(|| state.join(EVIDENCE));
        }
        let Some(pack) = &self.pack else {
            let problem =
                Problem::new("no pack is named").with_fix("add `pack = \"mods\"` at the top of the file");
            return Err(self.config.iter().fold(problem, Problem::in_file).into());
        };
        if self.rules.speed_cap_when.is_some() && self.rules.speed_cap.is_none() {
            let problem = Problem::new("there is a condition for a speed cap, but no cap");
            return Err(problem.with_fix("add --speed-cap N, or `speed_cap = N` under [rules]").into());
        }
        logging::start(self.log_format.unwrap_or(LogFormat::Text), self.log_level.unwrap_or(LogLevel::Info));
        server::run(&self, pack, terminal)
    }

    /// The flags, and for what they leave open, the file.
    fn or(mut self, file: Config) -> Self {
        let peer = &mut self.peer;
        peer.password_file = peer.password_file.take().or(file.password_file);
        peer.share_mods = peer.share_mods.or(file.share_mods);
        peer.timeout = peer.timeout.or(file.timeout);
        peer.view = peer.view.or(file.view);
        self.engine.threads = self.engine.threads.or(file.threads);
        Self {
            pack: self.pack.or(file.pack),
            state: self.state.or(Some(file.state)),
            listen: self.listen.or(file.listen),
            admin: self.admin.or(file.admin),
            metrics: self.metrics.or(file.metrics),
            log_format: self.log_format.or(file.log_format),
            log_level: self.log_level.or(file.log_level),
            first_save: file.first_save.filter(|_| self.seed.is_none()),
            seed: self.seed.or(file.seed),
            name: self.name.or(file.name),
            rules: self.rules.or(file.rules),
            policy: file.policy,
            evidence_retention: file.evidence,
            ..self
        }
    }
}
