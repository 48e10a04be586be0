//! The inspector, as the loop that owns a game sees it. Nothing here waits for a browser.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::time::{Duration, Instant};

use crate::{Command, Game, Locale, Problem, Problems, Report};
use modstep_game::internal::PackInternals;
use modstep_game::internal::ReadOnlyGame;

use super::about::About;
use super::board::{Board, Kind, Message, Sample, Status};
use super::routes::Site;
use super::shared::{Control, Shared};
use super::side::{Offer, Side};
use crate::cli::terminal::Terminal;

/// One bar of the chart covers the steps of at least this long.
const SAMPLE_TIME: Duration = Duration::from_millis(250);
/// Of one step's notices and of its commands. Putting more into words would slow the step.
const MESSAGES_MAX: usize = 16;
const ORDERS_MAX: usize = 64;

pub struct PageOptions {
    /// Whether the page may pause the game and send it commands.
    pub is_local: bool,
    pub language: String,
    /// Where to read the page's files, in place of those in the binary.
    pub folder: Option<PathBuf>,
}

/// Serves the page until the process ends. Call [`Inspector::after_step`] after each step, and
/// [`Inspector::offer`] many times a second, also while no steps run.
pub struct Inspector {
    url: String,
    shared: Arc<Shared>,
    offers: Sender<Offer>,
    orders: Receiver<Control>,
    language: String,
    locale: Locale,
    tally: Tally,
}

/// The steps since the last sample.
struct Tally {
    began: Instant,
    /// Each system's fuel and time until then.
    costs: Vec<(u64, Duration)>,
    steps: u64,
    time: Duration,
    longest: Duration,
    faults: usize,
}

