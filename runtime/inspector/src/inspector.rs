//! The inspector, as the loop that owns a game sees it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Sender, SyncSender, channel};
use std::time::Instant;

use modstep_game::internal::{GameInternals, LoaderInternals, PackInternals, ReadOnlyGame};
use modstep_game::{
    Command, Fingerprint, Game, Locale, Notice, Problem, ProblemKind, Problems, Progress, Report,
};
use modstep_session::{Event, Session};

use crate::Options;
use crate::about::About;
use crate::activity::State;
use crate::board::{Board, Kind, Message, Shown, Status};
use crate::costs::CostSampler;
use crate::orders::{self, Order, Orders};
use crate::panels::Panels;
use crate::player::Player;
use crate::preferences::PreferencesFile;
use crate::roster::Roster;
use crate::routes::Site;
use crate::shared::Shared;
use crate::world_thread::{Offer, WorldThread};

/// How many of one step's notices, and of its commands, are listed. Formatting more would slow the step.
const MESSAGES_MAX: usize = 16;

/// A web page that watches a game that your own loop runs. It changes nothing in the game, unless
/// [`Options::play`] lets it. None of its methods waits for a browser. Dropping it stops the page and frees its port.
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
    /// There is one if the page plays a seat of a network game.
    player: Option<Player>,
    /// The fingerprint that a player's page shows during a pause.
    fingerprint: Option<Fingerprint>,
}

impl Inspector {
    /// Starts to serve the page. A peer that joins has a game once [`Event::Loaded`] has come.
    ///
    /// # Errors
    ///
    /// The address cannot be used ([`ProblemKind::Network`]), a mod's locale file is wrong, or the file of
    /// [preferences](Options::preferences) cannot be read.
    pub fn attach(game: &Game, options: &Options) -> Result<Self, Problems> {
        Self::listen(game, options, None)
    }

