//! The inspector, as the loop that owns a game sees it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Sender, SyncSender, channel};
use std::time::Instant;

use modstep_game::internal::{GameInternals, LoaderInternals, PackInternals, ReadOnlyGame};
use modstep_game::{Command, Game, Locale, Problem, ProblemKind, Problems, Progress, Report};
use modstep_session::{Event, Session};

use crate::Options;
use crate::about::About;
use crate::board::{Board, Kind, Message, Status};
use crate::costs::CostSampler;
use crate::roster::Roster;
use crate::routes::Site;
use crate::shared::{Control, Shared};
use crate::world_thread::{Offer, WorldThread};

/// How many of one step's notices, and of its commands, are listed. Formatting more would slow the step.
const MESSAGES_MAX: usize = 16;

/// A web page that watches a game that your own loop runs. It changes nothing in the game, and none of its
/// methods waits for a browser. Dropping it stops the page and frees its port.
///
/// With a [`Game`], call [`after_step`](Self::after_step) after each step and [`update`](Self::update) in each
/// frame. With a [`Session`], call only [`after_poll`](Self::after_poll). If the game is replaced, as by a
/// load or a reload, open pages follow.
pub struct Inspector {
    url: String,
    _server: modstep_http::Server,
    shared: Arc<Shared>,
    offers: Sender<Offer>,
    language: String,
    locale: Locale,
    /// The id of the game that the page shows.
    game_id: u64,
    costs: CostSampler,
    roster: Roster,
}

impl Inspector {
    /// Starts to serve the page. A peer that joins has a game once [`Event::Loaded`] has come.
    ///
    /// # Errors
    ///
    /// The address cannot be used ([`ProblemKind::Network`]), or a mod's locale file is wrong.
    pub fn attach(game: &Game, options: &Options) -> Result<Self, Problems> {
        Self::listen(game, options, None)
    }

    /// With `controls`, the page may command the game.
    pub(crate) fn listen(
        game: &Game,
        options: &Options,
        controls: Option<SyncSender<Control>>,
    ) -> Result<Self, Problems> {
        let cannot_serve = |error: std::io::Error| {
            Problem::new(format!("cannot serve the page at {}: {error}", options.address))
                .with_kind(ProblemKind::Network)
                .with_fix("give an address of this computer and a free port, such as 127.0.0.1:0 for any")
        };
        let locale = game.pack().locale(&options.language)?;
        let token = new_token()?;
        let shared = Arc::new(Shared::new(Board::new(About::of(game, 0, controls.is_some()))));
        let (offers, offered) = channel();
        let site = Site {
            token: token.clone(),
            shared: shared.clone(),
            world_thread: WorldThread::start(shared.clone(), offered).map_err(cannot_serve)?,
            controls,
            folder: options.page_folder.clone(),
        };
        let server = modstep_http::Server::listen(options.address, move |request| site.answer(request))
            .map_err(cannot_serve)?;
        if !server.address().ip().is_loopback() {
            let warning = "other computers can reach the page, and neither it nor its URL is encrypted";
            game.pack().loader().tell(Progress::Warning(warning));
        }
        let mut inspector = Self {
            url: format!("http://{}/{token}/", modstep_http::reachable(server.address())),
            _server: server,
            shared,
            offers,
            language: options.language.clone(),
            locale,
            game_id: game.id(),
            costs: CostSampler::new(game),
            roster: Roster::new(),
        };
        inspector.begin(game, Vec::new());
        Ok(inspector)
    }

    /// The page's address. It holds a secret: whoever has it can see the whole world.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Shows a step's costs, commands, notices, log and faults.
    pub fn after_step(&mut self, game: &Game, commands: &[Command], report: &Report) {
        self.follow(game);
        self.costs.note_step(game, report);
        let world = game.world();
        let step = world.step().saturating_sub(1);
        let outcomes = commands.iter().zip(&report.refusals).rev().take(MESSAGES_MAX).rev();
        let outcomes = outcomes.map(|(command, refusal)| self.outcome(step, command, refusal.as_deref()));
        let notices = world.notices().take(MESSAGES_MAX).map(|notice| {
            let whom = notice.seat().map(|seat| format!("To seat {seat}: ")).unwrap_or_default();
            Message::new(step, Kind::Notice, notice.key(), &(whom + &self.locale.format(notice)), false)
        });
        self.post(game, outcomes.chain(notices).chain(Message::of_report(report)).collect());
        if self.costs.is_due() {
            self.sample(game);
        }
        self.offer(game);
    }

