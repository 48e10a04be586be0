//! What it takes to begin a session, which a server does again after each upgrade.

use std::path::Path;

use crate::session::{Participant, Session};
use crate::{Game, Loader, Pack, Problems, Snapshot};

use super::{LISTEN, Serve};
use crate::cli::terminal::Terminal;

pub struct Launcher<'a> {
    pub options: &'a Serve,
    pub terminal: &'a Terminal,
    pub pack_path: &'a Path,
    pub loader: Loader,
    pub host: Participant,
    last_step: Option<u64>,
}

impl<'a> Launcher<'a> {
    pub fn new(options: &'a Serve, pack_path: &'a Path, terminal: &'a Terminal) -> Result<Self, Problems> {
        let host = options.peer.participant(options.name.as_deref().unwrap_or("host"))?;
        let host = options.seat.into_iter().fold(host.without_seat(), Participant::seat);
        let host = host.listen(options.listen.unwrap_or(LISTEN.into())).tell_turns();
        let loader = options
            .settings
            .iter()
            .fold(terminal.loader(), |loader, (name, value)| loader.setting(name, value));
        Ok(Self { options, terminal, pack_path, loader: options.engine.apply(loader), host, last_step: None })
    }

    pub fn load_pack(&self) -> Result<Pack, Problems> {
        self.loader.load(self.pack_path)
    }

    /// The save that a new game starts from, if it does not start from a seed.
    pub fn first_save(&self) -> Result<Option<Snapshot>, Problems> {
        self.options.load.as_ref().or(self.options.first_save.as_ref()).map(Snapshot::read).transpose()
    }

    pub fn new_game(&self, pack: &Pack) -> Result<Game, Problems> {
        let game = pack.start(self.options.seed.unwrap_or(0))?;
        game.setup_report().faults.iter().for_each(|fault| self.terminal.fault(fault, None));
        Ok(game)
    }

    /// Hosts a game that is kept nowhere.
    pub fn host_once(&mut self, pack: &Pack) -> Result<Session, Problems> {
        let (host, rules) = (self.host.clone(), self.options.rules.of(pack));
        let mut session = match self.first_save()? {
            Some(save) => host.resume(pack, &save, &rules)?,
            None => host.host(self.new_game(pack)?, &rules)?,
        };
        self.complete(&mut session).map(|()| session)
    }

    /// Gives a new session what follows from its world, and keeps its port for the next.
    pub fn complete(&mut self, session: &mut Session) -> Result<(), Problems> {
        self.host = session.address().into_iter().fold(self.host.clone(), Participant::listen);
        let step = session.game().map_or(0, |game| game.world().step());
        self.last_step = self.last_step.or(self.options.rules.steps.map(|steps| step.saturating_add(steps)));
        if let Some(mut rules) = session.rules().filter(|_| self.last_step.is_some()) {
            rules.last_step = self.last_step;
            session.set_rules(&rules)?;
        }
        session.play(&self.options.peer.script()?)
    }
}
