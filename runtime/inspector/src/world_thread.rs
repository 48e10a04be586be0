//! The thread that reads the world for pages. It paces itself, so many pages load the game no more than one does.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};
use std::{io, thread};

use modstep_game::internal::{ReadOnlyGame, WorldReader};
use modstep_game::{Fault, Report};
use modstep_http::Response;

use crate::board::Message;
use crate::panels::Panels;
use crate::scene::{Query, Scene};
use crate::shared::Shared;

/// The least time between two requests for the world.
const REFRESH_INTERVAL: Duration = Duration::from_millis(25);
/// Requests are also at least this many times as far apart as the last one kept the game's thread busy.
const REFRESH_SPACING: u32 = 100;
/// This thread rests so many times as long as it works.
const REST: u32 = 2;
/// Neither the spacing nor the rest makes a page wait longer than this.
const DELAY_MAX: Duration = Duration::from_secs(2);
/// The picture always gets the newest world, but a table may show one that is this old.
const TABLE_AGE_MAX: Duration = Duration::from_millis(150);
/// How long to wait for a step to end.
const PATIENCE: Duration = Duration::from_secs(2);
/// After so long without a query, the world's storage is released.
const IDLE: Duration = Duration::from_secs(3);

/// What the game's loop sends when this thread has asked for the world.
pub struct Offer {
    pub game: Option<ReadOnlyGame>,
    pub version: u64,
    /// How long it took the loop to make.
    pub cost: Duration,
}

/// A handle of the thread, which ends when this is dropped. Each connection queues at most one query.
pub struct WorldThread(Sender<(Query, Sender<Response>)>);

struct Worker {
    shared: Arc<Shared>,
    offers: Receiver<Offer>,
    reader: WorldReader,
    panels: Panels,
    version: u64,
    refreshed_at: Instant,
    next_refresh_at: Instant,
    /// The faults of the last picture, so that each is posted once and not for every frame.
    view_faults: Vec<Fault>,
}

impl WorldThread {
    pub fn start(shared: Arc<Shared>, offers: Receiver<Offer>, panels: Panels) -> io::Result<Self> {
        let (sender, queries) = channel();
        let worker = Worker {
            shared,
            offers,
            reader: WorldReader::default(),
            panels,
            version: 0,
            refreshed_at: Instant::now(),
            next_refresh_at: Instant::now(),
            view_faults: Vec::new(),
        };
        thread::Builder::new().name("inspector".into()).spawn(move || worker.run(&queries))?;
        Ok(Self(sender))
    }

    pub fn ask(&self, query: Query) -> Response {
        let (sender, answer) = channel();
        _ = self.0.send((query, sender));
        answer.recv().unwrap_or_else(|_| Response::refusal(503, "the inspector has stopped"))
    }
}

impl Worker {
    fn run(mut self, queries: &Receiver<(Query, Sender<Response>)>) {
        loop {
            let (query, asker) = match queries.recv_timeout(IDLE) {
                Ok(asked) => asked,
                Err(RecvTimeoutError::Timeout) => {
                    self.panels.save(true);
                    self.reader.close();
                    self.offers.try_iter().for_each(drop);
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => return self.panels.save(true),
            };
            let offer = if self.needs_refresh(&query) { self.wait_for_offer() } else { None };
            let started = Instant::now();
            _ = asker.send(self.answer(offer, &query).unwrap_or_else(|cause| Response::refusal(503, &cause)));
            let rest = (started.elapsed() * REST).min(DELAY_MAX);
            self.panels.save(false);
            thread::sleep(rest);
        }
    }

    fn needs_refresh(&self, query: &Query) -> bool {
        let is_recent = !matches!(query, Query::Frame { .. } | Query::Picture { .. })
            && self.refreshed_at.elapsed() < TABLE_AGE_MAX;
        self.reader.game().is_none() || (self.version != self.shared.version.load(SeqCst) && !is_recent)
    }

    fn wait_for_offer(&self) -> Option<Offer> {
        thread::sleep(self.next_refresh_at.saturating_duration_since(Instant::now()));
        // An offer that came after the last wait had timed out is out of date.
        self.offers.try_iter().for_each(drop);
        self.shared.wants_world.store(true, SeqCst);
        self.offers.recv_timeout(PATIENCE).ok()
    }

    fn answer(&mut self, offer: Option<Offer>, query: &Query) -> Result<Response, String> {
        if let Some(Offer { game, version, cost }) = offer {
            self.version = version;
            self.refreshed_at = Instant::now();
            self.next_refresh_at =
                self.refreshed_at + (cost * REFRESH_SPACING).clamp(REFRESH_INTERVAL, DELAY_MAX);
            let game = game.ok_or("the game has stopped in the middle of a step")?;
            self.reader.open(game).map_err(|problems| problems.to_string())?;
        }
        let game = self.reader.game().ok_or("the game is busy")?;
        let locale = self.shared.board().shown.locale.clone();
        self.panels.follow_board();
        let (response, report) =
            Scene { game, locale: &locale, version: self.version }.answer(query, &mut self.panels)?;
        if let Some(report) = report {
            self.post_view_report(report);
        }
        Ok(response)
    }

    fn post_view_report(&mut self, mut report: Report) {
        let posted = std::mem::replace(&mut self.view_faults, report.faults.clone());
        report.faults.retain(|fault| !posted.iter().any(|old| old.system == fault.system));
        for message in Message::of_report(&report) {
            self.shared.board().post(message);
        }
    }
}
