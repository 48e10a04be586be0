//! Implements the protocol's `Game` trait for a real [`Game`].

use std::sync::Arc;
use std::time::Duration;

use modstep_game::internal::{GameInternals, PackInternals};
use modstep_net::{self as net, Evidence, HashQuery, HashReply, Location, Pending, Stepped};
use modstep_sim::SEATS;
use modstep_world::{CHUNK_ROWS, Part, TableId};

use crate::background::in_background;
use crate::commands::{decode, encode};
use crate::compatibility::Compatibility;
use crate::evidence::HashWorker;
use crate::step_job::{FinishedStep, StepJob};
use modstep_game::{Command, Game, Pack, Report, Snapshot, StepMonitor, Value, World};

pub struct Adapter {
    pub pack: Pack,
    /// There is none before the first world, and none while a step has it.
    pub game: Option<Game>,
    pub compatibility: Compatibility,
    hash_worker: HashWorker,
    step: Option<StepState>,
    /// The seats as they were before the step in progress.
    seats: Vec<u32>,
}

enum StepState {
    Running(StepJob),
    Ended(Result<Stepped<(Vec<Command>, Report)>, String>),
}

impl Adapter {
    pub fn new(pack: Pack, game: Option<Game>) -> Self {
        Self {
            compatibility: Compatibility::of(&pack),
            pack,
            game,
            hash_worker: HashWorker::default(),
            step: None,
            seats: Vec::new(),
        }
    }

    /// The monitor of the step in progress.
    pub fn monitor(&self) -> Option<&StepMonitor> {
        if let Some(StepState::Running(job)) = &self.step { Some(&job.monitor) } else { None }
    }

    fn running(&mut self) -> &mut Game {
        self.game.as_mut().expect("the protocol loads a world before it uses one")
    }
}

/// Makes the host's view of a step the same as that of a peer which finds the cuts among its commands.
fn with_cuts(
    mut commands: Vec<Command>,
    mut report: Report,
) -> Result<Stepped<(Vec<Command>, Report)>, String> {
    let cuts = std::mem::take(&mut report.cuts);
    let encoded = cuts.iter().map(encode).collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    commands.extend(cuts);
    report.refusals.resize(commands.len(), None);
    Ok(Stepped { report: (commands, report), cuts: encoded })
}

/// Whether the condition holds, or `None` if it names no bool column of a singleton. A name without a dot means
/// that column of any singleton.
pub fn condition(world: World<'_>, name: &str) -> Option<bool> {
    let mut holds = None;
    for table in world.tables().filter(|table| table.kind() == "singleton") {
        let column = match name.strip_prefix(table.name()).and_then(|rest| rest.strip_prefix('.')) {
            Some(column) => column,
            None if name.contains('.') => continue,
            None => name,
        };
        if let Some(Value::Bool(flag)) = table.rows().next().and_then(|row| row.get(column)) {
            holds = holds.max(Some(flag));
        }
    }
    holds
}

impl net::Game for Adapter {
    type Snapshot = Snapshot;
    type Report = (Vec<Command>, Report);

    fn difference(&self, identity: &[u8]) -> Option<String> {
        let problems = match Compatibility::from_bytes(identity) {
            Ok(theirs) => self.compatibility.difference(&theirs),
            Err(problem) => problem.into(),
        };
        let messages: Vec<_> = problems.iter().map(|problem| problem.message()).collect();
        (!messages.is_empty()).then(|| messages.join("; "))
    }

    fn package(&mut self, position: u32) -> Pending<Vec<u8>> {
        let pack = self.pack.clone();
        if position as usize >= pack.mod_set().mods.len() {
            return Arc::new(Err("there is no such mod".into()).into());
        }
        in_background(move || Ok(pack.mod_set().mods[position as usize].package.to_archive()?))
    }

    fn seats(&self) -> Vec<u32> {
        match &self.game {
            Some(game) => game.simulation().world()[SEATS].alive().iter().collect(),
            None => self.seats.clone(),
        }
    }

