//! Prometheus metrics. The game's thread writes the page once a second, so no number of scrapes can load it.

use std::fmt::{Display, Write};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use modstep_game::{Problem, ProblemKind, Standing, printable};
use modstep_session::{Event, Session};

use crate::log;
use crate::observer::Observer;
use crate::reports::{Activity, HeadCount, ModStatus, SeatStatus, longest_round_trip};
use crate::slow_step::is_in_slow_step;
use crate::supervisor::Saves;
use modstep_http::{Request, Response};
use modstep_session::Counts;

const INTERVAL: Duration = Duration::from_secs(1);
const STEP_SECONDS: [f64; 10] = [0.0005, 0.001, 0.002, 0.005, 0.01, 0.0167, 0.05, 0.1, 0.5, f64::INFINITY];

pub struct Metrics {
    _server: modstep_http::Server,
    page: Arc<Mutex<String>>,
    next_page: Instant,
    started: SystemTime,
    /// How many steps have taken no longer than each of [`STEP_SECONDS`], and how long all took.
    steps: [u64; STEP_SECONDS.len()],
    step_time: Duration,
}

#[derive(Default)]
struct Page(String);

impl Metrics {
    pub fn listen(address: SocketAddr) -> Result<Self, Problem> {
        let page = Arc::new(Mutex::new(String::new()));
        let served = page.clone();
        let server = modstep_http::Server::listen(address, move |request| answer(request, &served)).map_err(
            |error| {
                Problem::new(format!("cannot serve the metrics at {address}: {error}"))
                    .with_kind(ProblemKind::Network)
                    .with_fix("name a free port, at an address of this computer")
            },
        )?;
        log::info("start", None, &format!("The metrics are at http://{}/metrics", server.address()));
        Ok(Self {
            _server: server,
            page,
            next_page: Instant::now(),
            started: SystemTime::now(),
            steps: Default::default(),
            step_time: Duration::ZERO,
        })
    }

    pub fn note(&mut self, session: &Session, event: &Event) {
        if let (Event::Stepped { .. }, Some(game)) = (event, session.game()) {
            self.step_time += game.last_step_time();
            for (count, bound) in self.steps.iter_mut().zip(STEP_SECONDS) {
                *count += u64::from(game.last_step_time().as_secs_f64() <= bound);
            }
        }
    }

    pub fn publish(&mut self, session: &Session, observer: &Observer, saves: Option<&Saves>) {
        let is_in_ordinary_step = session.step_time().is_some() && !is_in_slow_step(session);
        if Instant::now() < self.next_page || is_in_ordinary_step {
            return;
        }
        self.next_page = Instant::now() + INTERVAL;
        let mods = observer.mods(session);
        let mut page = Page::default();
        page.game(session, &observer.counts, &mods);
        page.pace(session, observer);
        page.mods(&mods);
        page.seats(&observer.seats(session));
        if let Some(saves) = saves {
            page.saves(saves);
        }
        page.family("modstep_step_seconds", "histogram", "How long steps take");
        for (count, bound) in self.steps.iter().zip(STEP_SECONDS) {
            let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".into() };
            page.sample("modstep_step_seconds_bucket", &[("le", &bound)], count);
        }
        page.sample("modstep_step_seconds_sum", &[], self.step_time.as_secs_f64());
        page.sample("modstep_step_seconds_count", &[], self.steps[STEP_SECONDS.len() - 1]);
        page.single("process_start_time_seconds", "When the server started", unix_seconds(self.started));
        if let Some(bytes) = resident_bytes() {
            page.single("process_resident_memory_bytes", "The memory that the server holds", bytes);
        }
        *self.page.lock().unwrap_or_else(PoisonError::into_inner) = page.0;
    }
}

fn answer(request: &Request, page: &Mutex<String>) -> Response {
    if (request.method.as_str(), request.path.split('?').next()) != ("GET", Some("/metrics")) {
        return Response::refusal(404, "only GET /metrics is served");
    }
    match page.lock().unwrap_or_else(PoisonError::into_inner).clone() {
        page if page.is_empty() => Response::refusal(503, "the server is starting"),
        page => Response::new(200, "text/plain; version=0.0.4; charset=utf-8", page.into()),
    }
}

impl Page {
    fn game(&mut self, session: &Session, counts: &Counts, mods: &[ModStatus]) {
        let pack = session.pack();
        let HeadCount { seats, players, observers } = HeadCount::of(session);
        self.family("modstep_info", "gauge", "What the server runs");
        let labels = [
            ("release", env!("CARGO_PKG_VERSION")),
            ("pack", pack.name()),
            ("mod_set", &pack.mod_set_hash()),
        ];
        self.sample("modstep_info", &labels, 1);
        self.single("modstep_step", "The steps that the world has run", session.step().unwrap_or(0));
        self.single(
            "modstep_running",
            "1 unless the game stands still",
            u8::from(Activity::of(session, mods).word == "running"),
        );
        self.single("modstep_seats", "The seats that players hold", seats);
        self.single("modstep_players", "The players who are here", players);
        self.single("modstep_observers", "The observers who are here", observers);
        let lag = session.lags().into_iter().map(|(_, lag)| lag).max();
        self.single("modstep_lag_steps", "How far the slowest member is behind", lag.unwrap_or(0));
        self.single("modstep_commands_total", "The commands that steps have taken", counts.commands);
        self.single("modstep_refused_commands_total", "Those that were refused", counts.refusals);
        self.single("modstep_desyncs_total", "The checks that failed", counts.desyncs);
        self.single("modstep_sent_bytes_total", "What was sent to members", session.sent_bytes());
        self.single("modstep_received_bytes_total", "What came from members", session.received_bytes());
    }