    /// With `local_orders`, the page may command the whole game.
    pub(crate) fn listen(
        game: &Game,
        options: &Options,
        local_orders: Option<SyncSender<Order>>,
    ) -> Result<Self, Problems> {
        let cannot_serve = |error: std::io::Error| {
            Problem::new(format!("cannot serve the page at {}: {error}", options.address))
                .with_kind(ProblemKind::Network)
                .with_fix("give an address of this computer and a free port, such as 127.0.0.1:0 for any")
        };
        let locale = game.pack().locale(&options.language)?;
        let token = new_token()?;
        let is_local = local_orders.is_some();
        let (peer_orders, received) = (options.plays && !is_local).then(orders::queue).unzip();
        let about = About::of(game, 0, is_local, peer_orders.is_some());
        let shared = Arc::new(Shared::new(Board::new(about, Shown::of(game, &locale))));
        shared.board().seat = is_local.then_some(0);
        let orders = Orders::new(shared.clone(), local_orders.or(peer_orders));
        let file = options.preferences.clone().map(PreferencesFile::new);
        let panels = Panels::new(shared.clone(), orders.clone(), file)?;
        let (offers, offered) = channel();
        let site = Site {
            token: token.clone(),
            shared: shared.clone(),
            world_thread: WorldThread::start(shared.clone(), offered, panels).map_err(cannot_serve)?,
            orders,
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
            player: received.map(Player::new),
            fingerprint: None,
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
        let tickets = self.player.as_mut().map(|player| player.tickets(commands)).unwrap_or_default();
        self.show_step(game, commands, &tickets, report);
    }

    /// `tickets` has an entry for each command, or none at all.
    pub(crate) fn show_step(
        &mut self,
        game: &Game,
        commands: &[Command],
        tickets: &[Option<u64>],
        report: &Report,
    ) {
        self.follow(game);
        self.costs.note_step(game, report);
        self.fingerprint = None;
        let world = game.world();
        let step = world.step().saturating_sub(1);
        let outcomes =
            commands.iter().zip(&report.refusals).enumerate().filter_map(|(at, (command, refusal))| {
                let ticket = tickets.get(at).copied().flatten();
                let is_listed = ticket.is_some() || at + MESSAGES_MAX >= commands.len();
                is_listed.then(|| self.outcome(step, command, ticket, refusal.as_deref()))
            });
        // The notices of other seats must not crowd out the player's own.
        let seat = self.shared.board().seat;
        let is_own = |notice: &Notice<'_>| notice.seat().is_none() || notice.seat() == seat;
        let mut listed = [0; 2];
        let notices = world.notices().filter(|notice| {
            let count = &mut listed[usize::from(is_own(notice))];
            *count += 1;
            *count <= MESSAGES_MAX
        });
        let notices = notices.map(|notice| {
            let whom = notice.seat().map(|seat| format!("To seat {seat}: ")).unwrap_or_default();
            let text = self.locale.format(notice);
            Message::new(step, Kind::Notice, notice.key(), &(whom + &text), false)
                .telling_player(is_own(&notice).then_some(&text))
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

    /// Gives the session what the page has ordered, if [`Options::play`] lets it order anything. Call it before every
    /// [`Session::poll`].
    pub fn before_poll(&mut self, session: &mut Session) {
        let Some(player) = &mut self.player else { return };
        for failure in player.attend(session) {
            self.show_failure(session, &failure.source, Some(failure.ticket), &failure.reason);
        }
        if self.fingerprint.is_none() && session.paused_by().is_some() {
            self.fingerprint = session.fingerprint();
        }
    }

    /// Does all that [`after_step`](Self::after_step) and [`update`](Self::update) do for a game over the network, and
    /// shows its players and desyncs. Call it after every [`Session::poll`], with the event that this gave.
    pub fn after_poll(&mut self, session: &Session, event: Option<&Event>) {
        if let Some(event) = event {
            self.roster.note(session, event);
        }
        if self.player.is_some() {
            if let Some(Event::Admitted(me)) = event {
                self.shared.board().seat = me.seat;
            } else if let Some(Event::Denied { reason, .. }) = event {
                self.show_failure(session, "order", None, reason);
            }
        }
        match (session.game(), event) {
            (Some(game), Some(Event::Stepped { commands, report, .. })) => {
                self.after_step(game, commands, report)
            }
            (Some(game), _) => self.update(game),
            (None, _) => {}
        }
        if let Some(status) = self.roster.status_if_due(session) {
            if let Some(me) = session.me().filter(|_| self.player.is_some()) {
                self.shared.board().seat = me.seat;
            }
            let fingerprint = self.fingerprint.filter(|_| status.is_paused);
            self.show(session.game(), Status { fingerprint, ..status });
        }
    }

    pub(crate) fn show(&mut self, game: Option<&Game>, status: Status) {
        if let Some(game) = game {
            self.follow(game);
            if status.is_paused {
                self.sample(game);
            }
        }
        let mut board = self.shared.board();
        if board.status.activity.state != State::Live {
            board.moved_at = Instant::now();
        }
        board.status = Arc::new(status);
    }

    /// Shows a command that never reached a step.
    pub(crate) fn show_refusal(&self, step: u64, command: &Command, ticket: u64, reason: &str) {
        self.shared.board().post(self.outcome(step, command, Some(ticket), Some(reason)));
    }

    /// Shows an order that the session or the host did not take.
    fn show_failure(&self, session: &Session, source: &str, ticket: Option<u64>, reason: &str) {
        let step = session.step().unwrap_or(0);
        let message = Message::new(step, Kind::Command, source, &format!("Refused: {reason}"), true);
        self.shared.board().post(Message { ticket, ..message.telling_player(Some(reason)) });
    }

    /// Turns to `game` if the page shows another one.
    fn follow(&mut self, game: &Game) {
        if self.game_id == game.id() {
            return;
        }
        let mut messages = Vec::new();
        self.locale = game.pack().locale(&self.language).unwrap_or_else(|problems| {
            messages.push(Message::warning(game.world().step(), "locale", &problems.to_string()));
            Locale::default()
        });
        self.begin(game, messages);
    }

    fn begin(&mut self, game: &Game, mut messages: Vec<Message>) {
        self.game_id = game.id();
        self.costs = CostSampler::new(game);
        let before = self.shared.board().about.clone();
        let about = About::of(game, before.epoch + 1, before.is_local, before.is_player);
        self.shared.board().begin(about, Shown::of(game, &self.locale));
        self.fingerprint = None;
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

    fn outcome(&self, step: u64, command: &Command, ticket: Option<u64>, refusal: Option<&str>) -> Message {
        let refusal = refusal.map(|reason| self.locale.text(reason));
        let sender = command.seat.map_or("the host".into(), |seat| format!("seat {seat}"));
        let text = match refusal {
            Some(reason) => format!("Refused for {sender}: {reason}"),
            None => format!("Carried out for {sender}"),
        };
        let message = Message::new(step, Kind::Command, &command.name, &text, refusal.is_some());
        Message { ticket, ..message.telling_player(ticket.and(refusal)) }
    }

    /// Notes that the world has changed, and posts the messages of that change.
    fn post(&self, game: &Game, messages: Vec<Message>) {
        self.shared.version.fetch_add(1, SeqCst);
        let mut board = self.shared.board();
        board.step = game.world().step();
        board.moved_at = Instant::now();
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
