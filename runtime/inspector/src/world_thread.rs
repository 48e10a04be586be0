//! The thread that reads the world for pages. It paces itself, so no number of pages can load the game more
//! than one does.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::Fault;
use modstep_game::internal::{ReadOnlyGame, WorldReader};

use super::board::Message;
use super::scene::{Question, Scene};
use super::shared::Shared;
use crate::cli::http::Response;

/// The least time between two glances.
const GLANCE_INTERVAL: Duration = Duration::from_millis(25);
/// Glances are also this many times further apart than the last one took the game's thread.
const GLANCE_SPACING: u32 = 100;
/// This thread rests so many times as long as it works.
const REST: u32 = 2;
/// Neither of those makes a page wait longer than this.
const DELAY_MAX: Duration = Duration::from_secs(2);
/// The picture is worth a fresh glance. A table can be this much behind.
const TABLE_AGE_MAX: Duration = Duration::from_millis(150);
/// How long to wait for a step to end.
const PATIENCE: Duration = Duration::from_secs(2);
/// After so long without a question, the world's storage is let go.
const IDLE: Duration = Duration::from_secs(3);

/// The loop's answer to a wish for a glance.
pub struct Offer {
    pub glance: Option<ReadOnlyGame>,
    pub version: u64,
    /// What it cost the loop.
    pub cost: Duration,
}

/// The way to the thread. Each connection has at most one question in its queue.
pub struct Side(Sender<(Question, Sender<Response>)>);

struct Reader {
    shared: Arc<Shared>,
    offers: Receiver<Offer>,
    onlooker: WorldReader,
    version: u64,
    glanced_at: Instant,
    next_glance_at: Instant,
    /// What went wrong in the last picture, so that it is told once and not in every frame.
    view_faults: Vec<Fault>,
}

impl Side {
    pub fn start(shared: Arc<Shared>, offers: Receiver<Offer>) -> io::Result<Self> {
        let (sender, questions) = channel();
        let (onlooker, now) = (WorldReader::default(), Instant::now());
        let view_faults = Vec::new();
        let reader = Reader {
            shared,
            offers,
            onlooker,
            version: 0,
            glanced_at: now,
            next_glance_at: now,
            view_faults,
        };
        thread::Builder::new().name("inspector".into()).spawn(move || reader.run(&questions))?;
        Ok(Self(sender))
    }

    pub fn ask(&self, question: Question) -> Response {
        let (sender, answer) = channel();
        _ = self.0.send((question, sender));
        answer.recv().unwrap_or_else(|_| Response::refusal(503, "the inspector has stopped"))
    }
}

impl Reader {
    fn run(mut self, questions: &Receiver<(Question, Sender<Response>)>) {
        loop {
            let (question, asker) = match questions.recv_timeout(IDLE) {
                Ok(asked) => asked,
                Err(RecvTimeoutError::Timeout) => {
                    self.onlooker.look_away();
                    self.offers.try_iter().for_each(drop);
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let offer = self.needs_glance(&question).then(|| self.wait_for_offer()).flatten();
            let started = Instant::now();
            _ = asker
                .send(self.answer(offer, &question).unwrap_or_else(|cause| Response::refusal(503, &cause)));
            thread::sleep((started.elapsed() * REST).min(DELAY_MAX));
        }
    }

    fn needs_glance(&self, question: &Question) -> bool {
        let is_recent =
            !matches!(question, Question::Frame { .. }) && self.glanced_at.elapsed() < TABLE_AGE_MAX;
        self.onlooker.sees().is_none() || (self.version != self.shared.version.load(SeqCst) && !is_recent)
    }

    fn wait_for_offer(&self) -> Option<Offer> {
        thread::sleep(self.next_glance_at.saturating_duration_since(Instant::now()));
        // One that came after patience had run out is old by now.
        self.offers.try_iter().for_each(drop);
        self.shared.wants_glance.store(true, SeqCst);
        self.offers.recv_timeout(PATIENCE).ok()
    }

    fn answer(&mut self, offer: Option<Offer>, question: &Question) -> Result<Response, String> {
        if let Some(Offer { glance, version, cost }) = offer {
            (self.version, self.glanced_at) = (version, Instant::now());
            self.next_glance_at = self.glanced_at + (cost * GLANCE_SPACING).clamp(GLANCE_INTERVAL, DELAY_MAX);
            let glance = glance.ok_or("the game has stopped in the middle of a step")?;
            self.onlooker.look_at(glance).map_err(|problems| problems.to_string())?;
        }
        let (game, cells) = self.onlooker.sees().ok_or("the game is busy")?;
        let (response, report) = Scene { game, cells, version: self.version }.answer(question)?;
        if let Some(mut report) = report {
            let told = std::mem::replace(&mut self.view_faults, report.faults.clone());
            report.faults.retain(|fault| !told.iter().any(|old| old.system == fault.system));
            let messages: Vec<_> = Message::of_report(&report).collect();
            messages.into_iter().for_each(|message| self.shared.board().post(message));
        }
        Ok(response)
    }
}
