//! `modstep serve`.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use modstep::session::{Pacing, PauseRule, Rules};
use modstep::{Pack, Problems, Snapshot};

use crate::options::{EngineArguments, PackArguments};
use crate::session::{PeerArguments, parse_speed};
use crate::terminal::{Answer, Terminal};

/// Host a game: as a headless server, or with --seat as a player
#[derive(Args)]
#[command(after_help = "Example:\n  modstep serve example-mods/packs/realm --listen 7777 --players 2")]
pub struct Serve {
    #[command(flatten)]
    pack: PackArguments,
    /// An address and a port, such as 0.0.0.0:7777; a port alone is on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7777", value_parser = parse_listen)]
    listen: SocketAddr,
    /// The seed of a new world
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Go on from this save, whose players keep their seats
    #[arg(long, value_name = "SAVE", conflicts_with = "seed")]
    load: Option<PathBuf>,
    /// Play this seat, instead of being a dedicated server
    #[arg(long)]
    seat: Option<u32>,
    /// What the others see
    #[arg(long, default_value = "host")]
    name: String,
    #[command(flatten)]
    rules: RuleArguments,
    #[command(flatten)]
    peer: PeerArguments,
    #[command(flatten)]
    engine: EngineArguments,
}

#[derive(Args)]
#[command(next_help_heading = "Rules")]
struct RuleArguments {
    /// Start when this many players are seated
    #[arg(long, value_name = "N", default_value_t = 0)]
    players: u32,
    /// End the game after this many more steps
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Steps a second [default: the pack's pace, or else 10]
    #[arg(long, value_name = "N|max", value_parser = |text: &str| parse_speed(text).map(Speed))]
    speed: Option<Speed>,
    /// The steps a second at most while a mod raises the condition
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    speed_cap: Option<u32>,
    /// That condition: a bool column of a singleton [default: any that is named caps_speed]
    #[arg(long, value_name = "MOD.TABLE.COLUMN", requires = "speed_cap")]
    speed_cap_when: Option<String>,
    /// The steps from giving a command to running it
    #[arg(long, value_name = "STEPS", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=240))]
    delay: u32,
    /// Wait for no player: a late command runs in a later step
    #[arg(long)]
    host_paced: bool,
    /// Who may pause
    #[arg(long, value_enum, default_value_t = Pause::Anyone)]
    pause: Pause,
    /// How long the game waits for a dropped player before the AI takes the seat
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    drop_wait: u16,
    /// Stand still while no player is there
    #[arg(long)]
    pause_when_empty: bool,
    /// Let a player take over if this host is gone [default: only with --seat]
    #[arg(long, value_name = "BOOL")]
    migrate: Option<bool>,
    /// Admit only players
    #[arg(long)]
    no_observers: bool,
    /// The most players and observers, with the host
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = clap::value_parser!(u32).range(1..=1024))]
    peers_max: u32,
}

#[derive(Clone, Copy)]
struct Speed(Option<u32>);

#[derive(Clone, Copy, ValueEnum)]
enum Pause {
    /// Any player pauses and resumes
    Anyone,
    /// Only the host does
    Host,
    /// Any player does, but only the host lifts the host's pause
    HostPrevails,
}

impl Serve {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let (script, host) = (self.peer.script()?, self.peer.participant(&self.name)?.listen(self.listen));
        let host = match self.seat {
            Some(seat) => host.seat(seat),
            None => host.without_seat(),
        };
        let pack = self.engine.apply(self.pack.loader(terminal)).load(&self.pack.pack)?;
        let mut session = match self.load.as_ref().map(Snapshot::read).transpose()? {
            Some(save) => host.resume(&pack, &save, &self.rules.of(&pack, save.step()))?,
            None => {
                let game = pack.start(self.seed)?;
                game.setup_report().faults.iter().for_each(|fault| terminal.fault(fault, None));
                host.host(game, &self.rules.of(&pack, 0))?
            }
        };
        session.play(&script)?;
        let address = session.address().unwrap_or(self.listen);
        terminal.note(&format!("Mod set: {}\nListening on {address}", pack.hash()));
        self.peer.attend(session, terminal)
    }
}

impl RuleArguments {
    fn of(&self, pack: &Pack, first_step: u64) -> Rules {
        let mut rules = Rules::new(pack);
        rules.start_players = Some(self.players);
        rules.last_step = self.steps.map(|steps| first_step.saturating_add(steps));
        rules.speed = self.speed.map_or(rules.speed, |Speed(speed)| speed);
        rules.speed_cap = self.speed_cap;
        rules.speed_cap_condition = self.speed_cap_when.clone().unwrap_or(rules.speed_cap_condition);
        rules.delay_steps = self.delay;
        rules.pacing = if self.host_paced { Pacing::Host } else { Pacing::Strict };
        rules.pause = match self.pause {
            Pause::Anyone => PauseRule::Anyone,
            Pause::Host => PauseRule::HostOnly,
            Pause::HostPrevails => PauseRule::HostPrevails,
        };
        rules.drop_wait = Duration::from_secs(self.drop_wait.into());
        rules.pauses_when_empty = self.pause_when_empty;
        rules.migrates = self.migrate;
        rules.admits_observers = !self.no_observers;
        rules.members_max = self.peers_max;
        rules
    }
}

pub fn parse_listen(text: &str) -> Result<SocketAddr, String> {
    let on_loopback = text.parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    let address = on_loopback.or_else(|| text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6));
    address.ok_or("write a port, or an address and a port like 0.0.0.0:7777".into())
}