    /// Lets the page see the world. Call it many times a second, also while no steps run. Unless a page is
    /// waiting, it costs next to nothing.
    pub fn update(&mut self, game: &Game) {
        self.follow(game);
        self.offer(game);
    }

    /// Does all that the other methods do for a game over the network, and shows its players and desyncs.
    /// Call it after every [`Session::poll`], with the event that this gave.
    pub fn after_poll(&mut self, session: &Session, event: Option<&Event>) {
        if let Some(Event::Desync(desync) | Event::Diagnosed(desync)) = event {
            self.roster.note_desync(desync);
        }
        let Some(game) = session.game() else { return };
        match event {
            Some(Event::Stepped { commands, report, .. }) => self.after_step(game, commands, report),
            _ => self.update(game),
        }
        if let Some(status) = self.roster.status_if_due(session, game) {
            self.show(game, status);
        }
    }

    pub(crate) fn show(&mut self, game: &Game, status: Status) {
        self.follow(game);
        if status.is_paused {
            self.sample(game);
        }
        self.shared.board().status = Arc::new(status);
    }

    /// Shows a command that never reached a step.
    pub(crate) fn show_refusal(&self, step: u64, command: &Command, reason: &str) {
        self.shared.board().post(self.outcome(step, command, Some(reason)));
    }

    /// Turns to `game` if the page shows another one.
    fn follow(&mut self, game: &Game) {
        if self.game_id == game.id() {
            return;
        }
        let mut messages = Vec::new();
        self.locale = game.pack().locale(&self.language).unwrap_or_else(|problems| {
            messages.push(Message::new(
                game.world().step(),
                Kind::Log,
                "locale",
                &problems.to_string(),
                true,
            ));
            Locale::default()
        });
        self.begin(game, messages);
    }

    fn begin(&mut self, game: &Game, mut messages: Vec<Message>) {
        self.game_id = game.id();
        self.costs = CostSampler::new(game);
        let before = self.shared.board().about.clone();
        let about = About::of(game, before.epoch + 1, before.is_local);
        self.shared.board().begin(about);
        messages.extend(Message::of_report(game.setup_report()));
        self.post(game, messages);
        self.sample(game);
    }

    /// Hands the world to the thread that reads it, if that is waiting.
    fn offer(&self, game: &Game) {
        if self.shared.wants_world.load(SeqCst) && self.shared.wants_world.swap(false, SeqCst) {
            let started = Instant::now();
            let game = ReadOnlyGame::of(game);
            _ = self.offers.send(Offer {
                game,
                version: self.shared.version.load(SeqCst),
                cost: started.elapsed(),
            });
        }
    }

    fn outcome(&self, step: u64, command: &Command, refusal: Option<&str>) -> Message {
        let sender = command.seat.map_or("the host".into(), |seat| format!("seat {seat}"));
        let text = match refusal {
            Some(reason) => format!("Refused for {sender}: {}", self.locale.text(reason)),
            None => format!("Carried out for {sender}"),
        };
        Message::new(step, Kind::Command, &command.name, &text, refusal.is_some())
    }

    /// Notes that the world has changed, and posts the messages of that change.
    fn post(&self, game: &Game, messages: Vec<Message>) {
        self.shared.version.fetch_add(1, SeqCst);
        let mut board = self.shared.board();
        board.step = game.world().step();
        for message in messages {
            board.post(message);
        }
    }

    fn sample(&mut self, game: &Game) {
        let sample = self.costs.take(game);
        let standings = game.pack().mod_set().mods.iter().map(|one| game.standing(one.name())).collect();
        let mut board = self.shared.board();
        board.standings = standings;
        if let Some(sample) = sample {
            board.post_sample(sample);
        }
    }
}

fn new_token() -> Result<String, Problem> {
    let mut secret = [0; 16];
    getrandom::fill(&mut secret)
        .map_err(|error| Problem::new(format!("cannot make a secret for the page: {error}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(secret)))
}