    fn pace(&mut self, session: &Session, observer: &Observer) {
        let seconds = |time: Option<Duration>| time.unwrap_or_default().as_secs_f64();
        self.single("modstep_steps_per_second", "The real speed of late", observer.steps_per_second(session));
        self.single("modstep_delay_steps", "The delay in force", session.delay_steps().unwrap_or(0));
        self.single(
            "modstep_round_trip_seconds",
            "The longest to a player",
            seconds(longest_round_trip(session)),
        );
        self.family("modstep_waiting_for", "gauge", "1 for each seat that holds the game up");
        for seat in session.waiting_for().iter().filter_map(|member| member.seat) {
            self.sample("modstep_waiting_for", &[("seat", &seat.to_string())], 1);
        }
        self.single("modstep_cuts_total", "The runs that were cut short", observer.counts.cuts);
        self.single(
            "modstep_slow_step_seconds",
            "How long a slow step has lasted",
            seconds(session.step_time()),
        );
        self.family(
            "modstep_running_system_seconds",
            "gauge",
            "How long a system of a slow step has been running",
        );
        if let Some(running) = session.running_system() {
            let labels = [("mod", running.mod_name.as_str()), ("system", &running.system)];
            self.sample("modstep_running_system_seconds", &labels, running.time.as_secs_f64());
        }
    }

    fn mods(&mut self, mods: &[ModStatus]) {
        let mut by_mod = |name, help, value: fn(&ModStatus) -> String| {
            self.family(name, kind_of(name), help);
            for one in mods {
                self.sample(name, &[("mod", &one.name)], value(one));
            }
        };
        by_mod("modstep_mod_fuel_total", "The fuel that a mod has used", |one| one.fuel.to_string());
        by_mod("modstep_mod_seconds_total", "The time that a mod has taken", |one| one.seconds.to_string());
        by_mod("modstep_mod_faults_total", "The faults that a mod has caused", |one| one.faults.to_string());
        by_mod("modstep_mod_shortages_total", "How often a mod ran out of something that it shares", |one| {
            one.shortages.to_string()
        });
        by_mod("modstep_mod_suspended", "1 while a mod does not run", |one| {
            u8::from(one.standing != Standing::Running).to_string()
        });
    }

    fn seats(&mut self, seats: &[SeatStatus]) {
        let mut by_seat = |name, help, value: fn(&SeatStatus) -> String| {
            self.family(name, kind_of(name), help);
            for one in seats {
                self.sample(name, &[("seat", &one.seat.to_string())], value(one));
            }
        };
        by_seat("modstep_seat_fuel_total", "The fuel that a seat's commands have used", |one| {
            one.fuel.to_string()
        });
        by_seat("modstep_seat_seconds_total", "The time that they have taken", |one| one.seconds.to_string());
        by_seat("modstep_seat_faults_total", "The faults that they have caused", |one| {
            one.faults.to_string()
        });
    }

    fn saves(&mut self, Saves { count, failures, last }: &Saves) {
        self.single("modstep_saves_total", "The saves that were written", count);
        self.single("modstep_failed_saves_total", "The saves that could not be written", failures);

        self.single(
            "modstep_last_save_time_seconds",
            "When the last save was written",
            unix_seconds(last.time),
        );
    }

    fn single(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, kind_of(name), help);
        self.sample(name, &[], value);
    }

    fn family(&mut self, name: &str, kind: &str, help: &str) {
        _ = writeln!(self.0, "# HELP {name} {help}.\n# TYPE {name} {kind}");
    }

    fn sample(&mut self, name: &str, labels: &[(&str, &str)], value: impl Display) {
        let escaped = |text| printable(text).replace('\\', r"\\").replace('"', "\\\"");
        let labels: Vec<_> =
            labels.iter().map(|(label, text)| format!("{label}=\"{}\"", escaped(text))).collect();
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        _ = writeln!(self.0, "{name}{labels} {value}");
    }
}

fn kind_of(name: &str) -> &'static str {
    if name.ends_with("_total") { "counter" } else { "gauge" }
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

fn resident_bytes() -> Option<u64> {
    let status = cfg!(target_os = "linux").then(|| std::fs::read_to_string("/proc/self/status"))?.ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<u64>().ok()? << 10)
}