    fn is_well_formed(&self, command: &[u8]) -> bool {
        Command::from_bytes(command).is_some()
    }

    fn may_step(&self, host_commands: &[&[u8]]) -> bool {
        let commands = || host_commands.iter().filter_map(|bytes| Command::from_bytes(bytes));
        let mut pausing = self.game.iter().flat_map(|game| game.simulation().pausing_mods());
        pausing.all(|name| commands().any(|command| command.decides_on(name)))
    }

    fn condition_holds(&self, name: &str) -> bool {
        self.game.as_ref().and_then(|game| condition(game.world(), name)) == Some(true)
    }

    fn begin_step(&mut self, commands: &[net::SeatAction]) {
        self.seats = self.seats();
        let game = self.game.take().expect("the protocol loads a world before it runs a step");
        self.step = Some(StepState::Running(StepJob::begin(game, decode(commands))));
    }

    fn wait_for_step(&mut self, wait: Duration) -> bool {
        if let Some(StepState::Running(job)) = &mut self.step {
            let Some(FinishedStep { game, commands, outcome }) = job.wait(wait) else { return false };
            self.game = Some(game);
            let outcome = outcome.map_err(|error| error.to_string());
            self.step = Some(StepState::Ended(outcome.and_then(|report| with_cuts(commands, report))));
        }
        true
    }

    fn poll_step(&mut self, limit: Option<Duration>) -> Option<Result<Stepped<Self::Report>, String>> {
        if let (Some(StepState::Running(job)), Some(limit)) = (&mut self.step, limit) {
            job.cut_after(limit);
        }
        match self.step.take_if(|step| matches!(step, StepState::Ended(_))) {
            Some(StepState::Ended(outcome)) => Some(outcome),
            _ => None,
        }
    }

    fn abandon_step(&mut self) {
        self.step = None;
    }

    fn fingerprint(&mut self) -> u64 {
        self.running().fingerprint().0
    }

    fn snapshot(&mut self) -> Snapshot {
        self.running().snapshot()
    }

    fn encode(&mut self, snapshot: Snapshot) -> Pending<Vec<u8>> {
        in_background(move || snapshot.to_bytes())
    }

    fn load(&mut self, bytes: &[u8], step: u64, fingerprint: u64) -> Result<(), String> {
        let game = Snapshot::from_bytes(bytes).and_then(|snapshot| self.pack.resume(&snapshot));
        let mut game = game.map_err(|problems| problems.to_string())?;
        if game.world().step() != step || game.fingerprint().0 != fingerprint {
            return Err("it is not the world that was announced".into());
        }
        self.game = Some(game);
        Ok(())
    }

    fn compute_hashes(
        &mut self,
        evidence: &Arc<Evidence<Snapshot>>,
        query: &HashQuery,
    ) -> Pending<HashReply> {
        self.hash_worker.ask(&self.pack, evidence, query)
    }

    fn describe(&self, path: &[u32]) -> Location {
        // The path is a table, a chunk, a row within the chunk, and a part of the row.
        let at = |depth: usize| path.get(depth).map(|index| *index as usize);
        let simulation = self.game.as_ref().map(|game| game.simulation());
        let (Some(simulation), Some(id)) = (simulation, at(0)) else { return Location::default() };
        let Some(schema) = simulation.world().tables().get(id).map(|table| table.schema()) else {
            return Location::default();
        };
        let mut parts =
            [Part::Life, Part::Sleep].into_iter().chain((0..schema.columns.len()).map(Part::Column));
        let part = at(3).and_then(|part| parts.nth(part));
        let writers = part.map(|part| {
            simulation.writers(TableId(id), if let Part::Column(column) = part { Some(column) } else { None })
        });
        Location {
            table: Some(schema.name.clone()),
            chunk: path.get(1).copied(),
            row: at(1).zip(at(2)).and_then(|(chunk, row)| (chunk * CHUNK_ROWS + row).try_into().ok()),
            column: part.map(|part| part.label(schema)),
            writers: writers.into_iter().flatten().map(String::from).collect(),
        }
    }
}