impl Inspector {
    pub fn listen(
        address: SocketAddr,
        options: PageOptions,
        game: &Game,
        terminal: &Terminal,
    ) -> Result<Self, Problems> {
        let cannot = |error: std::io::Error| {
            Problem::new(format!("cannot serve the page at {address}: {error}"))
                .with_fix("give an address of this computer and a free port, such as 127.0.0.1:0 for any")
        };
        let listener = TcpListener::bind(address).map_err(cannot)?;
        let bound = listener.local_addr().map_err(cannot)?;
        if !bound.ip().is_loopback() {
            terminal.warn("other computers can reach the page, and neither it nor its URL is encrypted");
        }
        let bound = crate::cli::options::reachable(bound);
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|error| Problem::new(format!("cannot make a secret for the page: {error}")))?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));

        let shared = Arc::new(Shared::new(Board::new(About::of(game, 0, options.is_local))));
        let ((offers, offered), (ordered, orders)) = (channel(), sync_channel(ORDERS_MAX));
        let mut inspector = Self {
            url: format!("http://{bound}/{token}/"),
            shared: shared.clone(),
            offers,
            orders,
            language: options.language,
            locale: Locale::default(),
            tally: Tally::new(game),
        };
        inspector.begin(game)?;
        let side = Side::start(shared.clone(), offered).map_err(cannot)?;
        let site = Site { token, shared, side, orders: ordered, folder: options.folder };
        crate::cli::http::serve(listener, move |request| site.answer(request)).map_err(cannot)?;
        Ok(inspector)
    }

    /// Whoever has it can see the game, and command a local one.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn locale(&self) -> &Locale {
        &self.locale
    }

    /// Turns to another game, which may have other mods. Open pages follow.
    pub fn begin(&mut self, game: &Game) -> Result<(), Problems> {
        (self.locale, self.tally) = (game.pack().locale(&self.language)?, Tally::new(game));
        let before = self.shared.board().about.clone();
        let about = About::of(game, before.epoch + 1, before.is_local);
        self.shared.board().begin(about);
        self.post(game, Message::of_report(game.setup_report()).collect());
        self.sample(game);
        Ok(())
    }

    pub fn after_step(&mut self, game: &Game, commands: &[Command], report: &Report) {
        let (world, time, tally) = (game.world(), game.last_step_time(), &mut self.tally);
        (tally.steps, tally.time, tally.longest) =
            (tally.steps + 1, tally.time + time, tally.longest.max(time));
        tally.faults += report.faults.len();
        let step = world.step().saturating_sub(1);
        let outcomes = commands.iter().zip(&report.refusals).rev().take(MESSAGES_MAX).rev();
        let outcomes = outcomes.map(|(command, refusal)| self.outcome(step, command, refusal.as_deref()));
        let notices = world.notices().take(MESSAGES_MAX).map(|notice| {
            let whom = notice.seat().map(|seat| format!("To seat {seat}: ")).unwrap_or_default();
            Message::new(step, Kind::Notice, notice.key(), &(whom + &self.locale.format(notice)), false)
        });
        self.post(game, outcomes.chain(notices).chain(Message::of_report(report)).collect());
        if self.tally.began.elapsed() >= SAMPLE_TIME {
            self.sample(game);
        }
    }

    /// Hands over a glance at the world if a page is waiting for one, and otherwise costs one atomic load.
    pub fn offer(&self, game: &Game) {
        if self.shared.wants_glance.load(SeqCst) && self.shared.wants_glance.swap(false, SeqCst) {
            let (started, glance) = (Instant::now(), ReadOnlyGame::of(game));
            let (version, cost) = (self.shared.version.load(SeqCst), started.elapsed());
            _ = self.offers.send(Offer { glance, version, cost });
        }
    }

    /// Call it when the status has changed.
    pub fn show(&mut self, game: &Game, status: Status) {
        if status.is_paused {
            self.sample(game);
        }
        self.shared.board().status = Arc::new(status);
    }

    /// Waits at most so long for the page of a local run to ask for something.
    pub fn next_order(&self, wait: Duration) -> Option<Control> {
        if wait.is_zero() { self.orders.try_recv().ok() } else { self.orders.recv_timeout(wait).ok() }
    }

    /// Tells of a command that never reached a step.
    pub fn note_command(&self, step: u64, command: &Command, refusal: Option<&str>) {
        self.shared.board().post(self.outcome(step, command, refusal));
    }

    fn outcome(&self, step: u64, command: &Command, refusal: Option<&str>) -> Message {
        let sender = command.seat.map_or("the host".into(), |seat| format!("seat {seat}"));
        let text = match refusal {
            Some(reason) => format!("Refused for {sender}: {}", self.locale.text(reason)),
            None => format!("Carried out for {sender}"),
        };
        Message::new(step, Kind::Command, &command.name, &text, refusal.is_some())
    }

    /// Notes that the world has changed, with what was said on the way.
    fn post(&self, game: &Game, messages: Vec<Message>) {
        self.shared.version.fetch_add(1, SeqCst);
        let mut board = self.shared.board();
        board.step = game.world().step();
        messages.into_iter().for_each(|message| board.post(message));
    }

    fn sample(&mut self, game: &Game) {
        let nanos = |time: Duration| time.as_nanos() as u64;
        let Tally { costs, steps, time, longest, faults, .. } =
            std::mem::replace(&mut self.tally, Tally::new(game));
        let spent = self.tally.costs.iter().zip(costs);
        let spent =
            spent.map(|(now, then)| (now.0.saturating_sub(then.0), nanos(now.1.saturating_sub(then.1))));
        let ((fuel, by_system), step) = (spent.unzip(), game.world().step());
        let standings = game.pack().mod_set().mods.iter().map(|one| game.standing(one.name())).collect();
        let mut board = self.shared.board();
        board.standings = standings;
        if steps > 0 {
            let (total_nanos, longest_nanos) = (nanos(time), nanos(longest));
            board.post_sample(Sample {
                step,
                steps,
                fuel,
                nanos: by_system,
                total_nanos,
                longest_nanos,
                faults,
            });
        }
    }
}

impl Tally {
    fn new(game: &Game) -> Self {
        let costs = game.costs().iter().map(|cost| (cost.fuel, cost.time)).collect();
        Self {
            began: Instant::now(),
            costs,
            steps: 0,
            time: Duration::ZERO,
            longest: Duration::ZERO,
            faults: 0,
        }
    }
}
