//! Implements the protocol's `Game` trait for a real [`Game`].

use std::sync::Arc;

use modstep_game::internal::{GameInternals, PackInternals};
use modstep_net::{self as net, Evidence, HashQuery, HashReply, Location, Pending};
use modstep_sim::SEATS;
use modstep_world::{CHUNK_ROWS, Part, TableId};

use crate::background::in_background;
use crate::commands::decode;
use crate::compatibility::Compatibility;
use crate::evidence::HashWorker;
use modstep_game::{Command, Game, Pack, Report, Snapshot, Value, World};

pub struct Adapter {
    pub pack: Pack,
    pub game: Option<Game>,
    pub compatibility: Compatibility,
    hash_worker: HashWorker,
}

impl Adapter {
    pub fn new(pack: Pack, game: Option<Game>) -> Self {
        Self { compatibility: Compatibility::of(&pack), pack, game, hash_worker: HashWorker::default() }
    }

    fn running(&mut self) -> &mut Game {
        self.game.as_mut().expect("the protocol loads a world before it uses one")
    }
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
        self.game.iter().flat_map(|game| game.simulation().world()[SEATS].alive().iter()).collect()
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

    fn step(&mut self, commands: &[net::SeatAction]) -> Result<Self::Report, String> {
        let commands = decode(commands);
        let report = self.running().step(&commands).map_err(|error| error.to_string())?;
        Ok((commands, report))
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
